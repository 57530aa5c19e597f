package awsauth

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/smithy-go/logging"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"golang.org/x/net/http/httpproxy"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

// fallbackRegion is asked first when nothing names a region. It answers for every bucket with where that one is.
const fallbackRegion = "us-east-1"

// Session is an SDK configuration whose credentials have been obtained.
type Session struct {
	Config aws.Config
	// Credential says what kind they are.
	Credential string
}

// base is every setting that decides how the SDK is loaded. States that agree on it share one credential.
type base struct {
	accessKey, secretKey, token, profile string
	credentialFiles, configFiles         []string
	partition                            string
	stsEndpoint, stsRegion, ssoEndpoint  string
	fips, dualStack, insecure            bool
	caBundle                             string
	httpProxy, httpsProxy, noProxy       string
	imdsState                            imds.ClientEnableState
	imdsEndpoint, imdsMode               string
	// ambientProfile is AWS_PROFILE, which the SDK reads for itself.
	ambientProfile string
	agent          connect.Agent
}

// Load finds credentials in Terraform's order, once a run for each identity.
func Load(ctx context.Context, settings backends.Config) (Session, error) {
	b, err := newBase(settings)
	if err != nil {
		return Session{}, fault.Mark(fault.ErrUsage, err)
	}

	who, err := newIdentity(settings)
	if err != nil {
		return Session{}, fault.Mark(fault.ErrUsage, err)
	}

	loaded, err := connect.Once(ctx, connect.Key("aws config", b), func() (aws.Config, error) {
		return b.load(ctx, settings.Text("region"))
	})
	if err != nil {
		return Session{}, err
	}

	session, err := connect.Once(ctx, connect.Key("aws identity", b, who), func() (Session, error) {
		return who.signIn(ctx, loaded, b)
	})
	session.Config.Region = cmp.Or(settings.Text("region"), session.Config.Region)
	return session, err
}

func newBase(settings backends.Config) (base, error) {
	paths := func(list []string) (resolved []string) {
		for _, path := range list {
			if path != "" {
				resolved = append(resolved, expandPath(settings, path))
			}
		}
		return resolved
	}

	b := base{
		accessKey: settings.Text("access_key"), secretKey: settings.Text("secret_key"), token: settings.Text("token"),
		ambientProfile: settings.Getenv("AWS_PROFILE"), agent: connect.UserAgent(settings),
		profile:         settings.Text("profile"),
		credentialFiles: paths(settings.List("shared_credentials_files")),
		configFiles:     paths(settings.List("shared_config_files")),
		partition:       partitionOf(settings.Text("region")), stsRegion: settings.Text("sts_region"),
		fips: settings.Bool("use_fips_endpoint"), dualStack: settings.Bool("use_dualstack_endpoint"),
		insecure:  settings.Bool("insecure"),
		caBundle:  expandPath(settings, settings.Text("custom_ca_bundle")),
		httpProxy: settings.Text("http_proxy"), httpsProxy: settings.Text("https_proxy"), noProxy: settings.Text("no_proxy"),
		imdsEndpoint: settings.Text("ec2_metadata_service_endpoint"),
		imdsMode:     settings.Text("ec2_metadata_service_endpoint_mode"),
	}
	if (b.accessKey == "") != (b.secretKey == "") || b.token != "" && b.accessKey == "" {
		return b, errors.New("access_key and secret_key go together, and token needs both")
	}

	if b.credentialFiles == nil {
		b.credentialFiles = paths([]string{settings.Text("shared_credentials_file")})
	}
	if settings.Bool("skip_metadata_api_check") {
		b.imdsState = imds.ClientDisabled
	} else if settings.Has("skip_metadata_api_check") {
		b.imdsState = imds.ClientEnabled
	}

	var stsErr, ssoErr error
	b.stsEndpoint, stsErr = Endpoint(settings, "sts", "sts_endpoint", "AWS_ENDPOINT_URL_STS", "AWS_STS_ENDPOINT")
	b.ssoEndpoint, ssoErr = Endpoint(settings, "sso", "", "AWS_ENDPOINT_URL_SSO")
	return b, cmp.Or(stsErr, ssoErr)
}

// expandPath also expands $VAR, which Terraform does in the paths of AWS files alone.
func expandPath(settings backends.Config, path string) string {
	return settings.Path(os.Expand(path, settings.Getenv))
}

