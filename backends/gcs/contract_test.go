package gcs

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/internal/testkit/drivertest"
)

func TestContract(t *testing.T) {
	store := drivertest.HTTPStore(t, "http", func(w http.ResponseWriter, r *http.Request, states *drivertest.States) {
		if token := r.Header.Get("Authorization"); token != "Bearer "+drivertest.Credential {
			http.Error(w, "refused "+token, http.StatusUnauthorized)
			return
		}
		states.Serve(w, strings.TrimPrefix(r.URL.Path, "/b/acme/o/"))
	})
	store.Settings = func(address, key, credential string) testkit.Object {
		return testkit.Object{
			"bucket": "acme", "object": key, "access_token": credential, "storage_custom_endpoint": "http://" + address,
		}
	}

	drivertest.Run(t, Driver(), store)
}
