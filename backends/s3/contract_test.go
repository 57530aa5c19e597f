package s3

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/internal/testkit/drivertest"
)

func TestContract(t *testing.T) {
	// The mock checks no signature, so the session token stands for the credential.
	store := drivertest.HTTPStore(t, "http", func(w http.ResponseWriter, r *http.Request, states *drivertest.States) {
		if token := r.Header.Get("X-Amz-Security-Token"); token != drivertest.Credential {
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprintf(w, "<Error><Code>AccessDenied</Code><Message>%s</Message></Error>", token)
			return
		}
		states.Serve(w, strings.TrimPrefix(r.URL.Path, "/b/"))
	})
	store.Settings = func(address, key, credential string) testkit.Object {
		return testkit.Object{
			"bucket": "b", "key": key, "region": "us-east-1", "endpoint": "http://" + address, "use_path_style": true,
			"access_key": testkit.AWSAccessKey, "secret_key": testkit.AWSSecretKey, "token": credential,
		}
	}

	drivertest.Run(t, Driver(), store)
}
