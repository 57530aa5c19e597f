package s3

import (
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"io"
	"net/http"
	"strings"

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
	client                   *s3.Client
	name, region, credential string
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
	return &bucket{client, config.Text("bucket"), session.Config.Region, session.Credential}, nil
}

// isDirectoryBucket goes by the ending that AWS reserves for their names.
func (b *bucket) isDirectoryBucket() bool { return strings.HasSuffix(b.name, "--x-s3") }

// call runs an operation, and once more if the bucket proves to be in another region.
func (b *bucket) call(ctx context.Context, operation func(inRegion func(*s3.Options)) error) error {
	inRegion := func(o *s3.Options) { o.Region = b.region }
	err := operation(inRegion)
	response := awsauth.Response(err)
	if response == nil || !mayBeWrongRegion(response.StatusCode) {
		return err
	}

	actual := response.Header.Get(regionHeader)
	if actual == "" && isWrongRegion(connect.StatusOf(awsauth.Classify(err))) {
		actual = b.askForRegion(ctx)
	}
	if actual == "" || actual == b.region {
		return err
	}

	b.region = actual
	return operation(inRegion)
}

func mayBeWrongRegion(status int) bool {
	return http.StatusMultipleChoices <= status && status <= http.StatusBadRequest
}

func isWrongRegion(refusal connect.StatusError) bool {
	return refusal.Code == "AuthorizationHeaderMalformed" || refusal.Code == "IllegalLocationConstraintException" ||
		mayBeWrongRegion(refusal.Status) && refusal.Status != http.StatusBadRequest
}

// askForRegion needs no right, since even a refusal of HeadBucket names the region.
func (b *bucket) askForRegion(ctx context.Context) string {
	head, err := b.client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &b.name})
	if err == nil {
		return aws.ToString(head.BucketRegion)
	}
	if response := awsauth.Response(err); response != nil {
		return response.Header.Get(regionHeader)
	}
	return ""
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
