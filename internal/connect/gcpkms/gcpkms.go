// Package gcpkms is OpenTofu's gcp_kms key provider.
package gcpkms

import (
	"context"
	"net/url"
	"slices"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/connect/googleauth"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// Name is the provider's type in an encryption block.
const Name = "gcp_kms"

type wrappedKey struct {
	Ciphertext []byte `json:"ciphertext"`
}

// Key asks Cloud KMS to unwrap a state's key.
func Key(ctx context.Context, settings map[string]any, metadata []byte, env environ.Env) ([]byte, error) {
	service := connect.KeyService[wrappedKey]{
		Name: Name, Right: "cloudkms.cryptoKeyVersions.useToDecrypt", Unwrap: unwrap,
		Settings: slices.Concat(
			[]backends.Setting{{Name: "kms_encryption_key", Required: true}, {Name: "additional_authenticated_data"}},
			googleauth.Settings("GOOGLE_CREDENTIALS"),
			backends.Ignored("key_length")),
	}
	return service.Key(ctx, settings, metadata, env)
}

func unwrap(ctx context.Context, config backends.Config, wrapped wrappedKey) ([]byte, error) {
	if len(wrapped.Ciphertext) == 0 {
		return nil, connect.ErrDamagedKey
	}
	caller, _, err := googleauth.Dial(ctx, config, "https://www.googleapis.com/auth/cloudkms")
	if err != nil {
		return nil, err
	}

	address := url.URL{
		Scheme: "https", Host: "cloudkms.googleapis.com", Path: "/v1/" + config.Text("kms_encryption_key") + ":decrypt",
	}
	request := jsonvalue.Encode(map[string]any{
		"ciphertext": wrapped.Ciphertext, "additionalAuthenticatedData": config.Text("additional_authenticated_data"),
	})

	var reply struct{ Plaintext []byte }
	err = caller.PostJSON(ctx, address.String(), request, &reply)
	return reply.Plaintext, err
}
