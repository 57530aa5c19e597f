package azurerm

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/testkit"
)

func listing(nextMarker, blobs string) string {
	return "<EnumerationResults><Blobs>" + blobs + "</Blobs><NextMarker>" + nextMarker + "</NextMarker>" +
		"</EnumerationResults>"
}

func withSAS(server *testkit.Server, key string) backends.Source {
	return backends.Source{Settings: testkit.Object{
		"storage_account_name": testkit.AzureAccount, "container_name": "c", "key": key, "sas_token": "sig=right",
		"blob_endpoint": server.URL + "/" + testkit.AzureAccount,
	}}
}

func TestAListingThatEndsEarlyIsAnError(t *testing.T) {
	for secondPage, want := range map[string]error{
		"":                                  connect.ErrNotAListing,
		"<html><body>Sign in</body></html>": connect.ErrNotAListing,
		"<html><br></html>":                 connect.ErrNotAListing,
		listing("2", ""):                    connect.ErrNoNextPage,
	} {
		server := testkit.Serve(t, "https", func(w http.ResponseWriter, r *http.Request) {
			if r.FormValue("marker") == "" {
				fmt.Fprint(w, listing("2", "<Blob><Name>a</Name><Properties/></Blob>"))
				return
			}
			fmt.Fprint(w, secondPage)
		})

		_, err := testkit.List(t, Driver(), withSAS(server, "*"))
		testkit.Fails(t, err, want)
	}
}
