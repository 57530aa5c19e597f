// Package awskms is OpenTofu's aws_kms key provider.
package awskms

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/kms"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/connect/awsauth"
	"github.com/tfout/tfout/internal/environ"
)

// Name is the provider's type in an encryption block.
const Name = "aws_kms"

type wrappedKey struct {
	Blob    []byte            `json:"ciphertext_blob"`
	Context map[string]string `json:"encryption_context"`
}

// Key asks KMS to unwrap a state's key.
func Key(ctx context.Context, settings map[string]any, metadata []byte, env environ.Env) ([]byte, error) {
	// Here OpenTofu gives this setting the opposite of its meaning, so a block that needs the instance role has it true.
	settings = maps.Clone(settings)
	delete(settings, "skip_metadata_api_check")

	service := connect.KeyService[wrappedKey]{
		Name: Name, Right: "kms:Decrypt", Unwrap: unwrap,
		Settings: slices.Concat(
			[]backends.Setting{{Name: "kms_key_id", Required: true}},
			awsauth.Settings(backends.Setting{Name: "kms"}, backends.Setting{Name: "dynamodb", Ignored: true}),
			backends.Ignored("key_spec", "encryption_context")),
	}
	return service.Key(ctx, settings, metadata, env)
}

func unwrap(ctx context.Context, config backends.Config, wrapped wrappedKey) ([]byte, error) {
	if len(wrapped.Blob) == 0 {
		return nil, connect.ErrDamagedKey
	}
	endpoint, err := awsauth.Endpoint(config, "kms", "", "AWS_ENDPOINT_URL_KMS")
	if err != nil {
		return nil, err
	}
	session, err := awsauth.Load(ctx, config)
	if err != nil {
		return nil, err
	}

	client := kms.NewFromConfig(session.Config, func(o *kms.Options) {
		awsauth.PointAt(endpoint, &o.BaseEndpoint,
			&o.EndpointOptions.UseFIPSEndpoint, &o.EndpointOptions.UseDualStackEndpoint)
	})
	input := &kms.DecryptInput{KeyId: new(config.Text("kms_key_id")), CiphertextBlob: wrapped.Blob}
	if len(wrapped.Context) > 0 {
		input.EncryptionContext = wrapped.Context
	}

	reply, err := client.Decrypt(ctx, input)
	if err != nil {
		return nil, fmt.Errorf("KMS: %w", awsauth.Classify(err))
	}
	return reply.Plaintext, nil
}
