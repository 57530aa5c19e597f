package gcs

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
)

func TestMain(m *testing.M) { testkit.RunIsolated(m) }

// newGoogle issues tokens, and serves one object and a list in two pages.
func newGoogle(t *testing.T) *testkit.Server {
	return testkit.Serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/token":
			testkit.Respond(w, testkit.Object{"access_token": "right", "token_type": "Bearer", "expires_in": 3600})
		case r.Header.Get("Authorization") == "Bearer weak":
			w.WriteHeader(http.StatusForbidden)
		case r.Header.Get("Authorization") != "Bearer right":
			http.Error(w, r.Header.Get("Authorization"), http.StatusUnauthorized)
		case r.URL.Path == "/b/acme/o" && r.FormValue("pageToken") == "":
			fmt.Fprint(w, `{"kind": "storage#objects", "nextPageToken": "2",
				"items": [{"name": "app/default.tfstate"}, {"name": "app/x.tflock"}]}`)
		case r.URL.Path == "/b/acme/o":
			fmt.Fprint(w, `{"kind": "storage#objects", "items": [{"name": "app/blue.tfstate"}]}`)
		case r.URL.Path == "/b/acme/o/app/default.tfstate":
			fmt.Fprint(w, "the state")
		default:
			http.NotFound(w, r)
		}
	})
}

func TestOpen(t *testing.T) {
	google := newGoogle(t)
	source := func(settings testkit.Object) backends.Source {
		located := testkit.Object{"bucket": "acme", "prefix": "/app/", "storage_custom_endpoint": google.URL}
		return backends.Source{Settings: testkit.With(located, settings)}
	}
	key := testkit.Encode(testkit.Object{
		"type": "service_account", "client_email": "sa@example.test",
		"private_key": testkit.Certificate().KeyPEM, "token_uri": google.URL + "/token",
	})

	t.Run("a token", func(t *testing.T) {
		testkit.Reads(t, Driver(), source(testkit.Object{"access_token": "right"}), "the state", "an access token")
	})
	t.Run("a key file", func(t *testing.T) {
		path := testkit.Write(t.TempDir()+"/key.json", key)
		testkit.Reads(t, Driver(), source(testkit.Object{"credentials": path}), "the state", "a key file")
	})
	t.Run("default credentials", func(t *testing.T) {
		t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", testkit.Write(t.TempDir()+"/key.json", key))
		testkit.Reads(t, Driver(), source(nil), "the state", "application default credentials")
	})
	t.Run("a customer key is sent", func(t *testing.T) {
		encoded := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("k", 32)))
		testkit.Reads(t, Driver(), source(testkit.Object{"access_token": "right", "encryption_key": encoded}), "the state",
			"")
		testkit.Equal(t, google.Last("").Header.Get("X-Goog-Encryption-Key"), encoded)
	})

	t.Run("a wrong token", func(t *testing.T) {
		wrong := source(testkit.Object{"access_token": testkit.Canary})
		testkit.Refuses(t, Driver(), wrong, backends.ErrDenied, "wrong or expired")
		weak := source(testkit.Object{"access_token": "weak"})
		testkit.Refuses(t, Driver(), weak, backends.ErrDenied, "storage.objects.get")
	})
	t.Run("no such workspace", func(t *testing.T) {
		green := source(testkit.Object{"access_token": "right"})
		green.Workspace = "green"
		testkit.Refuses(t, Driver(), green, backends.ErrNotFound, "workspaces that exist: blue, default")
	})
	t.Run("a listing pages to the end, from the fixed prefix", func(t *testing.T) {
		pattern := source(testkit.Object{"access_token": "right", "prefix": nil, "object": "app/*.tfstate"})
		pattern.Backend = "gcs"

		listed := testkit.Must(backends.Drivers{Driver()}.List(t.Context(), pattern))
		testkit.Equal(t, []any{len(listed), listed[1].Location}, []any{3, "gs://acme/app/blue.tfstate"})
		testkit.Equal(t, google.Last("/o").URL.RawQuery, "pageToken=2&prefix=app%2F")

		pattern.Settings["access_token"] = "weak"
		_, err := backends.Drivers{Driver()}.List(t.Context(), pattern)
		testkit.Fails(t, err, backends.ErrDenied, "storage.objects.list")
	})
	t.Run("a prefix and an object", func(t *testing.T) {
		testkit.Refuses(t, Driver(), source(testkit.Object{"object": "o"}), fault.ErrUsage, "beside an exact object")
	})
}

func TestTheEmulatorGetsNoCredential(t *testing.T) {
	emulator := testkit.Serve(t, "http", testkit.Text("the state"))
	source := backends.Source{Settings: testkit.Object{"bucket": "acme", "access_token": testkit.Canary}}

	for _, host := range []string{emulator.Address, emulator.URL} {
		source.Env = map[string]string{"STORAGE_EMULATOR_HOST": host}
		testkit.Reads(t, Driver(), source, "the state", "STORAGE_EMULATOR_HOST")
		testkit.Equal(t, emulator.Last("/storage/v1/b/acme/o/default.tfstate").Header.Values("Authorization"), []string(nil))
	}
}

func TestAListingThatEndsEarlyIsAnError(t *testing.T) {
	const firstPage = `{"kind": "storage#objects", "nextPageToken": "2"}`

	for secondPage, want := range map[string]string{
		"": "not the JSON", "{}": "not a page of the listing", "<html>": "HTML page", firstPage: "has more pages",
	} {
		server := testkit.Serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
			if r.FormValue("pageToken") == "" {
				fmt.Fprint(w, firstPage)
				return
			}
			fmt.Fprint(w, secondPage)
		})

		_, err := testkit.List(t, Driver(), backends.Source{Settings: testkit.Object{
			"bucket": "acme", "object": "*", "access_token": "right", "storage_custom_endpoint": server.URL,
		}})
		testkit.Fails(t, err, nil, want)
	}
}

func TestADeniedHistoryNamesTheRight(t *testing.T) {
	weak := backends.Source{Version: "1", Settings: testkit.Object{
		"bucket": "acme", "access_token": "weak", "storage_custom_endpoint": newGoogle(t).URL,
	}}

	_, err := testkit.AllVersions(t, Driver(), weak)
	testkit.Fails(t, err, backends.ErrDenied, "storage.objects.list")
	testkit.Refuses(t, Driver(), weak, backends.ErrDenied, "storage.objects.get")
}

// GCS may answer 403 for a lock file that is absent. The default policy reads on after a denied look.
func TestADeniedLookAtTheLockIsADenial(t *testing.T) {
	weak := backends.Source{Backend: "gcs", Settings: testkit.Object{
		"bucket": "acme", "access_token": "weak", "storage_custom_endpoint": newGoogle(t).URL,
	}}

	_, err := backends.Drivers{Driver()}.Lock(t.Context(), weak)
	testkit.Fails(t, err, backends.ErrDenied, "default.tflock")
}
