package awsauth

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/aws-sdk-go-v2/service/sts/types"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

// instanceRoleTime is the wait for a metadata service that, off EC2, never answers.
const instanceRoleTime = 2 * time.Second

// identity is what Terraform applies on top of the SDK's credential chain.
type identity struct {
	web, first, role       roleSession
	webToken, webTokenFile string
	allowed, forbidden     []string
}

type roleSession struct {
	arn, name, externalID, sourceIdentity, policy string
	duration                                      time.Duration
	policyARNs, transitiveTags                    []string
	tags                                          map[string]string
}

func newIdentity(settings backends.Config) (identity, error) {
	web := settings.Object("assume_role_with_web_identity")
	who := identity{
		webToken: web.Text("web_identity_token"), webTokenFile: expandPath(web, web.Text("web_identity_token_file")),
		allowed: settings.List("allowed_account_ids"), forbidden: settings.List("forbidden_account_ids"),
	}
	if web.Given("web_identity_token_file") && !web.Given("web_identity_token") {
		who.webToken = ""
	}

	var webErr, firstErr, roleErr error
	who.first, firstErr = newRoleSession(settings.Object("iam_role"))
	who.web, webErr = newRoleSession(web)
	who.role, roleErr = newRoleSession(settings.Object("assume_role"))
	if who.web.arn != "" && who.webToken == "" && who.webTokenFile == "" {
		return who, errors.New("assume_role_with_web_identity needs web_identity_token or web_identity_token_file")
	}

	flat := []string{"role_arn", "session_name", "external_id", "assume_role_duration_seconds", "assume_role_policy",
		"assume_role_policy_arns", "assume_role_tags", "assume_role_transitive_tag_keys"}
	switch at := slices.IndexFunc(flat, settings.Has); {
	case at < 0:
	case settings.Has("assume_role"):
		return who, fmt.Errorf("%s and assume_role are both set; keep the second", flat[at])
	case at > 0:
		// Without role_arn the others mean nothing, and OpenTofu ignores them.
	default:
		who.role = roleSession{
			arn: settings.Text("role_arn"), name: settings.Text("session_name"), externalID: settings.Text("external_id"),
			policy: settings.Text("assume_role_policy"), policyARNs: settings.List("assume_role_policy_arns"),
			tags: settings.Map("assume_role_tags"), transitiveTags: settings.List("assume_role_transitive_tag_keys"),
		}
		who.role.duration, roleErr = time.ParseDuration(cmp.Or(settings.Text("assume_role_duration_seconds"), "0") + "s")
	}
	return who, cmp.Or(webErr, firstErr, roleErr)
}

func newRoleSession(fields backends.Config) (roleSession, error) {
	duration, err := time.ParseDuration(cmp.Or(fields.Text("duration"), "0"))
	return roleSession{
		arn: fields.Text("role_arn"), name: fields.Text("session_name"), externalID: fields.Text("external_id"),
		sourceIdentity: fields.Text("source_identity"), policy: fields.Text("policy"), duration: duration,
		policyARNs: fields.List("policy_arns"), transitiveTags: fields.List("transitive_tag_keys"), tags: fields.Map("tags"),
	}, err
}

func (who identity) signIn(ctx context.Context, config aws.Config, b base) (Session, error) {
	kind := describeChain(config.Credentials, b)
	if who.web.arn != "" && b.accessKey == "" {
		kind, config.Credentials = "web identity for "+who.web.arn, aws.NewCredentialsCache(who.webProvider(config))
	}

	if err := retrieve(ctx, config.Credentials, kind, b); err != nil {
		return Session{}, err
	}
	for _, role := range []roleSession{who.first, who.role} {
		if role.arn == "" {
			continue
		}
		config.Credentials = aws.NewCredentialsCache(role.provider(config))
		if err := retrieve(ctx, config.Credentials, "assuming "+role.arn, b); err != nil {
			return Session{}, err
		}
		kind += ", then role " + role.arn
	}
	return Session{Config: config, Credential: kind}, who.checkAccount(ctx, config)
}

