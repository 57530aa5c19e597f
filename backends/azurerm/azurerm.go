// Package azurerm reads a state from Azure Blob Storage.
package azurerm

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect/azureauth"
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
		Versions:   versions,
	}
}

func settings() []backends.Setting {
	return slices.Concat([]backends.Setting{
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
	}, azureauth.Settings(),
		backends.Ignored("snapshot", "encryption_scope", "endpoint", "timeout_seconds", "use_microsoft_graph"))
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

	environment := azureauth.EnvironmentOfHost(parsed.Hostname())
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
