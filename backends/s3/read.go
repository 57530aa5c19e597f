package s3

import (
	"context"
	"crypto/md5" //nolint:gosec // SSE-C defines the key's checksum as MD5.
	"encoding/base64"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
)

func open(ctx context.Context, config backends.Config) (*backends.Stream, error) {
	return get(ctx, config, objectKey(config))
}

// get uses GET alone: it is the only right needed, and unlike HEAD its errors say what went wrong.
func get(ctx context.Context, config backends.Config, key string) (*backends.Stream, error) {
	input := &s3.GetObjectInput{Bucket: aws.String(config.Text("bucket")), Key: &key}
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
	if err != nil {
		return nil, store.explain(err, "it needs s3:GetObject, and without s3:ListBucket a missing object is denied too")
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
