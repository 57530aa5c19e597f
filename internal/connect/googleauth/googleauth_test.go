package googleauth

import (
	"context"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/settings"
	"github.com/tfout/tfout/internal/testkit"
)

func TestMain(m *testing.M) { testkit.RunIsolated(m) }

const scope = "https://www.googleapis.com/auth/devstorage.read_only"

// signIn returns the Authorization header and the kind of credential.
func signIn(ctx context.Context, values testkit.Object) (authorization, kind string, err error) {
	config := testkit.Must(settings.Resolve(Settings(), settings.Given{Values: values}))
	caller, kind, err := Dial(ctx, config, scope)
	return caller.Header.Get("Authorization"), kind, err
}

func keyFor(tokens *testkit.Server) string {
	return testkit.Encode(testkit.Object{
		"type": "service_account", "client_email": "sa@example.test",
		"private_key": testkit.Certificate().KeyPEM, "token_uri": tokens.URL,
	})
}

func issue(w http.ResponseWriter, _ *http.Request) {
	testkit.Respond(w, testkit.Object{"access_token": "issued", "token_type": "Bearer", "expires_in": 3600})
}

func TestWhichCredentialWins(t *testing.T) {
	key := keyFor(testkit.Serve(t, "http", issue))
	path := testkit.Write(t.TempDir()+"/key.json", key)
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", path)

	for name, c := range map[string]struct {
		values              testkit.Object
		authorization, kind string
	}{
		"a token":      {testkit.Object{"access_token": "given", "credentials": key}, "Bearer given", "an access token"},
		"a key's JSON": {testkit.Object{"credentials": key}, "Bearer issued", "a key file"},
		"a key's path": {testkit.Object{"credentials": path}, "Bearer issued", "a key file"},
		"no setting":   {nil, "Bearer issued", "application default credentials"},
	} {
		t.Run(name, func(t *testing.T) {
			authorization, kind, err := signIn(t.Context(), c.values)
			testkit.Equal(t, []any{authorization, kind, err}, []any{c.authorization, c.kind, nil})
		})
	}
}

func TestARunSignsInOnce(t *testing.T) {
	tokens := testkit.Serve(t, "http", issue)
	run := connect.WithRun(t.Context(), time.Minute)

	for range 3 {
		_, _, err := signIn(run, testkit.Object{"credentials": keyFor(tokens)})
		testkit.Check(err)
	}
	testkit.Equal(t, len(tokens.Seen("")), 1)
}

func TestImpersonation(t *testing.T) {
	iam := testkit.Serve(t, "https", func(w http.ResponseWriter, r *http.Request) {
		isAllowed := r.Header.Get("Authorization") == "Bearer base" &&
			r.URL.Path == "/v1/projects/-/serviceAccounts/reader:generateAccessToken"
		if !isAllowed {
			http.NotFound(w, r)
			return
		}

		testkit.Equal(t, testkit.DecodeObject(string(testkit.Must(io.ReadAll(r.Body)))),
			testkit.Object{"scope": []any{scope}, "delegates": []any{"projects/-/serviceAccounts/between"}})
		testkit.Respond(w, testkit.Object{"accessToken": "impersonated"})
	})
	testkit.Route(t, "iamcredentials.googleapis.com", iam)
	as := func(account string) testkit.Object {
		return testkit.Object{
			"access_token": "base", "impersonate_service_account": account,
			"impersonate_service_account_delegates": []string{"between"},
		}
	}

	authorization, kind, err := signIn(t.Context(), as("reader"))
	testkit.Equal(t, []any{authorization, kind, err},
		[]any{"Bearer impersonated", "an access token, impersonating reader", nil})

	_, _, err = signIn(t.Context(), as("absent"))
	testkit.Fails(t, err, backends.ErrDenied, "serviceAccountTokenCreator")
}

func TestFailuresQuoteNeitherTheKeyNorTheReply(t *testing.T) {
	refusing := testkit.Serve(t, "http", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, testkit.Canary, http.StatusBadRequest)
	})

	for credentials, want := range map[string]string{
		keyFor(refusing): "signing in with a key file", testkit.Canary: "neither a Google key file's path nor its JSON",
	} {
		_, _, err := signIn(t.Context(), testkit.Object{"credentials": credentials})
		testkit.Fails(t, err, backends.ErrDenied, want)
	}
}
