package azureauth

import (
	"cmp"
	"context"
	"encoding/json"
	"os/exec"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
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

// Identity is who signs in to Entra ID. States with equal identities share their tokens.
type Identity struct {
	// FromTerraform is true when Terraform's own settings chose it, and not a fallback.
	FromTerraform bool
	Cloud         Cloud

	kind string
	// passedOver says what else was set up, and was not used.
	passedOver                         string
	tenant, client, subscription       string
	secret, certificate, password      string
	token                              string
	requestURL, requestToken, pipeline string
	managedEndpoint                    string
	// isPipelinesOwnURL is true when requestURL is the one that Azure DevOps gave the job.
	isPipelinesOwnURL bool
	// tokenIsPods is true for a token that OpenTofu would send and Terraform would not.
	tokenIsPods bool
}

// String says what kind of identity it is, and holds no secret.
func (who Identity) String() string {
	if who.passedOver == "" {
		return who.kind
	}
	return who.kind + ", passing over " + who.passedOver
}

// WithDefaultTenant gives the Azure CLI a tenant to sign in to, unless the settings have. Every other identity belongs
// to one tenant.
func (who Identity) WithDefaultTenant(tenant string) Identity {
	if who.kind == viaCLI && who.tenant == "" && tenant != "" {
		// az refuses both at once.
		who.tenant, who.subscription = tenant, ""
	}
	return who
}

func (who *Identity) passOver(what string) {
	who.passedOver = strings.TrimPrefix(who.passedOver+" and "+what, " and ")
}

// FindIdentity takes the first identity that is fully configured, in Terraform's order. If that one is refused, no
// other is tried.
func FindIdentity(ctx context.Context, config backends.Config, cloud Cloud) (Identity, error) {
	who := Identity{
		Cloud: cloud, FromTerraform: true, tenant: config.Text("tenant_id"),
		password:   config.Text("client_certificate_password"),
		requestURL: config.Text("oidc_request_url"), requestToken: config.Text("oidc_request_token"),
		pipeline: cmp.Or(config.Text("ado_service_connection_id"), config.Text("ado_pipeline_service_connection_id")),
	}
	who.isPipelinesOwnURL = who.requestURL == config.Getenv(pipelinesURLVariable)
	if err := who.readFiles(config); err != nil {
		return who, fault.Mark(fault.ErrUsage, err)
	}

	kind := who.applicationKind(config)
	if kind != "" && who.tenant != "" && who.client != "" {
		who.kind = kind
		return who, nil
	}
	if kind != "" {
		// As in Terraform, so that one block serves both CI and a laptop.
		who.passOver(kind + " (it needs tenant_id and client_id)")
	}

	if config.Bool("use_msi") {
		who.kind, who.managedEndpoint = viaManaged, config.Text("msi_endpoint")
		return who, nil
	}
	return Identity{Cloud: cloud, passedOver: who.passedOver}.withFallback(ctx, config), nil
}

// applicationKind returns the first way that is set up for an application to prove itself, if any.
func (who Identity) applicationKind(config backends.Config) string {
	useOIDC := config.Bool("use_oidc") || config.Bool("use_aks_workload_identity")
	switch {
	case who.certificate != "":
		return viaCertificate
	case who.secret != "":
		return viaSecret
	case useOIDC && who.token != "":
		return viaOIDC
	case useOIDC:
		return who.requestKind()
	}
	return ""
}

// requestKind returns the CI system that can be asked for a token, if any.
func (who Identity) requestKind() string {
	switch {
	case who.requestURL == "" || who.requestToken == "":
		return ""
	case who.pipeline != "":
		return viaPipelines
	}
	return viaGitHub
}

// withFallback chooses among what Terraform's settings do not name. Each signs in to the block's tenant, if it has one.
func (who Identity) withFallback(ctx context.Context, config backends.Config) Identity {
	who.tenant = config.Text("tenant_id")
	useCLI := config.Bool("use_cli") || !config.Has("use_cli")
	isSignedIn := func() bool { return useCLI && cliSubscription(ctx) != "" }

	if kind := environmentKind(config); kind != "" {
		own := config.Getenv("AZURE_TENANT_ID")
		if who.tenant == "" || strings.EqualFold(who.tenant, own) || !isSignedIn() {
			who.kind, who.tenant = kind, cmp.Or(who.tenant, own)
			if useCLI {
				who.passOver(viaCLI)
			}
			return who
		}
		who.passOver(kind + " (of another tenant than tenant_id)")
	}

	// A last resort, since a laptop may have these variables for Ansible's Azure modules alone.
	awx := who
	awx.kind, awx.tenant = viaAWX, cmp.Or(who.tenant, config.Getenv("AZURE_TENANT"))
	awx.client, awx.secret = config.Getenv("AZURE_CLIENT_ID"), config.Getenv("AZURE_SECRET")

	switch {
	case awx.tenant != "" && awx.client != "" && awx.secret != "" && !isSignedIn():
		return awx
	case !useCLI:
		who.kind = viaNothing
	case who.tenant == "":
		// az refuses both at once. The tenant wins, since the subscription may be the provider's and not the state's.
		who.kind, who.subscription = viaCLI, config.Text("subscription_id")
	default:
		who.kind = viaCLI
	}
	return who
}

// environmentKind returns the identity that azidentity's own variables describe, if any.
func environmentKind(config backends.Config) string {
	switch {
	case config.Getenv("AZURE_CLIENT_ID") == "" || config.Getenv("AZURE_TENANT_ID") == "":
		return ""
	case config.Getenv("AZURE_CLIENT_SECRET") != "" || config.Getenv("AZURE_CLIENT_CERTIFICATE_PATH") != "":
		return viaEnvironment
	case config.Getenv(federatedFileVariable) != "":
		return viaWorkload
	}
	return ""
}

// Subscription returns the one that Resource Manager is to be asked about.
func (who Identity) Subscription(ctx context.Context, config backends.Config) (string, error) {
	id := config.Text("subscription_id")
	if id == "" && who.kind == viaCLI {
		id = cliSubscription(ctx)
	}
	id = cmp.Or(id, config.Getenv("AZURE_SUBSCRIPTION_ID"))

	switch {
	case id != "":
		return id, nil
	case who.kind == viaCLI:
		return "", fault.Hint(fault.New(backends.ErrDenied, "`az account show` names no subscription"),
			"run `az login`, or set subscription_id")
	}
	return "", fault.Hint(fault.Usage("resource_group_name needs subscription_id"),
		"set ARM_SUBSCRIPTION_ID, or use_azuread_auth=true")
}

// cliSubscription is empty if the Azure CLI is absent, or nobody is signed in to it.
func cliSubscription(ctx context.Context) string {
	id, _ := connect.Once(ctx, "azure subscription", func() (string, error) {
		printed, err := exec.CommandContext(ctx, "az", "account", "show", "--output", "json").Output()
		if err != nil {
			return "", ctx.Err()
		}

		var account struct{ ID string }
		_ = json.Unmarshal(printed, &account)
		return account.ID, nil
	})
	return id
}
