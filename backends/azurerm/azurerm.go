// Package azurerm reads a state from Azure Blob Storage.
package azurerm

import (
	"errors"
	"net/url"
	"strings"

	"github.com/tfout/tfout/backends"
)

// Driver returns the azurerm backend. Its URLs are azurerm://ACCOUNT/CONTAINER/KEY, and a blob's own https URL
// with or without a SAS.
func Driver() backends.Driver {
	return backends.Driver{
		Name:     "azurerm",
		Settings: settings(),
		Locate: func(config backends.Config) string {
			return "azurerm://" + config.Text("storage_account_name") + "/" + config.Text("container_name") + "/" +
				blobName(config)
		},
		Open:       open,
		Workspaces: workspaces,
		ParseURL:   parseURL,
		List:       list,
		Lock:       lock,
	}
}

func settings() []backends.Setting {
	connection := []string{"ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID", "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID",
		"AZURESUBSCRIPTION_SERVICE_CONNECTION_ID"}
	return append([]backends.Setting{
		{Name: "storage_account_name", Required: true, Help: "The storage account."},
		{Name: "container_name", Required: true, Help: "The container."},
		{Name: "key", Required: true, Help: "The default workspace's blob; others are at `KEYenv:WORKSPACE`."},
		{Name: "access_key", Env: []string{"ARM_ACCESS_KEY"}, Secret: true, Help: "The account's key."},
		{Name: "sas_token", Env: []string{"ARM_SAS_TOKEN"}, Secret: true, Help: "A shared access signature."},
		{
			Name: "use_azuread_auth", Type: backends.Bool, Env: []string{"ARM_USE_AZUREAD"},
			Help: "Read with an Entra ID token, and not the account's key.",
		},
		{Name: "resource_group_name", Help: "With it, the account's key is fetched through Resource Manager."},
		{Name: "subscription_id", Env: []string{"ARM_SUBSCRIPTION_ID"}, Help: "Default: the Azure CLI's."},
		{Name: "tenant_id", Env: []string{"ARM_TENANT_ID"}, Help: "The tenant."},
		{Name: "client_id", Env: []string{"ARM_CLIENT_ID"}, Help: "The application, or a user-assigned managed identity."},
		{Name: "client_id_file_path", Env: []string{"ARM_CLIENT_ID_FILE_PATH"}, Help: "A file that holds `client_id`."},
		{Name: "client_secret", Env: []string{"ARM_CLIENT_SECRET"}, Secret: true, Help: "The application's secret."},
		{
			Name: "client_secret_file_path", Env: []string{"ARM_CLIENT_SECRET_FILE_PATH"},
			Help: "A file that holds `client_secret`.",
		},
		{Name: "client_certificate", Env: []string{"ARM_CLIENT_CERTIFICATE"}, Secret: true, Help: "PKCS#12, in base64."},
		{Name: "client_certificate_path", Env: []string{"ARM_CLIENT_CERTIFICATE_PATH"}, Help: "A PKCS#12 or PEM file."},
		{
			Name: "client_certificate_password", Env: []string{"ARM_CLIENT_CERTIFICATE_PASSWORD"}, Secret: true,
			Help: "The certificate's password.",
		},
		{Name: "use_oidc", Type: backends.Bool, Env: []string{"ARM_USE_OIDC"}, Help: "Sign in with an OIDC token."},
		{Name: "oidc_token", Env: []string{"ARM_OIDC_TOKEN"}, Secret: true, Help: "The token."},
		{Name: "oidc_token_file_path", Env: []string{"ARM_OIDC_TOKEN_FILE_PATH"}, Help: "A file that holds the token."},
		{
			Name: "oidc_request_url",
			Env:  []string{"ARM_OIDC_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_URL", pipelinesURLVariable},
			Help: "Where GitHub Actions or Azure DevOps issues the token."},
		{Name: "oidc_request_token",
			Env: []string{"ARM_OIDC_REQUEST_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "SYSTEM_ACCESSTOKEN"}, Secret: true,
			Help: "The bearer token for that request."},
		{Name: "ado_pipeline_service_connection_id", Env: connection, Help: "The Azure DevOps service connection."},
		{Name: "ado_service_connection_id", Help: "OpenTofu's spelling of the same."},
		{Name: "use_msi", Type: backends.Bool, Env: []string{"ARM_USE_MSI"}, Help: "Sign in as a managed identity."},
		{
			Name: "msi_endpoint", Env: []string{"ARM_MSI_ENDPOINT"},
			Help: "Its token URL, in place of the instance metadata service.",
		},
		{
			Name: "use_aks_workload_identity", Type: backends.Bool, Env: []string{"ARM_USE_AKS_WORKLOAD_IDENTITY"},
			Help: "Sign in as an AKS workload.",
		},
		{Name: "use_cli", Type: backends.Bool, Env: []string{"ARM_USE_CLI"}, Help: "Fall back to `az login`; default true."},
		{
			Name: "environment", Server: true, Env: []string{"ARM_ENVIRONMENT"},
			Help: "`public` (default), `usgovernment` or `china`.",
		},
		{
			Name: "metadata_host", Server: true, Env: []string{"ARM_METADATA_HOSTNAME", "ARM_METADATA_HOST"},
			Help: "A host that describes a custom cloud; replaces `environment`.",
		},
		{
			Name: "lookup_blob_endpoint", Type: backends.Bool, Env: []string{"ARM_USE_DNS_ZONE_ENDPOINT"},
			Help: "Ask Resource Manager for the blob host.",
		},
		{
			Name: "blob_endpoint", Server: true,
			Help: "tfout's own: the blob service's URL, for an emulator or a private endpoint.",
		},
		{
			Name: "customer_provided_key", Env: []string{"ARM_CUSTOMER_PROVIDED_KEY"}, Secret: true,
			Help: "The blob's encryption key, in base64.",
		},
	}, backends.Ignored("snapshot", "encryption_scope", "endpoint", "timeout_seconds", "use_microsoft_graph")...)
}

const workspaceMarker = "env:"

func blobName(config backends.Config) string {
	if config.InDefaultWorkspace() {
		return config.Text("key")
	}
	return config.Text("key") + workspaceMarker + config.Workspace
}

func parseURL(text string) (map[string]any, error) {
	if rest, ok := strings.CutPrefix(text, "azurerm://"); ok {
		account, path, _ := strings.Cut(rest, "/")
		if strings.Contains(account, "@") || strings.Contains(path, "sig=") {
			return nil, errors.New(
				"an azurerm:// source takes no credential; use the blob's https:// URL with its SAS, or ARM_SAS_TOKEN")
		}
		return blobSettings(account, path)
	}

	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "https" {
		return nil, nil //nolint:nilerr // Another driver's to refuse.
	}

	environment := environmentOfHost(parsed.Hostname())
	if environment == "" {
		return nil, nil
	}

	account, _, _ := strings.Cut(parsed.Hostname(), ".")
	found, err := blobSettings(account, strings.TrimPrefix(parsed.Path, "/"))
	if err != nil {
		return nil, err
	}

	found["blob_endpoint"], found["environment"] = "https://"+parsed.Host, environment
	if parsed.RawQuery != "" {
		if !parsed.Query().Has("sig") {
			return nil, errors.New("the query of a blob's URL must be a SAS; quote the URL, or the shell cuts it at the first &")
		}
		found["sas_token"] = parsed.RawQuery
	}
	return found, nil
}

func blobSettings(account, path string) (map[string]any, error) {
	container, key, _ := strings.Cut(path, "/")
	if account == "" || container == "" || key == "" {
		return nil, errors.New(
			"an Azure source names an account, a container and a key, as in azurerm://ACCOUNT/CONTAINER/KEY")
	}
	return map[string]any{"storage_account_name": account, "container_name": container, "key": key}, nil
}
