package azurerm

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

// The kinds of identity, as --verbose and errors name them.
const (
	viaCertificate = "a client certificate"
	viaSecret      = "a client secret"
	viaOIDC        = "an OIDC token"
	viaPipelines   = "Azure DevOps OIDC"
	viaGitHub      = "GitHub OIDC"
	viaManaged     = "a managed identity"
	viaEnvironment = "the AZURE_* variables"
	viaWorkload    = "a workload identity"
	viaCLI         = "the Azure CLI"
	viaAWX         = "AWX's AZURE_SECRET"
	viaNothing     = "no identity"
)

const (
	pipelinesURLVariable  = "SYSTEM_OIDCREQUESTURI"
	federatedFileVariable = "AZURE_FEDERATED_TOKEN_FILE"
)

// identity is who signs in to Entra ID. States with equal identities share their tokens.
type identity struct {
	kind string
	// fromTerraform is true when Terraform's own settings chose it, and not a fallback.
	fromTerraform                      bool
	cloud                              environment
	tenant, client, subscription       string
	secret, certificate, password      string
	token                              string
	requestURL, requestToken, pipeline string
	managedEndpoint                    string
	// isPipelinesOwnURL is true when requestURL is the one that Azure DevOps gave the job.
	isPipelinesOwnURL bool
}

// findIdentity takes the first identity that is configured, in Terraform's order. If that one is refused, no other
// is tried.
func findIdentity(ctx context.Context, config backends.Config, cloud environment) (identity, error) {
	who := identity{
		cloud: cloud, fromTerraform: true, tenant: config.Text("tenant_id"),
		password:   config.Text("client_certificate_password"),
		requestURL: config.Text("oidc_request_url"), requestToken: config.Text("oidc_request_token"),
		pipeline: cmp.Or(config.Text("ado_service_connection_id"), config.Text("ado_pipeline_service_connection_id")),
	}
	if err := who.readFiles(config); err != nil {
		return who, fault.Mark(fault.ErrUsage, err)
	}

	useOIDC := config.Bool("use_oidc") || config.Bool("use_aks_workload_identity")
	canRequest := useOIDC && who.requestURL != "" && who.requestToken != ""
	switch {
	case who.certificate != "":
		who.kind = viaCertificate
	case who.secret != "":
		who.kind = viaSecret
	case useOIDC && who.token != "":
		who.kind = viaOIDC
	case canRequest && who.pipeline != "":
		who.kind, who.isPipelinesOwnURL = viaPipelines, who.requestURL == config.Getenv(pipelinesURLVariable)
	case canRequest:
		who.kind = viaGitHub
	case config.Bool("use_msi"):
		who.kind, who.managedEndpoint = viaManaged, config.Text("msi_endpoint")
		return who, nil
	default:
		// Terraform does the same when use_oidc finds no token, so that one block serves both CI and a laptop.
		return fallbackIdentity(ctx, config, cloud), nil
	}

	if who.tenant == "" || who.client == "" {
		return who, fault.Hint(fault.Usage("signing in with %s needs tenant_id and client_id", who.kind),
			"set ARM_TENANT_ID and ARM_CLIENT_ID")
	}
	return who, nil
}

func fallbackIdentity(ctx context.Context, config backends.Config, cloud environment) identity {
	who := identity{kind: viaNothing, cloud: cloud}
	hasApplication := config.Getenv("AZURE_CLIENT_ID") != "" && config.Getenv("AZURE_TENANT_ID") != ""
	hasSecret := config.Getenv("AZURE_CLIENT_SECRET") != "" || config.Getenv("AZURE_CLIENT_CERTIFICATE_PATH") != ""

	useCLI := config.Bool("use_cli") || !config.Has("use_cli")
	fromAWX := identity{
		kind: viaAWX, cloud: cloud, tenant: cmp.Or(config.Text("tenant_id"), config.Getenv("AZURE_TENANT")),
		client: config.Getenv("AZURE_CLIENT_ID"), secret: config.Getenv("AZURE_SECRET"),
	}
	hasAWX := fromAWX.tenant != "" && fromAWX.client != "" && fromAWX.secret != ""

	switch {
	case hasApplication && hasSecret:
		who.kind = viaEnvironment
	case hasApplication && config.Getenv(federatedFileVariable) != "":
		who.kind = viaWorkload
	case hasAWX && (!useCLI || cliSubscription(ctx) == ""):
		// A last resort, since a laptop may have these variables for Ansible's Azure modules alone.
		return fromAWX
	case useCLI:
		who.kind = viaCLI
		// az refuses both at once, and a subscription implies its tenant.
		who.subscription = config.Text("subscription_id")
		if who.subscription == "" {
			who.tenant = config.Text("tenant_id")
		}
	}
	return who
}

func (who *identity) readFiles(config backends.Config) (err error) {
	who.client, err = valueOrFile(config, "client_id", config.Text("client_id_file_path"))
	if err != nil {
		return err
	}

	who.secret, err = valueOrFile(config, "client_secret", config.Text("client_secret_file_path"))
	if err != nil {
		return err
	}

	tokenFile := config.Text("oidc_token_file_path")
	if config.Bool("use_aks_workload_identity") {
		for variable, field := range map[string]*string{"AZURE_CLIENT_ID": &who.client, "AZURE_TENANT_ID": &who.tenant} {
			if value := config.Getenv(variable); value != "" && *field != "" && value != *field {
				return fmt.Errorf("%s, which the AKS workload identity uses, contradicts the backend's settings", variable)
			}
			*field = cmp.Or(*field, config.Getenv(variable))
		}
	}

	if config.Bool("use_aks_workload_identity") || config.Bool("use_oidc") {
		if !config.Has("oidc_token") {
			tokenFile = cmp.Or(tokenFile, config.Getenv(federatedFileVariable))
		}
		who.token, err = valueOrFile(config, "oidc_token", tokenFile)
		if err != nil {
			return err
		}
	}

	certificate, err := base64.StdEncoding.DecodeString(config.Text("client_certificate"))
	if err != nil {
		return fmt.Errorf("client_certificate is not base64: %w", err)
	}

	if path := config.Text("client_certificate_path"); path != "" && len(certificate) == 0 {
		certificate, err = fileio.ReadBytes(config.Path(path))
		if err != nil {
			return fmt.Errorf("client_certificate_path: %w", err)
		}
	}
	who.certificate = string(certificate)
	return nil
}

func valueOrFile(config backends.Config, name, path string) (string, error) {
	value := strings.TrimSpace(config.Text(name))
	if path == "" {
		return value, nil
	}

	content, err := fileio.ReadText(config.Path(path))
	if err != nil {
		return "", fmt.Errorf("reading %s from %w", name, err)
	}

	stored := strings.TrimSpace(string(content))
	switch {
	case stored == "":
		return "", fmt.Errorf("%s, which should hold %s, is empty", path, name)
	case value != "" && value != stored:
		return "", fmt.Errorf("%s differs from what %s holds; set only one", name, path)
	}
	return stored, nil
}
