package awsauth

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sso"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/tfout/tfout/backends"
)

// Endpoint returns the endpoint of a service from `endpoints`, its old setting or its variables.
func Endpoint(settings backends.Config, service, oldSetting string, variables ...string) (string, error) {
	endpoints := settings.Object("endpoints")
	endpoint := settings.Text(oldSetting)
	if endpoints.Given(service) && endpoint != "" {
		return "", fmt.Errorf("%s and endpoints.%s are both set; keep the second", oldSetting, service)
	}

	endpoint = cmp.Or(endpoint, endpoints.Text(service))
	// The variables count even when there is no `endpoints` object to carry them.
	for _, variable := range variables {
		endpoint = cmp.Or(endpoint, settings.Getenv(variable))
	}

	if endpoint == "" {
		return "", nil
	}
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}

	if parsed, err := url.Parse(endpoint); err != nil || parsed.Host == "" {
		return "", fmt.Errorf("the %s endpoint is not a valid URL", service)
	}
	return endpoint, nil
}

// PointAt gives a client's options a custom endpoint, if there is one. As in Terraform, that beats FIPS and
// dual-stack, which the SDK would refuse beside it.
func PointAt(endpoint string, base **string, fips *aws.FIPSEndpointState, dualStack *aws.DualStackEndpointState) {
	*base = cmp.Or(optional(endpoint), *base)
	if *base != nil {
		*fips, *dualStack = aws.FIPSEndpointStateDisabled, aws.DualStackEndpointStateDisabled
	}
}

// endpointOptions points every STS and SSO client at the configured endpoints. Those that the SDK builds for a profile
// are made before it applies service options, so they are wrapped.
func (b base) endpointOptions() []func(*config.LoadOptions) error {
	return []func(*config.LoadOptions) error{
		config.WithServiceOptions(func(_ string, options any) {
			if options, isSTS := options.(*sts.Options); isSTS {
				b.pointSTS(options)
			}
		}),
		config.WithAssumeRoleCredentialOptions(func(o *stscreds.AssumeRoleOptions) {
			o.Client = pointedClient{base: b, role: o.Client}
		}),
		config.WithWebIdentityRoleCredentialOptions(func(o *stscreds.WebIdentityRoleOptions) {
			// The SDK first calls this without a client, to learn whether it must make one.
			if o.Client != nil {
				o.Client = pointedClient{base: b, web: o.Client}
			}
		}),
		config.WithSSOProviderOptions(func(o *ssocreds.Options) { o.Client = pointedClient{base: b, portal: o.Client} }),
	}
}

func (b base) pointSTS(options *sts.Options) {
	options.Region = cmp.Or(b.stsRegion, options.Region)
	PointAt(b.stsEndpoint, &options.BaseEndpoint,
		&options.EndpointOptions.UseFIPSEndpoint, &options.EndpointOptions.UseDualStackEndpoint)
}

// pointedClient wraps one of the three clients.
type pointedClient struct {
	base
	role   stscreds.AssumeRoleAPIClient
	web    stscreds.AssumeRoleWithWebIdentityAPIClient
	portal ssocreds.GetRoleCredentialsAPIClient
}

func (c pointedClient) AssumeRole(
	ctx context.Context, input *sts.AssumeRoleInput, options ...func(*sts.Options),
) (*sts.AssumeRoleOutput, error) {
	return c.role.AssumeRole(ctx, input, append(options, c.pointSTS)...)
}

func (c pointedClient) AssumeRoleWithWebIdentity(
	ctx context.Context, input *sts.AssumeRoleWithWebIdentityInput, options ...func(*sts.Options),
) (*sts.AssumeRoleWithWebIdentityOutput, error) {
	return c.web.AssumeRoleWithWebIdentity(ctx, input, append(options, c.pointSTS)...)
}

func (c pointedClient) GetRoleCredentials(
	ctx context.Context, input *sso.GetRoleCredentialsInput, options ...func(*sso.Options),
) (*sso.GetRoleCredentialsOutput, error) {
	return c.portal.GetRoleCredentials(ctx, input, append(options, func(o *sso.Options) {
		PointAt(c.ssoEndpoint, &o.BaseEndpoint, &o.EndpointOptions.UseFIPSEndpoint, &o.EndpointOptions.UseDualStackEndpoint)
	})...)
}
