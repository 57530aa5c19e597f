package azurerm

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

// environment is where one Azure cloud keeps its services.
type environment struct {
	storageSuffix, login, manager, managerAudience, oidcAudience string
}

const publicOIDCAudience = "api://AzureADTokenExchange"

func knownEnvironments() map[string]environment {
	cloud := func(storage, login, manager, audienceSuffix string) environment {
		return environment{
			storage, "https://" + login, "https://" + manager, "https://" + manager, publicOIDCAudience + audienceSuffix,
		}
	}
	return map[string]environment{
		"public":       cloud("core.windows.net", "login.microsoftonline.com", "management.azure.com", ""),
		"usgovernment": cloud("core.usgovcloudapi.net", "login.microsoftonline.us", "management.usgovcloudapi.net", "USGov"),
		"china":        cloud("core.chinacloudapi.cn", "login.chinacloudapi.cn", "management.chinacloudapi.cn", "China"),
	}
}

// environmentOfHost names the cloud that a blob host belongs to, or returns "" for any other host.
func environmentOfHost(host string) string {
	for name, known := range knownEnvironments() {
		if strings.HasSuffix(host, ".blob."+known.storageSuffix) {
			return name
		}
	}
	if strings.HasSuffix(host, ".blob.storage.azure.net") {
		return "public"
	}
	return ""
}

func findEnvironment(ctx context.Context, client *http.Client, config backends.Config) (environment, error) {
	if host := config.Text("metadata_host"); host != "" {
		return connect.Once(ctx, connect.Key("azure cloud", host), func() (environment, error) {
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

func describeCloud(ctx context.Context, client *http.Client, host string) (environment, error) {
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
		return environment{}, fmt.Errorf("metadata_host %s: %w", host, err)
	}
	audience := append(reply.Authentication.Audiences, reply.ResourceManager)[0]
	return environment{
		storageSuffix: reply.Suffixes.Storage, login: reply.Authentication.LoginEndpoint, oidcAudience: publicOIDCAudience,
		manager: strings.TrimSuffix(reply.ResourceManager, "/"), managerAudience: strings.TrimSuffix(audience, "/"),
	}, nil
}
