package azureauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
)

// Cloud is where one Azure cloud keeps its services.
type Cloud struct {
	StorageSuffix, Manager, ManagerAudience string
	login, oidcAudience                     string
}

const publicOIDCAudience = "api://AzureADTokenExchange"

func knownEnvironments() map[string]Cloud {
	cloud := func(storage, login, manager, audienceSuffix string) Cloud {
		return Cloud{
			StorageSuffix: storage, Manager: "https://" + manager, ManagerAudience: "https://" + manager,
			login: "https://" + login, oidcAudience: publicOIDCAudience + audienceSuffix,
		}
	}
	return map[string]Cloud{
		"public":       cloud("core.windows.net", "login.microsoftonline.com", "management.azure.com", ""),
		"usgovernment": cloud("core.usgovcloudapi.net", "login.microsoftonline.us", "management.usgovcloudapi.net", "USGov"),
		"china":        cloud("core.chinacloudapi.cn", "login.chinacloudapi.cn", "management.chinacloudapi.cn", "China"),
	}
}

// EnvironmentOfHost names the cloud that a blob host belongs to, or returns "" for any other host.
func EnvironmentOfHost(host string) string {
	for name, known := range knownEnvironments() {
		if strings.HasSuffix(host, ".blob."+known.StorageSuffix) {
			return name
		}
	}
	if strings.HasSuffix(host, ".blob.storage.azure.net") {
		return "public"
	}
	return ""
}

// FindCloud returns the cloud that the settings name.
func FindCloud(ctx context.Context, client *http.Client, config backends.Config) (Cloud, error) {
	if host := config.Text("metadata_host"); host != "" {
		return connect.Once(ctx, connect.Key("azure cloud", host), func() (Cloud, error) {
			return describeCloud(ctx, client, host)
		})
	}
	name := strings.ToLower(config.Text("environment"))
	aliases := map[string]string{
		"": "public", "global": "public", "canary": "public",
		"usgovernmentl4": "usgovernment", "usgovernmentl5": "usgovernment", "dod": "usgovernment",
	}

	found, ok := knownEnvironments()[cmp.Or(aliases[name], name)]
	if !ok {
		return found, fault.Hint(fault.Usage("unknown Azure environment %q", name),
			"use public, usgovernment or china, or set metadata_host")
	}

	if name == "" {
		found.login = cmp.Or(config.Getenv("AZURE_AUTHORITY_HOST"), found.login)
	}
	return found, nil
}

func describeCloud(ctx context.Context, client *http.Client, host string) (Cloud, error) {
	var reply struct {
		ResourceManager string
		Suffixes        struct{ Storage string }
		Authentication  struct {
			LoginEndpoint string
			Audiences     []string
		}
	}

	url := "https://" + strings.TrimSuffix(strings.TrimPrefix(host, "https://"), "/") +
		"/metadata/endpoints?api-version=2022-09-01"
	err := connect.Caller{Client: client}.GetJSON(ctx, url, &reply)
	if errors.Is(err, backends.ErrNotFound) || err == nil && reply.Suffixes.Storage == "" {
		err = errors.New("it does not describe an Azure cloud")
	}

	if err != nil {
		return Cloud{}, fmt.Errorf("metadata_host %s: %w", host, err)
	}
	audience := append(reply.Authentication.Audiences, reply.ResourceManager)[0]
	return Cloud{
		StorageSuffix: reply.Suffixes.Storage, login: reply.Authentication.LoginEndpoint, oidcAudience: publicOIDCAudience,
		Manager: strings.TrimSuffix(reply.ResourceManager, "/"), ManagerAudience: strings.TrimSuffix(audience, "/"),
	}, nil
}
