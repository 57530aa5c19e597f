package encryption

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/connect/awsauth"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// This file makes its one request with the SDK's credentials and signer. Linking the KMS client would add a
// millisecond to the start of every run.

type wrappedKey struct {
	Blob    []byte            `json:"ciphertext_blob"`
	Context map[string]string `json:"encryption_context"`
}

// unwrap asks KMS for the key. Going through a Driver gives the provider's settings the s3 backend's checking,
// variables and redaction.
func (k keyring) unwrap(ctx context.Context, fields hcleval.Fields, rawMeta []byte) ([]byte, error) {
	var wrapped wrappedKey
	if json.Unmarshal(rawMeta, &wrapped) != nil || len(wrapped.Blob) == 0 {
		return nil, errors.New("its wrapped key in the state is damaged")
	}
	settings, err := k.module.EvaluateAll(fields)
	if err != nil {
		return nil, err
	}
	driver := backends.Driver{
		Name: "aws_kms",
		Settings: slices.Concat([]backends.Setting{{Name: "kms_key_id", Required: true}}, awsauth.Settings(backends.Setting{Name: "kms"}),
			backends.Ignored("key_spec", "encrypted_metadata_alias", "encryption_context")),
		Open: wrapped.open,
	}
	return connect.Once(ctx, connect.Key("kms", settings, wrapped), func() ([]byte, error) {
		stream, err := backends.Drivers{driver}.Open(ctx, backends.Source{Backend: driver.Name, Settings: settings})
		if err != nil {
			// The hint would be about --backend-config, which does not reach a key provider.
			return nil, fault.Hint(err, "check the key provider's settings, and that the identity has kms:Decrypt")
		}
		defer stream.Close()
		return io.ReadAll(stream)
	})
}

func (w wrappedKey) open(ctx context.Context, config backends.Config) (*backends.Stream, error) {
	session, err := awsauth.Load(ctx, config)
	if err != nil {
		return nil, err
	}
	input := map[string]any{"KeyId": config.Text("kms_key_id"), "CiphertextBlob": w.Blob}
	if len(w.Context) > 0 {
		input["EncryptionContext"] = w.Context
	}
	request, err := signedDecrypt(ctx, config, session.Config, jsonvalue.Encode(input))
	if err != nil {
		return nil, err
	}
	response, err := session.Config.HTTPClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("KMS: %w", connect.NetworkError(err))
	}
	defer response.Body.Close()
	body, err := fileio.ReadAll(connect.Body(response.Body), fileio.MaxConfigFile)
	if err != nil {
		return nil, fmt.Errorf("KMS: %w", err)
	}
	var reply struct {
		Plaintext []byte
		Code      string `json:"__type"`
	}
	if json.Unmarshal(body, &reply) != nil || len(reply.Plaintext) == 0 {
		return nil, fmt.Errorf("KMS: %w", awsauth.StatusError(response, reply.Code[strings.LastIndex(reply.Code, "#")+1:]))
	}
	return &backends.Stream{ReadCloser: io.NopCloser(bytes.NewReader(reply.Plaintext))}, nil
}

func signedDecrypt(ctx context.Context, config backends.Config, loaded aws.Config, body []byte) (*http.Request, error) {
	endpoint, err := kmsEndpoint(ctx, config, loaded)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{
		"Content-Type": {"application/x-amz-json-1.1"}, "X-Amz-Target": {"TrentService.Decrypt"}, "User-Agent": {connect.UserAgent("")},
	}
	credentials, err := loaded.Credentials.Retrieve(ctx)
	if err != nil {
		return nil, awsauth.Classify(err)
	}
	return request, v4.NewSigner().SignHTTP(ctx, credentials, request, fmt.Sprintf("%x", sha256.Sum256(body)), "kms", loaded.Region, time.Now())
}

// kmsEndpoint borrows each partition's domain from the resolver of STS, whose hosts have the same form.
func kmsEndpoint(ctx context.Context, config backends.Config, loaded aws.Config) (string, error) {
	custom, err := awsauth.Endpoint(config, "kms", "", "AWS_ENDPOINT_URL_KMS")
	if custom = cmp.Or(custom, aws.ToString(loaded.BaseEndpoint)); custom != "" || err != nil {
		return custom, err
	}
	resolved, err := sts.NewDefaultEndpointResolverV2().ResolveEndpoint(ctx,
		sts.EndpointParameters{Region: &loaded.Region, UseDualStack: new(config.Bool("use_dualstack_endpoint"))})
	service := "kms"
	if config.Bool("use_fips_endpoint") {
		service = "kms-fips"
	}
	return "https://" + service + strings.TrimPrefix(resolved.URI.Host, "sts"), err
}