func retrieve(ctx context.Context, provider aws.CredentialsProvider, kind string, b base) error {
	if !aws.IsCredentialsProvider(provider, &ec2rolecreds.Provider{}) {
		_, err := provider.Retrieve(ctx)
		switch {
		case err == nil:
			return nil
		case slices.ContainsFunc(sourcesOf(provider), isSSO):
			return fault.Hint(credentialError(kind, err), "run `aws sso login`")
		}
		return credentialError(kind, err)
	}

	instanceRole := "no answer"
	if b.imdsState == imds.ClientDisabled {
		instanceRole = "turned off"
	} else {
		ctx, cancel := context.WithTimeout(ctx, instanceRoleTime)
		defer cancel()
		_, err := provider.Retrieve(ctx)
		if err == nil {
			return nil
		}

		if response := Response(err); response != nil {
			refusal := connect.NewStatusError(response.Response, "")
			if errors.Is(refusal, backends.ErrTemporary) {
				return fmt.Errorf("%s: %w", kind, refusal)
			}
			instanceRole = fmt.Sprint("HTTP ", response.StatusCode)
		}
	}

	return fault.HintWith(
		fault.New(backends.ErrDenied, "no AWS credentials: tried the access_key setting, AWS_ACCESS_KEY_ID, "+
			"web identity, profile %q, container credentials and the instance role (%s)", b.profileName(), instanceRole),
		"run `aws sso login` or `aws configure`, set AWS_PROFILE, or pass %s", fault.BackendSetting("profile", "NAME"))
}

func sourcesOf(provider aws.CredentialsProvider) []aws.CredentialSource {
	if described, ok := provider.(aws.CredentialProviderSource); ok {
		return described.ProviderSources()
	}
	return nil
}

func isSSO(source aws.CredentialSource) bool {
	return source == aws.CredentialSourceProfileSSO || source == aws.CredentialSourceProfileSSOLegacy
}

func (b base) profileName() string { return cmp.Or(b.profile, b.ambientProfile, "default") }

func describeChain(provider aws.CredentialsProvider, b base) string {
	if b.accessKey != "" {
		return "access key from the settings"
	}

	profile := fmt.Sprintf("profile %q", b.profileName())
	for _, source := range sourcesOf(provider) {
		switch source {
		case aws.CredentialSourceEnvVars:
			return "access key from the environment"
		case aws.CredentialSourceEnvVarsSTSWebIDToken:
			return "web identity from the environment"
		case aws.CredentialSourceProfileSSO, aws.CredentialSourceProfileSSOLegacy:
			return profile + " (SSO)"
		case aws.CredentialSourceProfileProcess:
			return profile + " (credential process)"
		case aws.CredentialSourceProfileSourceProfile, aws.CredentialSourceProfileNamedProvider:
			return profile + " (role)"
		case aws.CredentialSourceHTTP:
			return "container credentials"
		case aws.CredentialSourceIMDS:
			return "instance role"
		}
	}
	return profile
}

// GetIdentityToken makes identity the SDK's stscreds.IdentityTokenRetriever.
func (who identity) GetIdentityToken() ([]byte, error) {
	if who.webToken != "" {
		return []byte(who.webToken), nil
	}
	token, err := fileio.ReadText(who.webTokenFile)
	return bytes.TrimSpace(token), err
}

func (who identity) webProvider(config aws.Config) aws.CredentialsProvider {
	return stscreds.NewWebIdentityRoleProvider(sts.NewFromConfig(config), who.web.arn, who,
		func(o *stscreds.WebIdentityRoleOptions) {
			o.RoleSessionName, o.Duration = cmp.Or(who.web.name, "tfout"), who.web.duration
			o.Policy, o.PolicyARNs = optional(who.web.policy), who.web.managedPolicies()
		})
}

func (r roleSession) provider(config aws.Config) aws.CredentialsProvider {
	return stscreds.NewAssumeRoleProvider(sts.NewFromConfig(config), r.arn, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName, o.Duration = cmp.Or(r.name, "tfout"), r.duration
		o.Policy, o.PolicyARNs = optional(r.policy), r.managedPolicies()
		o.ExternalID, o.SourceIdentity, o.TransitiveTagKeys = optional(r.externalID), optional(r.sourceIdentity),
			r.transitiveTags
		for _, key := range slices.Sorted(maps.Keys(r.tags)) {
			o.Tags = append(o.Tags, types.Tag{Key: aws.String(key), Value: aws.String(r.tags[key])})
		}
	})
}

func (r roleSession) managedPolicies() (policies []types.PolicyDescriptorType) {
	for _, arn := range r.policyARNs {
		policies = append(policies, types.PolicyDescriptorType{Arn: aws.String(arn)})
	}
	return policies
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func (who identity) checkAccount(ctx context.Context, config aws.Config) error {
	if len(who.allowed) == 0 && len(who.forbidden) == 0 {
		return nil
	}

	account, err := accountOf(ctx, config)
	switch {
	case err != nil:
		return err
	case slices.Contains(who.forbidden, account):
		return fault.New(backends.ErrDenied, "the credentials are for AWS account %s, which is in forbidden_account_ids",
			account)
	case len(who.allowed) > 0 && !slices.Contains(who.allowed, account):
		return fault.New(backends.ErrDenied, "the credentials are for AWS account %s, which is not in allowed_account_ids",
			account)
	}
	return nil
}
