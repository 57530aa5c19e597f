// Package azurevault is OpenTofu's azure_vault key provider.
package azurevault

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azkeys"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/connect/azureauth"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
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
	client, err := dial(ctx, config)
	if err != nil {
		return nil, err
	}

	reply, err := client.Decrypt(ctx, config.Text("vault_key_name"), wrapped.Version, wrapped.request(config), nil)
	if err != nil {
		return nil, explain(err)
	}
	return reply.Result, nil
}

func dial(ctx context.Context, config backends.Config) (*azkeys.Client, error) {
	client, err := connect.Client(ctx, config, connect.Options{})
	if err != nil {
		return nil, err
	}
	cloud, err := azureauth.FindCloud(ctx, client, config)
	if err != nil {
		return nil, err
	}
	who, err := azureauth.FindIdentity(ctx, config, cloud)
	if err != nil {
		return nil, err
	}

	options := &azkeys.ClientOptions{ClientOptions: azureauth.ClientOptions(client)}
	return azkeys.NewClient(config.Text("vault_uri"), challenged{who, config}, options)
}

// challenged signs in as the vault asks. Its first reply names its tenant and audience, and the client refuses an
// audience that is not the vault's own domain.
type challenged struct {
	who    azureauth.Identity
	config backends.Config
}

func (c challenged) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return c.who.WithDefaultTenant(options.TenantID).Tokens(c.config).GetToken(ctx, options)
}

func explain(sdkErr error) error {
	refusal, isRefusal := errors.AsType[*azcore.ResponseError](sdkErr)
	switch {
	case isRefusal && refusal.StatusCode == http.StatusUnauthorized:
		return fault.New(backends.ErrDenied, "the vault refuses the token (HTTP 401); tenant_id may not be the vault's")
	case isRefusal:
		return connect.NewStatusError(refusal.RawResponse, refusal.ErrorCode)
	case fault.AdviceOf(sdkErr) != nil || fault.IsFromServer(sdkErr):
		// From signing in, and already worded.
		return sdkErr
	case connect.IsNetwork(sdkErr), errors.Is(sdkErr, io.ErrUnexpectedEOF):
		return connect.NetworkError(sdkErr)
	}
	// The SDK's own words would quote the reply.
	return errors.New("vault_uri does not answer as a Key Vault in that domain would")
}

func (w wrappedKey) request(config backends.Config) azkeys.KeyOperationParameters {
	configured := "RSA-OAEP-256"
	if config.Bool("symmetric") {
		configured = "A" + config.Text("symmetric_key_size") + "GCM"
	}

	return azkeys.KeyOperationParameters{
		Algorithm: new(azkeys.EncryptionAlgorithm(cmp.Or(w.Algorithm, configured))),
		Value:     w.Ciphertext, IV: w.IV, AuthenticationTag: w.Tag, AdditionalAuthenticatedData: w.Associated,
	}
}
