package azurerm

import (
	"errors"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
)

func TestEachDenialHasItsHint(t *testing.T) {
	cloud := testkit.NewAzure(t)
	for code, hint := range map[string]string{
		"AuthorizationPermissionMismatch":    "Storage Blob Data Reader",
		"KeyBasedAuthenticationNotPermitted": "use_azuread_auth",
		"AuthorizationFailure":               "firewall",
		"AuthorizationSourceIPMismatch":      "another IP address",
		"AuthenticationFailed":               "wrong or expired",
		"InvalidAuthenticationInfo":          "another tenant",
		"AccountIsDisabled":                  "is disabled",
	} {
		refusing := testkit.Serve(t, "https", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Ms-Error-Code", code)
			w.WriteHeader(http.StatusForbidden)
		})
		signed := source(cloud, refusing, testkit.Object{"sas_token": "sig=right"})
		testkit.Refuses(t, Driver(), signed, backends.ErrDenied, code, hint)
	}
}

func TestTheAPIVersionIsPinned(t *testing.T) {
	container := newContainer(t)
	signed := source(testkit.NewAzure(t), container, testkit.Object{"access_key": testkit.AzureKey, "key": "absent"})
	testkit.Refuses(t, Driver(), signed, backends.ErrNotFound)
	testkit.Must(testkit.Lock(t, Driver(), signed))

	// The read, the listing of workspaces, and the lock.
	testkit.Equal(t, len(container.Seen("")), 3)
	for _, request := range container.Seen("") {
		testkit.Equal(t, request.Header.Values("X-Ms-Version"), []string{"2023-11-03"})
	}
}

func TestAManagedIdentitySkipsTheProxy(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs 0.0.0.0 to mean this machine")
	}
	service := testkit.Serve(t, "http", func(w http.ResponseWriter, _ *http.Request) {
		testkit.Respond(w, testkit.Object{"access_token": "token", "expires_in": 3600})
	})

	// Go would skip the proxy for 127.0.0.1 anyway.
	endpoint := strings.Replace(service.URL, "127.0.0.1", "0.0.0.0", 1)
	managed := testkit.Object{"use_msi": true, "msi_endpoint": endpoint, "client_id": "unproxied"}
	testkit.Reads(t, Driver(), source(testkit.NewAzure(t), newContainer(t), managed), "the state", "managed identity")
}

func TestAManagedIdentityThatIsNotReadyIsTriedAgain(t *testing.T) {
	for status, isPatient := range map[int]bool{http.StatusNotFound: false, http.StatusGone: true} {
		service := testkit.Serve(t, "http", testkit.Status(status))
		managed := testkit.Object{"use_msi": true, "msi_endpoint": service.URL, "client_id": "not-ready"}

		_, _, err := testkit.Read(t, Driver(), source(testkit.NewAzure(t), newContainer(t), managed))
		testkit.Fails(t, err, backends.ErrTemporary, "signing in with a managed identity")
		testkit.Equal(t, []bool{errors.Is(err, backends.ErrNotFound), fault.IsFromServer(err)}, []bool{false, isPatient})
	}
}

func TestTheAZUREVariablesSignInToTheBlocksTenant(t *testing.T) {
	cloud := testkit.NewAzure(t)
	pair := testkit.Write(t.TempDir()+"/both.pem", testkit.Certificate().CertPEM+testkit.Certificate().KeyPEM)

	proofs := map[string]string{"AZURE_CLIENT_SECRET": "right-secret", "AZURE_CLIENT_CERTIFICATE_PATH": pair}
	for name, value := range proofs {
		inBlock := source(cloud, newContainer(t), testkit.Object{"tenant_id": "blocks"})
		inBlock.Env = map[string]string{"AZURE_TENANT_ID": "other", "AZURE_CLIENT_ID": name, name: value}

		testkit.Reads(t, Driver(), inBlock, "the state", "the AZURE_* variables")
		testkit.Equal(t, cloud.Last("/token").URL.Path, "/blocks/oauth2/v2.0/token")
	}
}
