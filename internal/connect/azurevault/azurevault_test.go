package azurevault

import (
	"io"
	"net/http"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
)

func TestMain(m *testing.M) { testkit.RunIsolated(m) }

// wrapped has the ciphertext ">>>?", which differs between the two alphabets of base64.
const wrapped = `{"ciphertext": "Pj4+Pw==", "key_version": "v1"}`

// newVault asks for a token for an audience, and hands requests that have one to answer.
func newVault(t *testing.T, audience string, answer http.HandlerFunc) *testkit.Server {
	vault := testkit.Serve(t, "https", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			answer(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate",
			`Bearer authorization="https://login.microsoftonline.com/tenant", resource="`+audience+`"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	testkit.Route(t, "acme.vault.azure.net", vault)
	return vault
}

func unwrapAs(t *testing.T, settings testkit.Object, metadata string) ([]byte, error) {
	application := testkit.Object{
		"vault_uri": "https://acme.vault.azure.net", "vault_key_name": "state", "metadata_host": testkit.NewAzure(t).Address,
		"tenant_id": "tenant", "client_id": "client", "client_secret": "right-secret",
	}
	return Key(t.Context(), testkit.With(application, settings), []byte(metadata), environ.Env{})
}

func TestTheRequest(t *testing.T) {
	for name, c := range map[string]struct {
		settings testkit.Object
		metadata string
		want     testkit.Object
	}{
		"RSA": {nil, wrapped, testkit.Object{"alg": "RSA-OAEP-256", "value": "Pj4-Pw"}},
		"AES": {
			testkit.Object{"symmetric": true, "symmetric_key_size": 192},
			`{"ciphertext": "YQ==", "key_version": "v1", "iv": "Yg==", "authentication_tag": "Yw=="}`,
			testkit.Object{"alg": "A192GCM", "value": "YQ", "iv": "Yg", "tag": "Yw"},
		},
		"the algorithm that was stored": {
			nil, `{"ciphertext": "YQ==", "key_version": "v1", "algo": "RSA-OAEP"}`,
			testkit.Object{"alg": "RSA-OAEP", "value": "YQ"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			newVault(t, "https://vault.azure.net", func(w http.ResponseWriter, r *http.Request) {
				testkit.Equal(t, r.URL.Path, "/keys/state/v1/decrypt")
				testkit.Equal(t, testkit.DecodeObject(string(testkit.Must(io.ReadAll(r.Body)))), c.want)
				testkit.Respond(w, testkit.Object{"value": "a2V5"})
			})

			testkit.Equal(t, string(testkit.Must(unwrapAs(t, c.settings, c.metadata))), "key")
		})
	}
}

func TestTheVaultsRefusals(t *testing.T) {
	for _, c := range []struct {
		status int
		kind   error
		want   string
	}{
		{http.StatusUnauthorized, backends.ErrDenied, "tenant_id may not be the vault's"},
		{http.StatusForbidden, backends.ErrDenied, "the decrypt permission"},
		{http.StatusNotFound, nil, "no such key"},
		{http.StatusTooManyRequests, backends.ErrTemporary, "busy"},
		{http.StatusOK, nil, "does not answer as a Key Vault"},
	} {
		t.Run(http.StatusText(c.status), func(t *testing.T) {
			newVault(t, "https://vault.azure.net", func(w http.ResponseWriter, _ *http.Request) {
				http.Error(w, testkit.Canary, c.status)
			})

			_, err := unwrapAs(t, nil, wrapped)
			testkit.Fails(t, err, c.kind, c.want)
		})
	}
}

func TestAVaultGetsNoTokenForAnotherService(t *testing.T) {
	vault := newVault(t, "https://management.azure.com", testkit.Text(`{"value": "a2V5"}`))

	_, err := unwrapAs(t, nil, wrapped)
	testkit.Fails(t, err, nil, "in that domain")
	testkit.Equal(t, len(vault.Seen("")), 1)
}

func TestMistakes(t *testing.T) {
	newVault(t, "https://vault.azure.net", http.NotFound)

	_, err := unwrapAs(t, testkit.Object{"client_secret": testkit.Canary}, wrapped)
	testkit.Fails(t, err, backends.ErrDenied, "AADSTS7000215")

	_, err = unwrapAs(t, testkit.Object{"vault_uri": "http://acme.vault.azure.net"}, wrapped)
	testkit.Fails(t, err, fault.ErrUsage, "not an https URL")

	_, err = unwrapAs(t, nil, `{"ciphertext": "YQ==", "key_version": "../other"}`)
	testkit.Fails(t, err, connect.ErrDamagedKey)
}
