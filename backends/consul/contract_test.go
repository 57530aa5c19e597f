package consul

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/internal/testkit/drivertest"
)

func TestContract(t *testing.T) {
	store := drivertest.HTTPStore(t, "http", func(w http.ResponseWriter, r *http.Request, states *drivertest.States) {
		if token := r.Header.Get("X-Consul-Token"); token != drivertest.Credential {
			http.Error(w, "refused "+token, http.StatusForbidden)
			return
		}
		states.Serve(w, strings.TrimPrefix(r.URL.Path, "/v1/kv/"))
	})
	store.Settings = func(address, key, credential string) testkit.Object {
		return testkit.Object{"address": address, "path": key, "access_token": credential}
	}

	drivertest.Run(t, Driver(), store)
}
