// Package azureauth turns Terraform's Azure settings into Entra ID tokens, for the azurerm backend and the azure_vault
// key provider alike.
package azureauth

import "github.com/tfout/tfout/backends"

// Settings declares what FindCloud and FindIdentity read.
func Settings() []backends.Setting {
	connection := []string{"ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID", "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID",
		"AZURESUBSCRIPTION_SERVICE_CONNECTION_ID"}

	return []backends.Setting{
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
	}
}
