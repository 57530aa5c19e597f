//go:build linux

package tests

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

func encryptedStack(provider string, settings object) string {
	return fmt.Sprintf(`
terraform {
  encryption {
    key_provider %q "main" {
      %s
    }
    method "aes_gcm" "main" { keys = key_provider.%[1]s.main }
    state { method = method.aes_gcm.main }
  }
}
output "a" { value = "b" }`, provider, tfbackend(settings))
}

func TestOpenBaoThroughARealTransitEngine(t *testing.T) {
	t.Parallel()
	address := "http://" + vault(t)
	b := newBox(t).withTerraform().with("BAO_ADDR="+address, "BAO_TOKEN="+vaultToken)
	b.write("main.tf", encryptedStack("openbao", object{"key_name": "state"}))
	b.sh("tofu apply -auto-approve; grep -q encrypted_data terraform.tfstate").ok()
	b.tfout("get", "a").prints("b")

	call("POST", address+"/v1/transit/keys/state/rotate", "", "X-Vault-Token", vaultToken)
	b.with("BAO_ADDR", "BAO_TOKEN", "VAULT_ADDR="+address, "VAULT_TOKEN="+vaultToken).tfout("get", "a").prints("b")
	b.with("BAO_TOKEN="+canary).tfout("get", "a").fails(4, "key_provider.openbao.main", "decrypt path")

	secure := b.with("SSL_CERT_FILE", "BAO_ADDR="+serve(t, "https", forwardTo(address)).URL)
	secure.tfout("get", "a").fails(1, "certificate")
	secure.with("BAO_CACERT="+certFile).tfout("get", "a").prints("b")

	// Each of these serves OpenTofu too.
	b.write("authorities/lab/ca.pem", certPEM)
	standby := serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, address+r.URL.Path, http.StatusTemporaryRedirect)
	})
	for _, connected := range []*box{
		secure.with("BAO_CAPATH=" + b.path("authorities")),
		secure.with("BAO_AGENT_ADDR=" + address),
		b.with("BAO_ADDR=" + standby.URL),
	} {
		connected.sh("tofu output -raw a").prints("b")
		connected.tfout("get", "a").prints("b")
	}

	b.write("main.tf", encryptedStack("openbao", object{"key_name": "state", "transit_engine_path": "/absent"}))
	b.tfout("vars", "--optional", "--allow-empty").fails(1, "no such key (HTTP 404)")
}

// keyVault "encrypts" by reversing, under the version v1 of the key "state".
func keyVault(w http.ResponseWriter, r *http.Request) {
	claims, _ := base64.RawURLEncoding.DecodeString(strings.Split(r.Header.Get("Authorization")+"..", ".")[1])
	if !strings.Contains(string(claims), `"aud":"https://vault.azure.net"`) {
		w.Header().Set("WWW-Authenticate",
			`Bearer authorization="https://login.microsoftonline.com/tenant", resource="https://vault.azure.net"`)
		w.WriteHeader(http.StatusUnauthorized)
		return
	}

	var request struct{ Alg, Value string }
	check(json.NewDecoder(r.Body).Decode(&request))
	isKnown := strings.HasSuffix(r.URL.Path, "/encrypt") || r.URL.Path == "/keys/state/v1/decrypt"
	if request.Alg != "RSA-OAEP-256" || !isKnown {
		http.NotFound(w, r)
		return
	}

	value := must(base64.RawURLEncoding.DecodeString(request.Value))
	slices.Reverse(value)
	respond(w, object{"kid": "https://" + r.Host + "/keys/state/v1", "value": base64.RawURLEncoding.EncodeToString(value)})
}

