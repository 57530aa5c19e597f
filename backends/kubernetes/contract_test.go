package kubernetes

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/internal/testkit/drivertest"
)

func TestContract(t *testing.T) {
	store := drivertest.HTTPStore(t, "https", func(w http.ResponseWriter, r *http.Request, states *drivertest.States) {
		content, exists := states.Get(strings.TrimPrefix(r.URL.Path, "/api/v1/namespaces/default/secrets/tfstate-default-"))
		switch token := r.Header.Get("Authorization"); {
		case token != "Bearer "+drivertest.Credential:
			http.Error(w, "refused "+token, http.StatusUnauthorized)
		case exists:
			testkit.Respond(w, testkit.Object{"data": testkit.Object{"tfstate": []byte(testkit.Gzipped(content))}})
		default:
			http.NotFound(w, r)
		}
	})
	store.Settings = func(address, key, credential string) testkit.Object {
		return testkit.Object{
			"host": "https://" + address, "secret_suffix": key, "token": credential,
			"cluster_ca_certificate": testkit.Certificate().CertPEM,
		}
	}

	drivertest.Run(t, Driver(), store)
}