// partitionOf groups the regions in which one credential is good. No region is its own group, since it means the
// profile's.
func partitionOf(region string) string {
	for _, prefix := range []string{"cn-", "us-gov-", "us-iso-", "us-isob-", "us-isof-", "eu-isoe-", "eusc-"} {
		if strings.HasPrefix(region, prefix) {
			return prefix
		}
	}
	if region == "" {
		return ""
	}
	return "aws"
}

func (b base) load(ctx context.Context, region string) (aws.Config, error) {
	var mode imds.EndpointModeState
	if err := mode.SetFromString(b.imdsMode); err != nil {
		return aws.Config{}, fault.Usage("ec2_metadata_service_endpoint_mode must be IPv4 or IPv6")
	}

	options := []func(*config.LoadOptions) error{
		config.WithRegion(region),
		config.WithDefaultRegion(fallbackRegion),
		// Only the setting: a profile given here beats AWS_ACCESS_KEY_ID, which AWS_PROFILE must not.
		config.WithSharedConfigProfile(b.profile),
		config.WithSharedCredentialsFiles(b.credentialFiles),
		config.WithSharedConfigFiles(b.configFiles),
		config.WithHTTPClient(awshttp.NewBuildableClient().
			WithTransportOptions(func(t *http.Transport) { b.configure(ctx, t) })),
		config.WithLogger(logging.Nop{}),
		config.WithRetryer(newRetryer),
		config.WithAPIOptions([]func(*middleware.Stack) error{b.identify}),
		config.WithEC2IMDSClientEnableState(b.imdsState),
		config.WithEC2IMDSEndpoint(b.imdsEndpoint),
		config.WithEC2IMDSEndpointMode(mode),
	}

	options = append(options, b.endpointOptions()...)
	if b.fips {
		options = append(options, config.WithUseFIPSEndpoint(aws.FIPSEndpointStateEnabled))
	}

	if b.dualStack {
		options = append(options, config.WithUseDualStackEndpoint(aws.DualStackEndpointStateEnabled))
	}
	if b.accessKey != "" {
		options = append(options,
			config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(b.accessKey, b.secretKey, b.token)))
	}

	if b.caBundle != "" {
		bundle, err := fileio.ReadText(b.caBundle)
		if err != nil {
			return aws.Config{}, fmt.Errorf("CA bundle %w", err)
		}
		options = append(options, config.WithCustomCABundle(bytes.NewReader(bundle)))
	}

	loaded, err := config.LoadDefaultConfig(ctx, options...)
	if missing, ok := errors.AsType[config.SharedConfigProfileNotExistError](err); ok {
		return loaded, fault.Hint(fault.New(backends.ErrDenied, "AWS profile %q does not exist", missing.Profile),
			"`aws configure list-profiles` shows those that do")
	}
	return loaded, err
}

// newRetryer leaves throttling and faults to the caller, which retries whole reads. It keeps the retries that the SDK
// asks for itself: with a corrected clock, and for a web identity token that STS cannot check yet.
func newRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.Retryables = []retry.IsErrorRetryable{retry.RetryableError{}}
		o.MaxBackoff, o.RateLimiter = 500*time.Millisecond, ratelimit.None
	})
}

func (b base) configure(ctx context.Context, transport *http.Transport) {
	connect.Tune(ctx, transport)
	//nolint:gosec // Only on the user's own setting.
	transport.TLSClientConfig = &tls.Config{InsecureSkipVerify: b.insecure}
	proxies := httpproxy.FromEnvironment()
	proxies.HTTPProxy = cmp.Or(b.httpProxy, proxies.HTTPProxy)
	proxies.HTTPSProxy = cmp.Or(b.httpsProxy, proxies.HTTPSProxy, b.httpProxy)
	proxies.NoProxy = cmp.Or(b.noProxy, proxies.NoProxy)
	choose := proxies.ProxyFunc()
	transport.Proxy = func(request *http.Request) (*url.URL, error) { return choose(request.URL) }
}

func (b base) identify(stack *middleware.Stack) error {
	setUserAgent := func(
		ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler,
	) (middleware.FinalizeOutput, middleware.Metadata, error) {
		if request, ok := in.Request.(*smithyhttp.Request); ok {
			request.Header.Set("User-Agent", b.agent.Header(request.Header.Get("User-Agent")))
		}
		return next.HandleFinalize(ctx, in)
	}
	return stack.Finalize.Add(middleware.FinalizeMiddlewareFunc("TfoutUserAgent", setUserAgent), middleware.Before)
}
