package http

import (
	"fmt"
	"net/http"
	"strconv"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
)

func TestMain(m *testing.M) { testkit.RunIsolated(m) }

func TestOpen(t *testing.T) {
	elsewhere := testkit.Serve(t, "https", testkit.Text("elsewhere"))
	server := testkit.Serve(t, "https", func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/state":
			fmt.Fprint(w, "the state")
		case "/moved":
			http.Redirect(w, r, "/state", http.StatusFound)
		case "/away":
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		case "/plain":
			http.Redirect(w, r, "http://127.0.0.1:1/", http.StatusFound)
		case "/cut":
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "the start")
		default:
			http.Error(w, testkit.Canary, testkit.Must(strconv.Atoi(r.URL.Path[1:])))
		}
	})
	at := func(path string) backends.Source {
		return backends.Source{Settings: testkit.Object{
			"address": server.URL + path + "?token=" + testkit.Canary, "username": "lab", "password": testkit.Canary,
			"headers": testkit.Object{"Private-Token": testkit.Canary},
		}}
	}

	t.Run("a redirect on the same host keeps the credentials", func(t *testing.T) {
		testkit.Reads(t, Driver(), at("/moved"), "the state", "basic")

		_, password, _ := server.Last("/state").BasicAuth()
		testkit.Equal(t, password, testkit.Canary)
		testkit.Equal(t, server.Last("/state").Header.Get("Private-Token"), testkit.Canary)
	})
	t.Run("another host gets none", func(t *testing.T) {
		testkit.Reads(t, Driver(), at("/away"), "elsewhere", "")

		for _, header := range []string{"Authorization", "Private-Token", "Referer"} {
			testkit.Equal(t, elsewhere.Last("").Header.Get(header), "")
		}
	})
	t.Run("a client certificate", func(t *testing.T) {
		source, pair := at("/state"), testkit.Certificate()
		source.Env = map[string]string{
			"TF_HTTP_CLIENT_CA_CERTIFICATE_PEM": pair.CertPEM,
			"TF_HTTP_CLIENT_CERTIFICATE_PEM":    pair.CertPEM, "TF_HTTP_CLIENT_PRIVATE_KEY_PEM": pair.KeyPEM,
		}

		testkit.Reads(t, Driver(), source, "the state", "")
		testkit.Equal(t, len(server.Last("/state").TLS.PeerCertificates), 1)
	})
	t.Run("a redirect to plain http", func(t *testing.T) {
		testkit.Refuses(t, Driver(), at("/plain"), nil, "from https to plain http")
	})

	for path, kind := range map[string]error{
		"/204": backends.ErrNotFound, "/404": backends.ErrNotFound, "/401": backends.ErrDenied, "/403": backends.ErrDenied,
		"/429": backends.ErrTemporary, "/503": backends.ErrTemporary, "/cut": backends.ErrTemporary,
	} {
		t.Run(path[1:], func(t *testing.T) { testkit.Refuses(t, Driver(), at(path), kind) })
	}
}

func TestThePasswordVariableIsForTheServerThatTheAddressVariableNames(t *testing.T) {
	server := testkit.Serve(t, "http", testkit.Text("the state"))
	source := func(addressVariable string, settings testkit.Object) backends.Source {
		return backends.Source{
			Settings: testkit.With(testkit.Object{"address": server.URL + "/prod"}, settings),
			Env: map[string]string{
				"TF_HTTP_ADDRESS": addressVariable, "TF_HTTP_USERNAME": "me", "TF_HTTP_PASSWORD": testkit.Canary,
			},
		}
	}
	const other = "https://me:" + testkit.Canary + "@gitlab.example.test/prod"

	for named, addressVariable := range map[string]string{
		"gitlab.example.test:443": other, "127.0.0.1:1": "http://127.0.0.1:1/prod", "no valid server": testkit.Canary,
	} {
		t.Run(named, func(t *testing.T) {
			testkit.Refuses(t, Driver(), source(addressVariable, nil), fault.ErrUsage,
				"TF_HTTP_PASSWORD would be sent to "+server.Address+", but TF_HTTP_ADDRESS names "+named,
				"password=VALUE", "unset TF_HTTP_ADDRESS")
			testkit.Equal(t, len(server.Seen("")), 0)
		})
	}

	withoutUser := source(other, nil)
	delete(withoutUser.Env, "TF_HTTP_USERNAME")
	for name, c := range map[string]struct {
		source backends.Source
		sent   string
	}{
		"no address variable":        {source("", nil), testkit.Canary},
		"another path on the server": {source(server.URL+"/dev", nil), testkit.Canary},
		"a password of its own":      {source(other, testkit.Object{"password": "own"}), "own"},
		"a password in its address":  {source(other, testkit.Object{"address": "http://u:own@" + server.Address}), "own"},
		"no user to send it with":    {withoutUser, ""},
	} {
		t.Run(name, func(t *testing.T) {
			testkit.Reads(t, Driver(), c.source, "the state", "")

			_, password, _ := server.Last("").BasicAuth()
			testkit.Equal(t, password, c.sent)
		})
	}
}
