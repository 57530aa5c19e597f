package kubernetes

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
)

func TestMain(m *testing.M) { testkit.RunIsolated(m) }

// newCluster serves Secrets by name, to the token "right".
func newCluster(t *testing.T, secrets map[string]string) *testkit.Server {
	return testkit.Serve(t, "https", func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(r.URL.Path, "/api/v1/namespaces/default/secrets")
		stored, exists := secrets[strings.TrimPrefix(name, "/tfstate-default-")]
		switch {
		case r.Header.Get("Authorization") != "Bearer right":
			w.WriteHeader(http.StatusUnauthorized)
		case name == "":
			fmt.Fprint(w, `{"items": [{"metadata": {"labels": {"tfstateWorkspace": "blue"}}}]}`)
		case exists:
			testkit.Respond(w, testkit.Object{"data": testkit.Object{"tfstate": []byte(stored)}})
		default:
			http.NotFound(w, r)
		}
	})
}

func TestOpen(t *testing.T) {
	large := testkit.Noise(1_200_000)
	packed := testkit.Gzipped(large)
	server := newCluster(t, map[string]string{
		"app":   testkit.Gzipped("the state"),
		"large": packed[:1<<20], "large-part-1": packed[1<<20:], "incomplete": packed[:1<<20],
	})
	at := func(suffix string) backends.Source {
		return backends.Source{Settings: testkit.Object{
			"secret_suffix": suffix, "host": server.URL, "token": "right",
			"cluster_ca_certificate": testkit.Certificate().CertPEM,
		}}
	}

	t.Run("one Secret", func(t *testing.T) { testkit.Reads(t, Driver(), at("app"), "the state", "a bearer token") })
	t.Run("several parts", func(t *testing.T) { testkit.Reads(t, Driver(), at("large"), large, "") })
	t.Run("a kubeconfig", func(t *testing.T) {
		path := testkit.Write(t.TempDir()+"/kubeconfig", `
clusters: [{name: c, cluster: {server: "`+server.URL+`"}}]
users: [{name: u, user: {token: right}}]
contexts: [{name: lab, context: {cluster: c, user: u}}]`)
		settings := testkit.Object{"secret_suffix": "app", "config_path": path, "config_context": "lab"}
		testkit.Reads(t, Driver(), backends.Source{Settings: settings}, "the state", "a bearer token")
	})

	t.Run("a missing part", func(t *testing.T) {
		testkit.Refuses(t, Driver(), at("incomplete"), backends.ErrTemporary, "incomplete")
	})
	t.Run("a wrong token", func(t *testing.T) {
		source := at("app")
		source.Settings["token"] = testkit.Canary
		testkit.Refuses(t, Driver(), source, backends.ErrDenied, "HTTP 401")
	})
	t.Run("no cluster", func(t *testing.T) {
		source := backends.Source{Settings: testkit.Object{"secret_suffix": "app"}}
		testkit.Refuses(t, Driver(), source, fault.ErrUsage, "no cluster is configured")
	})
	t.Run("no such workspace", func(t *testing.T) {
		source := at("app")
		source.Workspace = "green"
		testkit.Refuses(t, Driver(), source, backends.ErrNotFound, "workspaces that exist: blue")
	})
}

func TestLockGoesByTheLeasesHolder(t *testing.T) {
	for holder, want := range map[string]backends.Lock{"": {}, "an-id": {Held: true, Who: "ann"}} {
		server := testkit.Serve(t, "https", testkit.Text(testkit.Encode(testkit.Object{
			"metadata": testkit.Object{"annotations": testkit.Object{"app.terraform.io/lock-info": `{"Who": "ann"}`}},
			"spec":     testkit.Object{"holderIdentity": holder},
		})))
		source := backends.Source{Settings: testkit.Object{
			"secret_suffix": "app", "host": server.URL, "token": "right", "namespace": "infra",
		}}

		testkit.Equal(t, testkit.Must(testkit.Lock(t, Driver(), source)), want)
		testkit.Equal(t, server.Last("").URL.Path,
			"/apis/coordination.k8s.io/v1/namespaces/infra/leases/lock-tfstate-default-app")
	}
}
