//go:build linux

package tests

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

// azureCloud stands in for Entra ID, Resource Manager, the metadata service and the CI systems' token services. Its
// proxy sends every blob host to Azurite, and every other host here.
type azureCloud struct {
	*server
	proxy, blobs *server
}

func azureToken(audience string) string {
	part := func(value object) string { return base64.RawURLEncoding.EncodeToString([]byte(encode(value))) }
	now := time.Now().Unix()
	return part(object{"alg": "RS256", "typ": "JWT"}) + "." +
		part(object{"aud": audience, "iss": "https://sts.windows.net/tenant/", "iat": now - 60, "nbf": now - 60, "exp": now + 3600}) + ".c2ln"
}

func newAzureCloud(t testing.TB) azureCloud {
	mux := http.NewServeMux()
	issue := func(w http.ResponseWriter, resource string) {
		audience, _, _ := strings.Cut(resource, "/.default")
		respond(w, object{"access_token": azureToken(strings.TrimSuffix(audience, "/")), "token_type": "Bearer", "expires_in": 3600})
	}
	mux.HandleFunc("/metadata/endpoints", func(w http.ResponseWriter, r *http.Request) {
		self := "https://" + r.Host
		respond(w, object{
			"name": "lab", "resourceManager": self + "/", "microsoftGraphResourceId": self + "/",
			"authentication": object{"loginEndpoint": self, "audiences": []string{self + "/"}, "tenant": "common", "identityProvider": "AAD"},
			"suffixes":       object{"storage": "azure.test", "keyVaultDns": "vault.azure.test"},
		})
	})
	mux.HandleFunc("/{tenant}/v2.0/.well-known/openid-configuration", func(w http.ResponseWriter, r *http.Request) {
		base := "https://" + r.Host + "/" + r.PathValue("tenant")
		respond(w, object{"token_endpoint": base + "/oauth2/v2.0/token", "authorization_endpoint": base + "/oauth2/v2.0/authorize", "issuer": base + "/v2.0"})
	})
	mux.HandleFunc("POST /{tenant}/oauth2/v2.0/token", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("client_secret") != "right-secret" && r.FormValue("client_assertion") == "" {
			w.WriteHeader(http.StatusUnauthorized)
			respond(w, object{"error": "invalid_client", "error_description": "AADSTS7000215: invalid secret " + r.FormValue("client_secret")})
			return
		}
		issue(w, r.FormValue("scope"))
	})
	mux.HandleFunc("GET /msi", func(w http.ResponseWriter, r *http.Request) { issue(w, r.FormValue("resource")) })
	mux.HandleFunc("GET /github", func(w http.ResponseWriter, _ *http.Request) { respond(w, object{"value": "from-github"}) })
	mux.HandleFunc("POST /devops", func(w http.ResponseWriter, _ *http.Request) { respond(w, object{"oidcToken": "from-devops"}) })
	account := "/subscriptions/sub-1/resourceGroups/rg/providers/Microsoft.Storage/storageAccounts/" + azureAccount
	mux.HandleFunc("GET "+account, func(w http.ResponseWriter, _ *http.Request) {
		respond(w, object{"properties": object{"primaryEndpoints": object{"blob": "https://" + azureAccount + ".blob.azure.test/"}}})
	})
	mux.HandleFunc("POST "+account+"/listKeys", func(w http.ResponseWriter, r *http.Request) {
		claims, _ := base64.RawURLEncoding.DecodeString(strings.Split(r.Header.Get("Authorization")+"..", ".")[1])
		if !strings.Contains(string(claims), `"aud":"https://`+r.Host+`"`) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		respond(w, object{"keys": []object{{"value": "cmVhZA==", "permissions": "READ"}, {"value": azureKey, "permissions": "FULL"}}})
	})
	cloud := azureCloud{server: serve(t, true, mux.ServeHTTP), blobs: serve(t, true, forwardTo("https://"+azurite(t)))}
	cloud.proxy = tunnel(t, func(host string) string {
		if strings.Contains(host, ".blob.") {
			return cloud.blobs.address
		}
		return cloud.address
	})
	return cloud
}

// afterAzLogin gives a box the cloud, and an az command that logs its arguments to az.log.
func (b *box) afterAzLogin(cloud azureCloud) *box {
	b.write("az-bin/az", fmt.Sprintf(`#!/bin/sh
echo "$*" >> %s
case "$*" in
  "account show"*) echo '{"id": "sub-1"}'; exit ;;
  *storage.azure.com*) token=%s ;;
  *) token=%s ;;
esac
echo "{\"accessToken\": \"$token\", \"expires_on\": %d}"
`, b.path("az.log"), azureToken("https://storage.azure.com"), azureToken("https://management.azure.com"), time.Now().Unix()+3600))
	return b.onPath(b.path("az-bin")).with("HTTPS_PROXY=" + cloud.proxy.URL)
}
