// Package azurevault is OpenTofu's azure_vault key provider.
package azurevault

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/connect/azureauth"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// Name is the provider's type in an encryption block.
const Name = "azure_vault"

type wrappedKey struct {
	Ciphertext []byte `json:"ciphertext"`
	IV         []byte `json:"iv"`
	Tag        []byte `json:"authentication_tag"`
	Associated []byte `json:"additional_authenticated_data"`
	Version    string `json:"key_version"`
	Algorithm  string `json:"algo"`
}

// Key asks Key Vault to unwrap a state's key.
func Key(ctx context.Context, settings map[string]any, metadata []byte, env environ.Env) ([]byte, error) {
	identity := azureauth.Settings()
	for i, setting := range identity {
		// Unlike the backend's, these switches have no variables.
		if strings.HasPrefix(setting.Name, "use_") {
			identity[i].Env = nil
		}
	}

	service := connect.KeyService[wrappedKey]{
		Name: Name, Right: "the decrypt permission on the key", Unwrap: unwrap,
		Settings: slices.Concat([]backends.Setting{
			{Name: "vault_uri", Required: true}, {Name: "vault_key_name", Required: true},
			{Name: "symmetric", Type: backends.Bool}, {Name: "symmetric_key_size"},
		}, identity, backends.Ignored("key_length")),
	}
	return service.Key(ctx, settings, metadata, env)
}

func unwrap(ctx context.Context, config backends.Config, wrapped wrappedKey) ([]byte, error) {
	// The version becomes part of the address.
	if len(wrapped.Ciphertext) == 0 || strings.ContainsAny(wrapped.Version, "./%") {
		return nil, connect.ErrDamagedKey
	}
	vault, err := url.Parse(config.Text("vault_uri"))
	if err != nil || vault.Scheme != "https" {
		return nil, fault.Usage("vault_uri is not an https URL")
	}
	caller, err := dial(ctx, config, vault)
	if err != nil {
		return nil, err
	}

	address := vault.JoinPath("keys", config.Text("vault_key_name"), wrapped.Version, "decrypt")
	address.RawQuery = "api-version=7.4"
	var reply struct{ Value string }
	if err := caller.PostJSON(ctx, address.String(), wrapped.request(config), &reply); err != nil {
		return nil, err
	}
	return base64.RawURLEncoding.DecodeString(strings.TrimRight(reply.Value, "="))
}

func dial(ctx context.Context, config backends.Config, vault *url.URL) (connect.Caller, error) {
	client, err := connect.Client(ctx, config, connect.Options{})
	if err != nil {
		return connect.Caller{}, err
	}
	cloud, err := azureauth.FindCloud(ctx, client, config)
	if err != nil {
		return connect.Caller{}, err
	}
	who, err := azureauth.FindIdentity(ctx, config, cloud)
	if err != nil {
		return connect.Caller{}, err
	}

	// In every cloud, and for a managed HSM, the audience is the domain that the vault is in.
	_, domain, _ := strings.Cut(vault.Hostname(), ".")
	token, err := who.Tokens(config).For(ctx, "https://"+domain)
	return connect.Caller{Client: client, Header: connect.Bearer(token)}, err
}

func (w wrappedKey) request(config backends.Config) []byte {
	configured := "RSA-OAEP-256"
	if config.Bool("symmetric") {
		configured = "A" + config.Text("symmetric_key_size") + "GCM"
	}

	fields := map[string]string{"alg": cmp.Or(w.Algorithm, configured)}
	for name, value := range map[string][]byte{"value": w.Ciphertext, "iv": w.IV, "tag": w.Tag, "aad": w.Associated} {
		if len(value) > 0 {
			fields[name] = base64.RawURLEncoding.EncodeToString(value)
		}
	}
	return jsonvalue.Encode(fields)
}
