package azurerm

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/internal/testkit/drivertest"
)

func TestContract(t *testing.T) {
	store := drivertest.HTTPStore(t, "https", func(w http.ResponseWriter, r *http.Request, states *drivertest.States) {
		if signature := r.FormValue("sig"); signature != drivertest.Credential {
			w.Header().Set("X-Ms-Error-Code", "AuthenticationFailed")
			http.Error(w, "refused "+signature, http.StatusForbidden)
			return
		}
		states.Serve(w, strings.TrimPrefix(r.URL.Path, "/"+testkit.AzureAccount+"/c/"))
	})
	store.Settings = func(address, key, credential string) testkit.Object {
		return testkit.Object{
			"storage_account_name": testkit.AzureAccount, "container_name": "c", "key": key, "sas_token": "sig=" + credential,
			"blob_endpoint": "https://" + address + "/" + testkit.AzureAccount,
		}
	}

	drivertest.Run(t, Driver(), store)
}
