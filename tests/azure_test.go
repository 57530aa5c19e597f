//go:build linux

package tests

import (
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"
	"software.sslmate.com/src/go-pkcs12"
)

func TestAzureCredentials(t *testing.T) {
	t.Parallel()
	s := azureStore(t)
	s.put("dir/a b.tfstate", stateOf(object{"a": "b"}))
	source := "azurerm://" + azureAccount + "/" + s.name + "/dir/a b.tfstate"
	signed := must(azureClient(s.address).ServiceClient().NewContainerClient(s.name).
		GetSASURL(sas.ContainerPermissions{Read: true}, time.Now().Add(time.Hour), nil))
	_, token, _ := strings.Cut(signed, "?")
	pfx := must(pkcs12.Modern.Encode(certificate.PrivateKey, certificate.Leaf, nil, "pfx password"))
	const app = "ARM_TENANT_ID=tenant ARM_CLIENT_ID=client "

	for name, c := range map[string]struct {
		// env and settings are separated by spaces. CLOUD is the mock's URL.
		env, settings, credential string
		// sent is in the token request, and asked in the query of the request before it.
		sent, asked, host string
	}{
		"access key": {env: "ARM_ACCESS_KEY=" + azureKey + " ARM_SAS_TOKEN=sig=wrong", credential: "access key"},
		"SAS":        {env: "ARM_SAS_TOKEN=?" + token, credential: "SAS token"},
		"connection string": {
			env: "AZURE_STORAGE_CONNECTION_STRING=AccountName=labacct;AccountKey=" + azureKey +
				";BlobEndpoint=https://labacct.blob.azure.test", credential: "AZURE_STORAGE_CONNECTION_STRING",
		},
		"another account's": {
			env:        "AZURE_STORAGE_CONNECTION_STRING=AccountName=other;AccountKey=" + azureKey,
			credential: "Entra ID through the Azure CLI",
		},
		"CLI and listKeys": {
			settings: "resource_group_name=rg", credential: "account key from Resource Manager, through the Azure CLI",
			host: "management.azure.com",
		},
		"CLI and Entra ID": {
			env: "ARM_USE_AZUREAD=true ARM_USE_OIDC=true", settings: "resource_group_name=rg",
			credential: "Entra ID through the Azure CLI",
		},
		"secret": {
			env: app + "ARM_CLIENT_SECRET=right-secret AZURE_CLIENT_SECRET=wrong", credential: "a client secret",
			sent: "client_secret=right-secret",
		},
		"secret in a file": {
			env: app, settings: "client_secret_file_path=secret", credential: "a client secret",
			sent: "client_secret=right-secret",
		},
		"certificate": {
			env:      app + "ARM_CLIENT_SECRET=wrong ARM_CLIENT_CERTIFICATE=" + base64.StdEncoding.EncodeToString(pfx),
			settings: "client_certificate_password=pfx\tpassword", credential: "a client certificate",
			sent: "client_assertion=ey",
		},
		"certificate file": {
			env: app + "ARM_CLIENT_CERTIFICATE_PATH=both.pem", credential: "a client certificate", sent: "client_assertion=ey",
		},
		"OIDC token": {
			env: app + "ARM_USE_OIDC=1 ARM_OIDC_TOKEN=given", credential: "an OIDC token", sent: "client_assertion=given",
		},
		"GitHub": {
			env:        app + "ARM_USE_OIDC=1 ACTIONS_ID_TOKEN_REQUEST_URL=CLOUD/github?v=2 ACTIONS_ID_TOKEN_REQUEST_TOKEN=job",
			credential: "GitHub OIDC", sent: "client_assertion=from-github",
			asked: "audience=api%3A%2F%2FAzureADTokenExchange&v=2",
		},
		"Azure DevOps": {
			env:      app + "ARM_USE_OIDC=1 SYSTEM_OIDCREQUESTURI=CLOUD/devops SYSTEM_ACCESSTOKEN=job",
			settings: "ado_pipeline_service_connection_id=conn", credential: "Azure DevOps OIDC",
			sent: "client_assertion=from-devops", asked: "serviceConnectionId=conn",
		},
		"Azure DevOps by URL": {
			env:      app + "ARM_USE_OIDC=1 ARM_OIDC_REQUEST_URL=CLOUD/devops ARM_OIDC_REQUEST_TOKEN=job",
			settings: "ado_service_connection_id=conn", credential: "Azure DevOps OIDC", sent: "client_assertion=from-devops",
			asked: "serviceConnectionId=conn",
		},
		"AKS": {
			env: "ARM_USE_AKS_WORKLOAD_IDENTITY=true AZURE_CLIENT_ID=client AZURE_TENANT_ID=tenant " +
				"AZURE_FEDERATED_TOKEN_FILE=federated", credential: "an OIDC token", sent: "client_assertion=from-file",
		},
		"managed identity": {
			env: "ARM_USE_MSI=true ARM_MSI_ENDPOINT=CLOUD/msi ARM_CLIENT_ID=assigned", credential: "a managed identity",
			asked: "client_id=assigned",
		},
		"AZURE_* secret": {
			env:        "AZURE_TENANT_ID=tenant AZURE_CLIENT_ID=client AZURE_CLIENT_SECRET=right-secret",
			credential: "the AZURE_* variables", sent: "client_secret=right-secret",
		},
		"AZURE_* workload": {
			env:        "AZURE_TENANT_ID=tenant AZURE_CLIENT_ID=client AZURE_FEDERATED_TOKEN_FILE=federated",
			credential: "a workload identity", sent: "client_assertion=from-file",
		},
		"China": {
			env:      app + "ARM_CLIENT_SECRET=right-secret ARM_ENVIRONMENT=China ARM_SUBSCRIPTION_ID=sub-1",
			settings: "resource_group_name=rg", credential: "Resource Manager", host: "management.chinacloudapi.cn",
		},
		"US government": {
			env: app + "ARM_CLIENT_SECRET=right-secret", settings: "environment=usgovernment", credential: "Entra ID",
			host: "login.microsoftonline.us",
		},
		"custom cloud": {
			env:      app + "ARM_CLIENT_SECRET=right-secret ARM_METADATA_HOSTNAME=CLOUD",
			settings: "resource_group_name=rg subscription_id=sub-1 lookup_blob_endpoint=true", credential: "Resource Manager",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cloud := newAzureCloud(t)
			b := newBox(t).afterAzLogin(cloud).with(strings.Fields(strings.ReplaceAll(c.env, "CLOUD", cloud.URL))...)
			b.write("secret", "right-secret\n")
			b.write("federated", "from-file")
			b.write("both.pem", certPEM+keyPEM)
			b.write("az.log", "")
			args := []string{"list", "--verbose", "one=" + source, "two=" + source, "three=" + source}
			for _, setting := range strings.FieldsFunc(c.settings, func(r rune) bool { return r == ' ' }) {
				args = append(args, "--backend-config", strings.ReplaceAll(setting, "\t", " "))
			}

			b.tfout(args...).ok().has(c.credential)
			exchanges := len(cloud.Seen("/token")) + len(cloud.Seen("/msi")) +
				strings.Count(b.read("az.log"), "get-access-token")
			if exchanges > 1 || len(cloud.Seen("listKeys")) > 1 {
				t.Errorf("%d token exchanges and %d key listings for one identity", exchanges, len(cloud.Seen("listKeys")))
			}

			var queries string
			for _, request := range cloud.Seen("") {
				queries += request.URL.RawQuery + " "
			}

			if form := cloud.Last("/token").PostForm.Encode(); !strings.Contains(form, c.sent) ||
				!strings.Contains(queries, c.asked) {
				t.Errorf("token request %q after %q", form, queries)
			}
			if c.host != "" {
				equal(t, cloud.Last("").Host, c.host)
			}
		})
	}

	cloud := newAzureCloud(t)
	b := newBox(t).with("HTTPS_PROXY=" + cloud.proxy.URL)
	blobURL := "https://labacct.blob.core.windows.net/" + s.name + "/dir/a%20b.tfstate?" + token
	b.with("ARM_ACCESS_KEY=d3Jvbmc=").tfout("list", blobURL).ok().has(source).lacks("sig=")
	b.tfout("vars", source).fails(4, "no Azure credentials", "az login").promptly()
	b.with(strings.Fields(app+"ARM_CLIENT_SECRET="+canary)...).afterAzLogin(cloud).tfout("vars", source).
		fails(4, "AADSTS7000215")
	b.with("ARM_CLIENT_SECRET="+canary).tfout("vars", source).fails(4, "passed over a client secret (it needs tenant_id")
	b.with("ARM_ENVIRONMENT=mars").tfout("vars", source).fails(2, "unknown Azure environment")
	b.afterAzLogin(cloud).tfout("vars", source, "--backend-config", "resource_group_name=other").
		fails(3, `resource group "other"`)
	b.afterAzLogin(cloud).with("ARM_USE_CLI=false").tfout("vars", source).fails(4, "use_cli is false")
}

// Azurite does not implement customer-provided keys, so this checks only what is sent.
func TestAzureCustomerKeyIsSent(t *testing.T) {
	t.Parallel()
	key := strings.Repeat("k", 32)
	blobs := serve(t, "https", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(stateOf(object{"a": "b"})))
	})
	newBox(t).with("ARM_ACCESS_KEY="+azureKey,
		"ARM_CUSTOMER_PROVIDED_KEY="+base64.StdEncoding.EncodeToString([]byte(key))).
		values("azurerm://a/c/k", "--backend-config", "blob_endpoint="+blobs.URL)
	sum := sha256.Sum256([]byte(key))
	equal(t, blobs.Last("").Header.Get("X-Ms-Encryption-Key-Sha256"), base64.StdEncoding.EncodeToString(sum[:]))
}
