// Package awskms is OpenTofu's aws_kms key provider.
package awskms

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/kms"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/connect/awsauth"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
)

// Name is the provider's type in an encryption block.
const Name = "aws_kms"

// wrappedKey is what the provider leaves in a state's envelope.
type wrappedKey struct {
	Blob    []byte            `json:"ciphertext_blob"`
	Context map[string]string `json:"encryption_context"`
}

// Key asks KMS to unwrap a state's key, once a run.
func Key(ctx context.Context, settings map[string]any, metadata []byte, env environ.Env) ([]byte, error) {
	var wrapped wrappedKey
	if json.Unmarshal(metadata, &wrapped) != nil || len(wrapped.Blob) == 0 {
		return nil, errors.New("its wrapped key in the state is damaged")
	}

	// Going through a Driver gives the settings the s3 backend's checking, variables and redaction.
	drivers := backends.Drivers{{
		Name: Name,
		Settings: slices.Concat(
			[]backends.Setting{{Name: "kms_key_id", Required: true}},
			awsauth.Settings(backends.Setting{Name: "kms"}, backends.Setting{Name: "dynamodb", Ignored: true}),
			backends.Ignored("key_spec", "encrypted_metadata_alias", "encryption_context")),
		Open: wrapped.open,
	}}

	return connect.Once(ctx, connect.Key(Name, settings, wrapped), func() ([]byte, error) {
		stream, err := drivers.Open(ctx, backends.Source{Backend: Name, Settings: settings, Env: env})
		if err != nil {
			// The hint would be about backend settings, which do not reach a key provider.
			return nil, fault.Hint(err, "check the key provider's settings, and that the identity has kms:Decrypt")
		}
		defer stream.Close()
		return io.ReadAll(stream)
	})
}

func (w wrappedKey) open(ctx context.Context, config backends.Config) (*backends.Stream, error) {
	endpoint, err := awsauth.Endpoint(config, "kms", "", "AWS_ENDPOINT_URL_KMS")
	if err != nil {
		return nil, err
	}
	session, err := awsauth.Load(ctx, config)
	if err != nil {
		return nil, err
	}

	client := kms.NewFromConfig(session.Config, func(options *kms.Options) {
		if endpoint != "" {
			options.BaseEndpoint = &endpoint
		}
	})
	input := &kms.DecryptInput{KeyId: new(config.Text("kms_key_id")), CiphertextBlob: w.Blob}
	if len(w.Context) > 0 {
		input.EncryptionContext = w.Context
	}
	reply, err := client.Decrypt(ctx, input)
	if err != nil {
		return nil, fmt.Errorf("KMS: %w", awsauth.Classify(err))
	}
	if len(reply.Plaintext) == 0 {
		return nil, errors.New("KMS: the reply holds no key")
	}
	return &backends.Stream{ReadCloser: io.NopCloser(bytes.NewReader(reply.Plaintext))}, nil
}