func TestAzureVaultOnAMock(t *testing.T) {
	t.Parallel()
	keys, cloud := serve(t, "https", keyVault), testkit.NewAzure(t)
	proxy := tunnel(t, func(host string) string {
		return map[bool]string{true: keys.Address, false: cloud.Address}[strings.HasSuffix(host, ".vault.azure.net")]
	})
	b := newBox(t).withTerraform().
		with("HTTPS_PROXY="+proxy.URL, "ARM_TENANT_ID=tenant", "ARM_CLIENT_ID=client", "ARM_CLIENT_SECRET=right-secret")
	b.write("main.tf", encryptedStack("azure_vault",
		object{"vault_uri": "https://acme.vault.azure.net/", "vault_key_name": "state", "key_length": 32}))

	b.sh("tofu apply -auto-approve; grep -q encrypted_data terraform.tfstate").ok()
	b.tfout("get", "a").prints("b")
	b.with("ARM_CLIENT_SECRET="+canary).tfout("get", "a").fails(4, "key_provider.azure_vault.main", "AADSTS7000215")
}

// OpenTofu reaches Cloud KMS over gRPC, so this state is sealed here.
func TestGoogleKMSOnAMock(t *testing.T) {
	t.Parallel()
	const name = "projects/p/locations/global/keyRings/r/cryptoKeys/state"
	key := []byte(strings.Repeat("k", 32))
	google := serve(t, "https", func(w http.ResponseWriter, r *http.Request) {
		var request object
		check(json.NewDecoder(r.Body).Decode(&request))
		switch r.Host + r.URL.Path + " " + r.Header.Get("Authorization") {
		case "iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/reader:generateAccessToken Bearer base":
			equal(t, request["scope"], []any{"https://www.googleapis.com/auth/cloudkms"})
			respond(w, object{"accessToken": "impersonated"})
		case "cloudkms.googleapis.com/v1/" + name + ":decrypt Bearer impersonated":
			equal(t, request, object{"ciphertext": "d3JhcHBlZA==", "additionalAuthenticatedData": "YWFk"})
			respond(w, object{"plaintext": key})
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	})

	plain := stateOf(object{"a": "b"})
	b := newBox(t).with("HTTPS_PROXY="+tunnel(t, func(string) string { return google.Address }).URL,
		"GOOGLE_OAUTH_ACCESS_TOKEN=base")
	b.write("main.tf", encryptedStack("gcp_kms",
		object{"kms_encryption_key": name, "key_length": 32, "additional_authenticated_data": "YWFk"}))
	b.write("terraform.tfstate", encode(object{
		"serial": decodeObject(plain)["serial"], "lineage": decodeObject(plain)["lineage"], "encryption_version": "v0",
		"meta":           object{"key_provider.gcp_kms.main": []byte(encode(object{"ciphertext": []byte("wrapped")}))},
		"encrypted_data": must(cipher.NewGCMWithRandomNonce(must(aes.NewCipher(key)))).Seal(nil, nil, []byte(plain), nil),
	}))

	b.with("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT=reader").tfout("get", "a").prints("b")
	b.tfout("get", "a").fails(4, "useToDecrypt")
}

func TestAzureVaultChoosesTheCLIsTenant(t *testing.T) {
	t.Parallel()
	keys := serve(t, "https", keyVault)
	b := newBox(t).withTerraform().with("HTTPS_PROXY=" + tunnel(t, func(string) string { return keys.Address }).URL)
	// Its own default is another tenant, whose tokens the vault refuses.
	b.write("az-bin/az", fmt.Sprintf(`#!/bin/sh
case "$*" in
  *--subscription*--tenant* | *--tenant*--subscription*) exit 1 ;;
  *"--tenant tenant"*) token=%s ;;
  *) token=from-another-tenant ;;
esac
echo "{\"accessToken\": \"$token\", \"tokenType\": \"Bearer\", \"expires_on\": 4000000000}"
`, testkit.AzureToken("https://vault.azure.net")))
	b = b.onPath(b.path("az-bin"))
	b.write("main.tf", encryptedStack("azure_vault",
		object{"vault_uri": "https://acme.vault.azure.net/", "vault_key_name": "state", "key_length": 32}))

	b.sh("tofu apply -auto-approve; grep -q encrypted_data terraform.tfstate").ok()
	b.tfout("get", "a").prints("b")
	b.with("ARM_SUBSCRIPTION_ID=sub-1").tfout("get", "a").prints("b")
	b.with("ARM_TENANT_ID=other").tfout("get", "a").fails(4, "tenant_id may not be the vault's")
}
