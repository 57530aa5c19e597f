//go:build linux

package tests

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

// azureFront stands before the mock cloud, and answers first where handle does. It returns a proxy for every host.
func azureFront(t testing.TB, cloud azureCloud, handle func(http.ResponseWriter, *http.Request) bool) *server {
	forward := forwardTo(cloud.URL)
	front := serve(t, "https", func(w http.ResponseWriter, r *http.Request) {
		if !handle(w, r) {
			forward(w, r)
		}
	})
	return tunnel(t, func(host string) string {
		return map[bool]string{true: cloud.blobs.Address, false: front.Address}[strings.Contains(host, ".blob.")]
	})
}

// acceptingOnly has Entra ID refuse every OIDC token but one.
func acceptingOnly(token string) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/github" {
			respond(w, object{"value": "github for " + r.FormValue("audience")})
			return true
		}
		isRefused := strings.HasSuffix(r.URL.Path, "/token") && r.PostForm.Get("client_assertion") != token
		if isRefused {
			w.WriteHeader(http.StatusUnauthorized)
			respond(w, object{"error": "invalid_client", "error_description": "AADSTS70021"})
		}
		return isRefused
	}
}

func TestParityInAzure(t *testing.T) {
	t.Parallel()
	s := azureStore(t)
	s.put("app", parityState)
	block := func(more object) object {
		return testkit.With(
			object{"storage_account_name": azureAccount, "container_name": s.name, "key": "app", "use_azuread_auth": true}, more)
	}
	inGitHub := []string{
		"ACTIONS_ID_TOKEN_REQUEST_URL=https://ci.example.test/github", "ACTIONS_ID_TOKEN_REQUEST_TOKEN=job",
	}
	application := object{"use_oidc": true, "tenant_id": "tenant", "client_id": "client"}

	// throughCLI wants each reader to ask az for a token, with these words.
	throughCLI := func(b *box, words string) func(func()) {
		return func(read func()) {
			b.write("az.log", "")
			read()
			testkit.Has(b.t, b.read("az.log"), "get-access-token", words)
		}
	}

	for name, test := range map[string]func(*box, azureCloud){
		"the block's tenant beats a subscription": func(b *box, _ azureCloud) {
			b.with("ARM_SUBSCRIPTION_ID=sub-1").
				inBoth("terraform", "azurerm", block(object{"tenant_id": "states"}), throughCLI(b, "--tenant states"))
		},
		"OIDC without a client falls back on az": func(b *box, _ azureCloud) {
			b.with(inGitHub...).inBoth("terraform", "azurerm", block(object{"use_oidc": true}), throughCLI(b, ""))
		},
		"AZURE_* of another tenant lose to az": func(b *box, cloud azureCloud) {
			b = b.with("AZURE_TENANT_ID=other", "AZURE_CLIENT_ID=client", "AZURE_CLIENT_SECRET=right-secret")
			settings := block(object{"tenant_id": "states", "use_cli": true})
			b.inBoth("terraform", "azurerm", settings, throughCLI(b, "--tenant states"))
			equal(b.t, len(cloud.Seen("/token")), 0)

			list := append([]string{"list", "--verbose"}, backendFlags("azurerm", settings)...)
			b.tfout(list...).ok().has("the Azure CLI, passing over the AZURE_* variables (of another tenant")
			b.with("AZURE_TENANT_ID=states").tfout(list...).ok().has("the AZURE_* variables, passing over the Azure CLI")
		},
		"the account's own host, and the API version": func(b *box, cloud azureCloud) {
			const host = azureAccount + ".z1.blob.storage.azure.net"
			proxy := azureFront(b.t, cloud, func(w http.ResponseWriter, r *http.Request) bool {
				isAccount := strings.HasSuffix(r.URL.Path, "/storageAccounts/"+azureAccount)
				if isAccount {
					respond(w, object{"properties": object{"primaryEndpoints": object{"blob": "https://" + host}}})
				}
				return isAccount
			})

			settings := block(object{"use_azuread_auth": false, "resource_group_name": "rg", "subscription_id": "sub-1"})
			b.with("HTTPS_PROXY="+proxy.URL).inBoth("terraform", "azurerm", settings, justRead)
			for _, request := range cloud.blobs.Seen("") {
				equal(b.t, []string{request.Host, request.Header.Get("X-Ms-Version")}, []string{host, "2023-11-03"})
			}
		},
		"a right to list keys alone": func(b *box, cloud azureCloud) {
			proxy := azureFront(b.t, cloud, func(w http.ResponseWriter, r *http.Request) bool {
				isAccount := strings.HasSuffix(r.URL.Path, "/storageAccounts/"+azureAccount)
				if isAccount {
					w.WriteHeader(http.StatusForbidden)
				}
				return isAccount
			})
			settings := block(object{"use_azuread_auth": false, "resource_group_name": "rg"})
			equal(b.t, b.with("HTTPS_PROXY="+proxy.URL).values(backendFlags("azurerm", settings)...), object{"a": "b"})
		},
		"GitHub's token in a pod": func(b *box, cloud azureCloud) {
			proxy := azureFront(b.t, cloud, acceptingOnly("github for api://AzureADTokenExchange"))
			b.with(inGitHub...).with("HTTPS_PROXY="+proxy.URL, "AZURE_FEDERATED_TOKEN_FILE="+b.write("token", "pod")).
				inBoth("terraform", "azurerm", block(application), justRead)
		},
		"the pod's token beside GitHub's": func(b *box, cloud azureCloud) {
			proxy := azureFront(b.t, cloud, acceptingOnly("pod"))
			b = b.with(inGitHub...).with("HTTPS_PROXY="+proxy.URL, "AZURE_FEDERATED_TOKEN_FILE="+b.write("token", "pod"))
			equal(b.t, b.values(backendFlags("azurerm", block(application))...), object{"a": "b"})
		},
		"either audience in a sovereign cloud": func(b *box, cloud azureCloud) {
			flags := backendFlags("azurerm", block(testkit.With(application, object{"environment": "usgovernment"})))
			for _, audience := range []string{"api://AzureADTokenExchange", "api://AzureADTokenExchangeUSGov"} {
				proxy := azureFront(b.t, cloud, acceptingOnly("github for "+audience))
				equal(b.t, b.with(inGitHub...).with("HTTPS_PROXY="+proxy.URL).values(flags...), object{"a": "b"})
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cloud := newAzureCloud(t)
			test(newBox(t).afterAzLogin(cloud), cloud)
		})
	}
}
