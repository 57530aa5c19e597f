package testkit

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"
	"time"
)

// AzureAccount is the one storage account, in the resource group rg of the subscription sub-1.
const AzureAccount = "labacct"

// AzureKey is its key.
var AzureKey = base64.StdEncoding.EncodeToString([]byte("the key of the emulated storage account"))

// AzureToken returns an unsigned token that Azurite accepts.
func AzureToken(audience string) string {
	part := func(value Object) string { return base64.RawURLEncoding.EncodeToString([]byte(Encode(value))) }
	now := time.Now().Unix()
	return part(Object{"alg": "RS256", "typ": "JWT"}) + "." +
		part(Object{"aud": audience, "iss": "https://sts.windows.net/tenant/", "iat": now - 60, "nbf": now - 60,
			"exp": now + 3600}) + ".c2ln"
}

// NewAzure stands in for Entra ID, Resource Manager, the metadata service and the CI systems' token services.
func NewAzure(t testing.TB) *Server {
	mux := http.NewServeMux()
	issue := func(w http.ResponseWriter, resource string) {
		audience, _, _ := strings.Cut(resource, "/.default")
		Respond(w, Object{"access_token": AzureToken(strings.TrimSuffix(audience, "/")), "token_type": "Bearer",
			"expires_in": 3600})
	}

	mux.HandleFunc("/metadata/endpoints", func(w http.ResponseWriter, r *http.Request) {
		self := "https://" + r.Host
		Respond(w, Object{
			"name": "lab", "resourceManager": self + "/", "microsoftGraphResourceId": self + "/",
			"authentication": Object{
				"loginEndpoint": self, "audiences": []string{self + "/"}, "tenant": "common", "identityProvider": "AAD",
			},
			"suffixes": Object{"storage": "azure.test", "keyVaultDns": "vault.azure.test"},
		})
	})

	mux.HandleFunc("/{tenant}/v2.0/.well-known/openid-configuration", func(w http.ResponseWriter, r *http.Request) {
		base := "https://" + r.Host + "/" + r.PathValue("tenant")
		Respond(w, Object{"token_endpoint": base + "/oauth2/v2.0/token",
			"authorization_endpoint": base + "/oauth2/v2.0/authorize", "issuer": base + "/v2.0"})
	})

	mux.HandleFunc("POST /{tenant}/oauth2/v2.0/token", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("client_secret") != "right-secret" && r.FormValue("client_assertion") == "" {
			w.WriteHeader(http.StatusUnauthorized)
			Respond(w, Object{"error": "invalid_client",
				"error_description": "AADSTS7000215: invalid secret " + r.FormValue("client_secret")})
			return
		}
		issue(w, r.FormValue("scope"))
	})

	mux.HandleFunc("GET /msi", func(w http.ResponseWriter, r *http.Request) { issue(w, r.FormValue("resource")) })
	mux.HandleFunc("GET /github", func(w http.ResponseWriter, _ *http.Request) {
		Respond(w, Object{"value": "from-github"})
	})
	mux.HandleFunc("POST /devops", func(w http.ResponseWriter, _ *http.Request) {
		Respond(w, Object{"oidcToken": "from-devops"})
	})
	account := "/subscriptions/sub-1/resourceGroups/rg/providers/Microsoft.Storage/storageAccounts/" + AzureAccount
	mux.HandleFunc("GET "+account, func(w http.ResponseWriter, _ *http.Request) {
		Respond(w, Object{"properties": Object{"primaryEndpoints": Object{"blob": "https://" + AzureAccount +
			".blob.azure.test/"}}})
	})
	mux.HandleFunc("POST "+account+"/listKeys", func(w http.ResponseWriter, r *http.Request) {
		claims, _ := base64.RawURLEncoding.DecodeString(strings.Split(r.Header.Get("Authorization")+"..", ".")[1])
		isFor := func(host string) bool { return strings.Contains(string(claims), `"aud":"https://`+host) }
		if !isFor(r.Host+`"`) && !isFor("management.core.windows.net") {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		Respond(w, Object{"keys": []Object{{"value": "cmVhZA==", "permissions": "READ"},
			{"value": AzureKey, "permissions": "FULL"}}})
	})
	return Serve(t, "https", mux.ServeHTTP)
}
