package azurerm

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
)

func TestMain(m *testing.M) { testkit.RunIsolated(m) }

// newContainer serves the blob app and the workspace blue, and refuses the SAS signature "wrong".
func newContainer(t *testing.T) *testkit.Server {
	return testkit.Serve(t, "https", func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.FormValue("sig") == "wrong":
			w.Header().Set("X-Ms-Error-Code", "AuthenticationFailed")
			w.WriteHeader(http.StatusForbidden)
		case r.FormValue("comp") == "list":
			fmt.Fprint(w, listing("", "<Blob><Name>appenv:blue</Name><Properties/></Blob>"))
		case strings.HasSuffix(r.URL.Path, "/c/app"):
			fmt.Fprint(w, "the state")
		default:
			w.Header().Set("X-Ms-Error-Code", "BlobNotFound")
			w.WriteHeader(http.StatusNotFound)
		}
	})
}

func source(cloud, container *testkit.Server, settings testkit.Object) backends.Source {
	return backends.Source{Settings: testkit.With(testkit.Object{
		"storage_account_name": testkit.AzureAccount, "container_name": "c", "key": "app", "use_cli": false,
		"blob_endpoint": container.URL + "/" + testkit.AzureAccount, "metadata_host": cloud.Address,
	}, settings)}
}

func application(settings testkit.Object) testkit.Object {
	return testkit.With(testkit.Object{"tenant_id": "tenant", "client_id": "client"}, settings)
}

func TestCredentials(t *testing.T) {
	cloud, container, dir := testkit.NewAzure(t), newContainer(t), t.TempDir()
	pair := testkit.Write(dir+"/both.pem", testkit.Certificate().CertPEM+testkit.Certificate().KeyPEM)

	for _, c := range []struct {
		name             string
		settings         testkit.Object
		credential, sent string
	}{
		{"an access key", testkit.Object{"access_key": testkit.AzureKey}, "access key", ""},
		{"a SAS token", testkit.Object{"sas_token": "?sv=1&sig=right"}, "SAS token", ""},
		{
			"a secret in a file",
			application(testkit.Object{"client_secret_file_path": testkit.Write(dir+"/secret", "right-secret\n")}),
			"a client secret", "client_secret=right-secret",
		},
		{
			"a certificate", application(testkit.Object{"client_certificate_path": pair}),
			"a client certificate", "assertion=ey",
		},
		{
			"an OIDC token", application(testkit.Object{"use_oidc": true, "oidc_token": "given"}),
			"an OIDC token", "assertion=given",
		},
		{
			"GitHub",
			application(testkit.Object{"use_oidc": true, "oidc_request_url": cloud.URL + "/github",
				"oidc_request_token": "job"}),
			"GitHub OIDC", "assertion=from-github",
		},
		{
			"Azure DevOps",
			application(testkit.Object{
				"use_oidc": true, "oidc_request_url": cloud.URL + "/devops", "oidc_request_token": "job",
				"ado_service_connection_id": "connection",
			}),
			"Azure DevOps OIDC", "assertion=from-devops",
		},
		{"a managed identity", testkit.Object{"use_msi": true, "msi_endpoint": cloud.URL + "/msi"}, "a managed identity", ""},
		{
			"the account's key from Resource Manager",
			application(testkit.Object{"client_secret": "right-secret", "resource_group_name": "rg",
				"subscription_id": "sub-1"}),
			"account key from Resource Manager", "client_secret=right-secret",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			testkit.Reads(t, Driver(), source(cloud, container, c.settings), "the state", c.credential)
			testkit.Has(t, cloud.Last("/token").PostForm.Encode(), c.sent)
		})
	}

	t.Run("a connection string", func(t *testing.T) {
		connected := source(cloud, container, nil)
		connected.Env = map[string]string{"AZURE_STORAGE_CONNECTION_STRING": "AccountName=" + testkit.AzureAccount +
			";AccountKey=" + testkit.AzureKey + ";BlobEndpoint=" + container.URL}
		testkit.Reads(t, Driver(), connected, "the state", "AZURE_STORAGE_CONNECTION_STRING")
	})
}

func TestRefusals(t *testing.T) {
	cloud, container := testkit.NewAzure(t), newContainer(t)
	for _, c := range []struct {
		name     string
		settings testkit.Object
		kind     error
		message  string
	}{
		{"no credential", nil, backends.ErrDenied, "use_cli is false"},
		{"a wrong signature", testkit.Object{"sas_token": "sig=wrong"}, backends.ErrDenied, "AuthenticationFailed"},
		{"a wrong secret", application(testkit.Object{"client_secret": testkit.Canary}), backends.ErrDenied, "AADSTS7000215"},
		{"a secret alone", testkit.Object{"client_secret": testkit.Canary}, backends.ErrDenied, "needs tenant_id"},
		{"no such blob", testkit.Object{"sas_token": "sig=right", "key": "absent"}, backends.ErrNotFound, "BlobNotFound"},
		{"no such cloud", testkit.Object{"metadata_host": nil, "environment": "mars"}, fault.ErrUsage, "unknown Azure"},
		{
			"no such resource group",
			application(testkit.Object{"client_secret": "right-secret", "resource_group_name": "x", "subscription_id": "s"}),
			backends.ErrNotFound, `resource group "x"`,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			testkit.Refuses(t, Driver(), source(cloud, container, c.settings), c.kind, c.message)
		})
	}

	t.Run("no such workspace", func(t *testing.T) {
		green := source(cloud, container, testkit.Object{"sas_token": "sig=right"})
		green.Workspace = "green"
		testkit.Refuses(t, Driver(), green, backends.ErrNotFound, "workspaces that exist: blue")
	})
}

func TestURLs(t *testing.T) {
	drivers := backends.Drivers{Driver()}
	for _, url := range []string{"azurerm://acct/c/dir/a b", "https://acct.blob.core.windows.net/c/dir/a%20b?sig=secret"} {
		t.Run(url, func(t *testing.T) {
			location, err := drivers.Locate(testkit.Must(drivers.ParseURL(url)))
			testkit.Equal(t, []any{location, err}, []any{"azurerm://acct/c/dir/a b", nil})
		})
	}
}
