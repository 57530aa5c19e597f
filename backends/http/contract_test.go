package http

import (
	"net/http"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/internal/testkit/drivertest"
)

func TestContract(t *testing.T) {
	store := drivertest.HTTPStore(t, "http", func(w http.ResponseWriter, r *http.Request, states *drivertest.States) {
		if _, password, _ := r.BasicAuth(); password != drivertest.Credential {
			http.Error(w, "refused "+password, http.StatusUnauthorized)
			return
		}
		states.Serve(w, r.URL.Path[1:])
	})
	store.Settings = func(address, key, credential string) testkit.Object {
		return testkit.Object{"address": "http://" + address + "/" + key, "username": "lab", "password": credential}
	}

	drivertest.Run(t, Driver(), store)
}
