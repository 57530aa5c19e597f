package s3

import (
	"cmp"
	"context"
	"crypto/md5" //nolint:gosec // SSE-C defines the key's checksum as MD5.
	"encoding/base64"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
)

func open(ctx context.Context, config backends.Config) (*backends.Stream, error) {
	return get(ctx, config, objectKey(config), config.Version)
}

// get uses GET alone: it is the only right needed, and unlike HEAD its errors say what went wrong. With no
// version, it gets the current one.
func get(ctx context.Context, config backends.Config, key, version string) (*backends.Stream, error) {
	input := &s3.GetObjectInput{Bucket: aws.String(config.Text("bucket")), Key: &key}
	if version != "" {
		input.VersionId = &version
	}
	if err := addCustomerKey(input, config); err != nil {
		return nil, err
	}

	store, err := dial(ctx, config)
	if err != nil {
		return nil, err
	}

	var object *s3.GetObjectOutput
	err = store.call(ctx, func(inRegion func(*s3.Options)) (err error) {
		object, err = store.client.GetObject(ctx, input, inRegion)
		return err
	})
	switch {
	case err != nil && version != "":
		return nil, store.explainVersion(err)
	case err != nil:
		return nil, store.explain(err, "it needs s3:GetObject, and without s3:ListBucket a missing object is denied too")
	case version != "" && cmp.Or(aws.ToString(object.VersionId), unversioned) != version:
		// A store with no versions may ignore the question, and send the current object.
		_ = object.Body.Close()
		return nil, errNoVersions
	}
	return &backends.Stream{
		ReadCloser: connect.Body(object.Body), Credential: store.credential, Written: aws.ToTime(object.LastModified),
	}, nil
}

func addCustomerKey(input *s3.GetObjectInput, config backends.Config) error {
	implied := config.Exact && config.Given("sse_customer_key") && !config.Has("encrypt")
	if !config.Has("sse_customer_key") || !config.Bool("encrypt") && !implied {
		return nil
	}

	key, err := connect.CustomerKey("sse_customer_key", config.Text("sse_customer_key"))
	if err != nil {
		return err
	}

	sum := md5.Sum(key) //nolint:gosec // See the import.
	input.SSECustomerAlgorithm = aws.String("AES256")
	input.SSECustomerKey = aws.String(config.Text("sse_customer_key"))
	input.SSECustomerKeyMD5 = aws.String(base64.StdEncoding.EncodeToString(sum[:]))
	return nil
}
