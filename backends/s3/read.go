package s3

import (
	"context"
	"crypto/md5" //nolint:gosec // SSE-C defines the key's checksum as MD5.
	"encoding/base64"
	"errors"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/connect/awsauth"
	"github.com/tfout/tfout/internal/fault"
)

// bucket is a client that follows its bucket to the right region. Bucket names are global, so that cannot lead to
// another state.
type bucket struct {
	client     *s3.Client
	region     string
	credential string
}

func dial(ctx context.Context, config backends.Config) (*bucket, error) {
	endpoint, err := awsauth.Endpoint(config, "s3", "endpoint", endpointVariables...)
	if err != nil {
		return nil, fault.Mark(fault.ErrUsage, err)
	}

	session, err := awsauth.Load(ctx, config)
	if err != nil {
		return nil, err
	}

	client := s3.NewFromConfig(session.Config, func(o *s3.Options) {
		if endpoint != "" {
			o.BaseEndpoint = &endpoint
		}
		o.UsePathStyle = config.Exact && o.BaseEndpoint != nil
		if config.Has("use_path_style") || config.Has("force_path_style") {
			o.UsePathStyle = config.Bool("use_path_style") || config.Bool("force_path_style")
		}
		// A checksum covers the whole object, and the read usually stops early.
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	return &bucket{client: client, region: session.Config.Region, credential: session.Credential}, nil
}

func (b *bucket) call(operation func(inRegion func(*s3.Options)) error) error {
	inRegion := func(o *s3.Options) { o.Region = b.region }
	err := operation(inRegion)
	if response := awsauth.Response(err); response != nil && response.StatusCode < http.StatusUnauthorized {
		if actual := response.Header.Get("X-Amz-Bucket-Region"); actual != "" && actual != b.region {
			b.region = actual
			err = operation(inRegion)
		}
	}
	return err
}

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
	err = store.call(func(inRegion func(*s3.Options)) (err error) {
		object, err = store.client.GetObject(ctx, input, inRegion)
		return err
	})
	if err != nil {
		return nil, explain(err, store.credential)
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

func explain(sdkErr error, credential string) error {
	err := awsauth.Classify(sdkErr)
	refusal := connect.StatusOf(err)
	isRedirect := http.StatusMultipleChoices <= refusal.Status && refusal.Status < http.StatusBadRequest
	switch {
	case errors.Is(err, backends.ErrNotFound):
		return fault.Hint(err, "check the bucket, the key and the workspace")
	case errors.Is(err, backends.ErrDenied):
		return fault.Hint(err,
			"used "+credential+"; it needs s3:GetObject, and without s3:ListBucket a missing object is denied too")
	case refusal.Code == "InvalidRequest":
		return fault.Hint(err, "an object stored with SSE-C needs sse_customer_key and encrypt=true")
	case refusal.Code == "AuthorizationHeaderMalformed", isRedirect:
		return fault.HintWith(err, "pass the bucket's region, as in %s", fault.BackendSetting("region", "eu-west-1"))
	}
	return err
}
