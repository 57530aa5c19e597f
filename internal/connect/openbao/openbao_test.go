package openbao

import (
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/testkit"
)

func TestMain(m *testing.M) { testkit.RunIsolated(m) }

// transit knows one ciphertext of one key.
func transit(w http.ResponseWriter, r *http.Request) {
	request := testkit.DecodeObject(string(testkit.Must(io.ReadAll(r.Body))))
	switch {
	case r.Header.Get("X-Vault-Token") != testkit.Canary:
		w.WriteHeader(http.StatusForbidden)
	case r.URL.Path != "/v1/transit/decrypt/state" || request["ciphertext"] != "vault:v1:a":
		http.NotFound(w, r)
	default:
		testkit.Respond(w, testkit.Object{"data": testkit.Object{"plaintext": []byte("the key")}})
	}
}

func unwrapWith(t *testing.T, env environ.Env) ([]byte, error) {
	metadata := testkit.Encode(testkit.Object{"ciphertext": []byte("vault:v1:a")})
	return Key(t.Context(), testkit.Object{"key_name": "state", "token": testkit.Canary}, []byte(metadata), env)
}

func redirectTo(server *testkit.Server, status int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, server.URL+r.URL.Path, status) }
}

func serveOnSocket(t *testing.T) (path string) {
	// A test's own folder can be too long a path for a socket.
	path = testkit.Must(os.MkdirTemp("", "bao")) + "/socket"
	t.Cleanup(func() { _ = os.RemoveAll(filepath.Dir(path)) })

	server := &http.Server{Handler: http.HandlerFunc(transit)}
	listener := testkit.Must(net.Listen("unix", path))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return path
}

func TestWaysToConnect(t *testing.T) {
	active, wrong := testkit.Serve(t, "http", transit), testkit.Serve(t, "http", http.NotFound)
	standby := testkit.Serve(t, "http", redirectTo(active, http.StatusTemporaryRedirect))

	for name, env := range map[string]environ.Env{
		"an address":           {"BAO_ADDR": active.URL, "VAULT_ADDR": wrong.URL},
		"an agent":             {"BAO_ADDR": wrong.URL, "VAULT_AGENT_ADDR": active.URL},
		"a socket":             {"BAO_ADDR": "unix://" + serveOnSocket(t)},
		"a proxy":              {"BAO_ADDR": wrong.URL, "BAO_PROXY_ADDR": active.URL, "BAO_HTTP_PROXY": wrong.URL},
		"a proxy's older name": {"BAO_ADDR": wrong.URL, "BAO_HTTP_PROXY": active.URL},
		"a standby":            {"BAO_ADDR": standby.URL},
	} {
		t.Run(name, func(t *testing.T) { testkit.Equal(t, string(testkit.Must(unwrapWith(t, env))), "the key") })
	}
}

func TestAClientCertificateGivenAsText(t *testing.T) {
	server, pair := testkit.Serve(t, "https", transit), testkit.Certificate()

	testkit.Must(unwrapWith(t, environ.Env{
		"BAO_ADDR": server.URL, "BAO_CLIENT_CERT_BYTES": pair.CertPEM, "BAO_CLIENT_KEY_BYTES": pair.KeyPEM,
		"BAO_NAMESPACE": "team",
	}))
	testkit.Equal(t, len(server.Last("").TLS.PeerCertificates), 1)
	testkit.Equal(t, server.Last("").Header.Get("X-Vault-Namespace"), "team")
}

func TestFailures(t *testing.T) {
	active := testkit.Serve(t, "http", transit)
	standby := testkit.Serve(t, "http", redirectTo(active, http.StatusTemporaryRedirect))
	at := func(scheme string, answer http.HandlerFunc) environ.Env {
		return environ.Env{"BAO_ADDR": testkit.Serve(t, scheme, answer).URL}
	}

	for name, c := range map[string]struct {
		env  environ.Env
		kind error
		want string
	}{
		"a node that is behind": {at("http", testkit.Status(412)), backends.ErrTemporary, "HTTP 412"},
		"a second redirect":     {at("http", redirectTo(standby, 307)), backends.ErrTemporary, "redirected twice"},
		"a login page":          {at("http", redirectTo(active, 302)), nil, "HTTP 302"},
		"a redirect out of TLS": {at("https", redirectTo(active, 307)), nil, "from https to plain http"},
		"redirects turned off":  {environ.Env{"BAO_ADDR": standby.URL, "BAO_DISABLE_REDIRECTS": "true"}, nil, "HTTP 307"},
		"an empty CA folder":    {environ.Env{"BAO_ADDR": active.URL, "BAO_CAPATH": t.TempDir()}, nil, "no certificates"},
		"a malformed proxy": {
			environ.Env{"BAO_ADDR": active.URL, "BAO_PROXY_ADDR": "http://a:%zz@127.0.0.1"}, nil, "proxy's URL is not valid",
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := unwrapWith(t, c.env)
			testkit.Fails(t, err, c.kind, c.want)
		})
	}
	testkit.Equal(t, len(active.Seen("")), 0)

	_, err := Key(t.Context(), testkit.Object{"key_name": "state"}, []byte("{}"), environ.Env{})
	testkit.Fails(t, err, connect.ErrDamagedKey)
}
