package s3

import (
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/connect/awsauth"
	"github.com/tfout/tfout/internal/fault"
)

const regionHeader = "X-Amz-Bucket-Region"

// bucket is a client that follows its bucket to the right region. Bucket names are global, so that cannot lead to
// another state.
type bucket struct {
	client           *s3.Client
	name, credential string
	// identity tells buckets of one name apart, on other servers and in other partitions.
	identity string
	// actualRegion is nil until the store has named it. A run shares it, and so is redirected only once.
	actualRegion *atomic.Pointer[string]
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
		awsauth.PointAt(endpoint, &o.BaseEndpoint,
			&o.EndpointOptions.UseFIPSEndpoint, &o.EndpointOptions.UseDualStackEndpoint)
		o.UsePathStyle = config.Exact && o.BaseEndpoint != nil
		if config.Has("use_path_style") || config.Has("force_path_style") {
			o.UsePathStyle = config.Bool("use_path_style") || config.Bool("force_path_style")
		}

		// A checksum covers the whole object, and the read usually stops early.
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.HTTPClient = regionFromBody{o.HTTPClient}
	})

	store := &bucket{client: client, name: config.Text("bucket"), credential: session.Credential}
	store.identity = connect.Key(aws.ToString(client.Options().BaseEndpoint), session.Config.Region, store.name)
	key := connect.Key("s3 region", store.identity)
	store.actualRegion, err = connect.Once(ctx, key, func() (*atomic.Pointer[string], error) {
		return &atomic.Pointer[string]{}, nil
	})
	return store, err
}

// region is the best that is known so far.
func (b *bucket) region() string {
	return cmp.Or(aws.ToString(b.actualRegion.Load()), b.client.Options().Region)
}

// isDirectoryBucket goes by the ending that AWS reserves for their names.
func (b *bucket) isDirectoryBucket() bool { return strings.HasSuffix(b.name, "--x-s3") }

// call runs an operation, and once more if the bucket proves to be in another region.
func (b *bucket) call(ctx context.Context, operation func(inRegion func(*s3.Options)) error) error {
	region := b.region()
	inRegion := func(o *s3.Options) { o.Region = region }
	err := operation(inRegion)
	response := awsauth.Response(err)
	if response == nil || !mayBeWrongRegion(response.StatusCode) {
		return err
	}

	actual := response.Header.Get(regionHeader)
	if actual == "" && isWrongRegion(connect.StatusOf(awsauth.Classify(err))) {
		// If this fails too, the first refusal says more.
		actual, _ = b.askForRegion(ctx)
	}
	if actual == "" || actual == region {
		return err
	}

	b.actualRegion.Store(&actual)
	region = actual
	return operation(inRegion)
}

func mayBeWrongRegion(status int) bool {
	return http.StatusMultipleChoices <= status && status <= http.StatusBadRequest
}

func isWrongRegion(refusal connect.StatusError) bool {
	return refusal.Code == "AuthorizationHeaderMalformed" || refusal.Code == "IllegalLocationConstraintException" ||
		mayBeWrongRegion(refusal.Status) && refusal.Status != http.StatusBadRequest
}

// findRegion asks the store at most once a run. One that names no region is taken to be in the configured one.
func (b *bucket) findRegion(ctx context.Context) (string, error) {
	return connect.Once(ctx, connect.Key("s3 region request", b.identity), func() (string, error) {
		if b.actualRegion.Load() != nil {
			return b.region(), nil
		}

		actual, err := b.askForRegion(ctx)
		if actual != "" {
			b.actualRegion.Store(&actual)
		}
		return b.region(), err
	})
}

// askForRegion needs no right, since even a refusal of HeadBucket names the region.
func (b *bucket) askForRegion(ctx context.Context) (string, error) {
	head, err := b.client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &b.name})
	if err == nil {
		return aws.ToString(head.BucketRegion), nil
	}

	response := awsauth.Response(err)
	err = awsauth.Classify(err)
	if response == nil || errors.Is(err, backends.ErrTemporary) {
		return "", fmt.Errorf("finding the bucket's region: %w", err)
	}
	return response.Header.Get(regionHeader), nil
}

// regionFromBody copies a refusal's <Region> into its headers, since the SDK discards the body.
type regionFromBody struct{ next s3.HTTPClient }

func (c regionFromBody) Do(request *http.Request) (*http.Response, error) {
	const maxRefusalBytes = 64 << 10
	response, err := c.next.Do(request)
	if err != nil || !mayBeWrongRegion(response.StatusCode) {
		return response, err
	}

	body, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusalBytes))
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))

	var refusal struct{ Region string }
	_ = xml.Unmarshal(body, &refusal)
	response.Header.Set(regionHeader, cmp.Or(response.Header.Get(regionHeader), refusal.Region))
	return response, nil
}
