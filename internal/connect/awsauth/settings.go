// Package awsauth turns Terraform's AWS settings into an SDK configuration, for the s3 backend and the aws_kms key
// provider alike.
package awsauth

import (
	"slices"

	"github.com/tfout/tfout/backends"
)

// Settings declares what Load reads. The caller's own service endpoints join those of STS and SSO.
func Settings(endpoints ...backends.Setting) []backends.Setting {
	session := []backends.Setting{
		{Name: "duration", Help: "A duration such as `1h`."},
		{Name: "policy", Help: "A session policy, as JSON."},
		{Name: "policy_arns", Type: backends.List, Help: "Managed session policies."},
	}

	endpoints = append(endpoints,
		backends.Setting{Name: "sts", Env: []string{"AWS_ENDPOINT_URL_STS", "AWS_STS_ENDPOINT"}, Help: "The STS endpoint."},
		backends.Setting{Name: "sso", Env: []string{"AWS_ENDPOINT_URL_SSO"}, Help: "The SSO endpoint."})
	return slices.Concat([]backends.Setting{
		{
			Name: "region", Env: []string{"AWS_REGION", "AWS_DEFAULT_REGION"},
			Help: "Default: the profile's, then the bucket's own.",
		},
		{Name: "access_key", Secret: true, Help: "With `secret_key`; beats every other credential."},
		{Name: "secret_key", Secret: true, Help: "Goes with `access_key`."},
		{Name: "token", Secret: true, Help: "The session token of temporary keys."},
		{Name: "profile", Help: "Beats `AWS_ACCESS_KEY_ID`, which beats `AWS_PROFILE`. SSO and process profiles work."},
		{
			Name: "shared_credentials_files", Type: backends.List, Env: []string{"AWS_SHARED_CREDENTIALS_FILE"},
			Help: "Credentials files.",
		},
		{Name: "shared_credentials_file", Help: "Old spelling; the variable beats it."},
		{
			Name: "shared_config_files", Type: backends.List, Env: []string{"AWS_SHARED_CONFIG_FILE", "AWS_CONFIG_FILE"},
			Help: "Config files.",
		},
		{
			Name: "iam_role", Type: backends.Object,
			Help: "tfout's own: a role to assume before `assume_role`. A Terragrunt unit's `iam_role` sets it.",
			Fields: []backends.Setting{
				{Name: "role_arn", Required: true, Help: "The role."},
				{Name: "session_name", Help: "Default `tfout`."},
				{Name: "duration", Help: "As in `1h`."},
			},
		},
		{Name: "assume_role", Type: backends.Object, Help: "A role to assume with the credential found.",
			Fields: append([]backends.Setting{
				{Name: "role_arn", Required: true, Help: "The role."},
				{Name: "session_name", Help: "Default `tfout`."},
				{Name: "external_id", Secret: true, Help: "The external ID."},
				{Name: "source_identity", Help: "The source identity."},
				{Name: "tags", Type: backends.Map, Help: "Session tags."},
				{Name: "transitive_tag_keys", Type: backends.List, Help: "Tags that pass to later sessions."},
			}, session...)},
		{Name: "assume_role_with_web_identity", Type: backends.Object, Help: "Replaces the credential chain.",
			Fields: append([]backends.Setting{
				{Name: "role_arn", Env: []string{"AWS_ROLE_ARN"}, Required: true, Help: "The role."},
				{Name: "session_name", Env: []string{"AWS_ROLE_SESSION_NAME"}, Help: "Default `tfout`."},
				{Name: "web_identity_token", Env: []string{"AWS_WEB_IDENTITY_TOKEN"}, Secret: true, Help: "The token."},
				{
					Name: "web_identity_token_file", Env: []string{"AWS_WEB_IDENTITY_TOKEN_FILE"},
					Help: "A file that holds the token.",
				},
			}, session...)},
		{Name: "role_arn", Help: "Old spelling of `assume_role.role_arn`."},
		{Name: "session_name", Help: "Old spelling of `assume_role.session_name`."},
		{Name: "external_id", Secret: true, Help: "Old spelling of `assume_role.external_id`."},
		{Name: "assume_role_duration_seconds", Help: "Old spelling of `assume_role.duration`."},
		{Name: "assume_role_policy", Help: "Old spelling of `assume_role.policy`."},
		{Name: "assume_role_policy_arns", Type: backends.List, Help: "Old spelling of `assume_role.policy_arns`."},
		{Name: "assume_role_tags", Type: backends.Map, Help: "Old spelling of `assume_role.tags`."},
		{
			Name: "assume_role_transitive_tag_keys", Type: backends.List,
			Help: "Old spelling of `assume_role.transitive_tag_keys`.",
		},
		{Name: "allowed_account_ids", Type: backends.List, Help: "Refuse any other account; asks STS who the caller is."},
		{Name: "forbidden_account_ids", Type: backends.List, Help: "Refuse these accounts."},
		{
			Name: "endpoints", Type: backends.Object, Help: "Custom endpoints.",
			Fields: append(endpoints, backends.Ignored("iam")...),
		},
		{Name: "sts_endpoint", Help: "Old spelling of `endpoints.sts`."},
		{Name: "sts_region", Help: "The region for STS calls."},
		{Name: "use_fips_endpoint", Type: backends.Bool, Env: []string{"AWS_USE_FIPS_ENDPOINT"}, Help: "Use FIPS endpoints."},
		{
			Name: "use_dualstack_endpoint", Type: backends.Bool, Env: []string{"AWS_USE_DUALSTACK_ENDPOINT"},
			Help: "Use IPv6-capable endpoints.",
		},
		{Name: "custom_ca_bundle", Env: []string{"AWS_CA_BUNDLE"}, Help: "A PEM file of trusted certificates."},
		{Name: "insecure", Type: backends.Bool, Help: "Do not verify TLS certificates."},
		{Name: "http_proxy", Secret: true, Help: "A proxy; also for https when no https proxy is set."},
		{Name: "https_proxy", Secret: true, Help: "A proxy for https."},
		{Name: "no_proxy", Help: "Hosts that skip the proxy."},
		{
			Name: "skip_metadata_api_check", Type: backends.Bool, Env: []string{"AWS_EC2_METADATA_DISABLED"},
			Help: "Never use the instance role.",
		},
		{
			Name: "ec2_metadata_service_endpoint", Env: []string{"AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_METADATA_URL"},
			Help: "The instance metadata service.",
		},
		{
			Name: "ec2_metadata_service_endpoint_mode", Env: []string{"AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE"},
			Help: "`IPv4` or `IPv6`.",
		},
	}, backends.Ignored("iam_endpoint", "max_retries", "retry_mode", "skip_credentials_validation",
		"skip_requesting_account_id",
		"skip_region_validation"))
}
