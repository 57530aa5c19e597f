package consul

import (
	"crypto/md5"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
)

func TestMain(m *testing.M) { testkit.RunIsolated(m) }

func TestOpen(t *testing.T) {
	manifestOf := func(chunks ...string) string {
		return testkit.Encode(manifest{Chunks: chunks, Hash: fmt.Sprintf("%x", md5.Sum([]byte("the state")))})
	}
	keys := map[string]string{
		"plain": "the state", "gzipped": testkit.Gzipped("the state"), "z": "the ", "a": "state",
		"chunked": manifestOf("z", "a"), "reordered": manifestOf("a", "z"), "incomplete": manifestOf("z", "gone"),
	}
	server := testkit.Serve(t, "https", func(w http.ResponseWriter, r *http.Request) {
		value, exists := keys[strings.TrimPrefix(r.URL.Path, "/v1/kv/")]
		switch {
		case r.Header.Get("X-Consul-Token") != "right":
			w.WriteHeader(http.StatusForbidden)
		case r.URL.Query().Has("keys"):
			testkit.Respond(w, []string{"plain-env:blue"})
		case exists:
			fmt.Fprint(w, value)
		default:
			http.NotFound(w, r)
		}
	})
	at := func(path string) backends.Source {
		return backends.Source{
			Settings: testkit.Object{"path": path},
			Env:      map[string]string{"CONSUL_HTTP_ADDR": server.URL, "CONSUL_HTTP_TOKEN": "right"},
		}
	}

	for _, path := range []string{"plain", "gzipped", "chunked"} {
		t.Run(path, func(t *testing.T) { testkit.Reads(t, Driver(), at(path), "the state", "token") })
	}
	for _, path := range []string{"reordered", "incomplete"} {
		t.Run(path, func(t *testing.T) { testkit.Refuses(t, Driver(), at(path), backends.ErrTemporary, "their hash") })
	}

	t.Run("a wrong token", func(t *testing.T) {
		source := at("plain")
		source.Env["CONSUL_HTTP_TOKEN"] = testkit.Canary
		testkit.Refuses(t, Driver(), source, backends.ErrDenied, "CONSUL_HTTP_TOKEN")
	})
	t.Run("no such workspace", func(t *testing.T) {
		source := at("plain")
		source.Workspace = "green"
		testkit.Refuses(t, Driver(), source, backends.ErrNotFound, "workspaces that exist: blue")
	})
}

func TestTheTokenVariableIsForTheServerThatTheAddressVariableNames(t *testing.T) {
	server := testkit.Serve(t, "http", testkit.Text("the state"))
	source := func(addressVariable string) backends.Source {
		return backends.Source{
			Settings: testkit.Object{"address": server.Address, "path": "app"},
			Env:      map[string]string{"CONSUL_HTTP_ADDR": addressVariable, "CONSUL_HTTP_TOKEN": testkit.Canary},
		}
	}
	const other = "https://consul.example.test"

	t.Run("another server", func(t *testing.T) {
		testkit.Refuses(t, Driver(), source(other), fault.ErrUsage,
			"CONSUL_HTTP_TOKEN would be sent to "+server.Address+", but CONSUL_HTTP_ADDR names consul.example.test:443",
			"access_token=VALUE")

		_, err := testkit.Lock(t, Driver(), source(other))
		testkit.Fails(t, err, fault.ErrUsage, "CONSUL_HTTP_ADDR")

		fromFile := source("unix://" + t.TempDir() + "/socket")
		fromFile.Env["CONSUL_HTTP_TOKEN_FILE"] = testkit.Write(t.TempDir()+"/token", testkit.Canary)
		testkit.Refuses(t, Driver(), fromFile, fault.ErrUsage, "CONSUL_HTTP_TOKEN_FILE would be sent", "names unix://")

		testkit.Equal(t, len(server.Seen("")), 0)
	})
	t.Run("the same server, spelt otherwise", func(t *testing.T) {
		testkit.Reads(t, Driver(), source(strings.Replace(server.URL, "127.0.0.1", "LocalHost", 1)+"/"), "the state", "")
		testkit.Equal(t, server.Last("").Header.Get("X-Consul-Token"), testkit.Canary)
	})
	t.Run("a token of its own", func(t *testing.T) {
		own := source(other)
		own.Settings["access_token"] = "own"

		testkit.Reads(t, Driver(), own, "the state", "")
		testkit.Equal(t, server.Last("").Header.Get("X-Consul-Token"), "own")
	})
}

func TestABackendThatTakesNoLockIsNotAsked(t *testing.T) {
	server := testkit.Serve(t, "http", http.NotFound)
	settings := testkit.Object{"address": server.Address, "path": "app", "lock": false}

	lock := testkit.Must(testkit.Lock(t, Driver(), backends.Source{Settings: settings}))
	testkit.Has(t, lock.Caveat, "lock = false")
	testkit.Equal(t, len(server.Seen("")), 0)
}

func TestTheLoginVariableIsForOneServer(t *testing.T) {
	first, second := testkit.Serve(t, "http", testkit.Text("the state")), testkit.Serve(t, "http", http.NotFound)
	on := func(server *testkit.Server) backends.Source {
		return backends.Source{
			Backend: "consul", Settings: testkit.Object{"address": server.Address, "path": "app"},
			Env: map[string]string{"CONSUL_HTTP_AUTH": "ann:" + testkit.Canary},
		}
	}
	testkit.Reads(t, Driver(), on(first), "the state", "basic authentication")

	err := backends.Drivers{Driver()}.CheckSharedCredentials([]backends.Source{on(first), on(second)})
	testkit.Fails(t, err, fault.ErrUsage, "CONSUL_HTTP_AUTH would be sent to several servers", "http_auth")

	elsewhere := on(second)
	elsewhere.Env["CONSUL_HTTP_ADDR"] = first.Address
	testkit.Refuses(t, Driver(), elsewhere, fault.ErrUsage, "CONSUL_HTTP_AUTH would be sent to "+second.Address)
	testkit.Equal(t, len(second.Seen("")), 0)
}
