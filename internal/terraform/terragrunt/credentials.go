package terragrunt

import (
	"maps"
	"slices"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

// A credential says who reads a state, and not which state. So one that cannot be computed does not hide the location.

var credentialSettings = []string{
	"access_key", "secret_key", "token", "profile", "role_arn", "external_id", "session_name", "assume_role",
	"assume_role_with_web_identity", "shared_credentials_file", "shared_credentials_files", "sse_customer_key",
	"credentials", "access_token", "impersonate_service_account", "encryption_key",
	"sas_token", "client_id", "client_secret", "client_certificate", "client_certificate_password", "oidc_token",
	"tenant_id", "subscription_id", "customer_provided_key",
	"username", "password", "http_auth", "client_key", "client_certificate_pem", "client_private_key_pem",
}

func isCredentialVariable(name string) bool {
	words := []string{
		"_KEY", "SECRET", "TOKEN", "USER", "PASSWORD", "CREDENTIALS", "PROFILE", "_ROLE", "HTTP_AUTH", "CERTIFICATE",
		"CLIENT_ID", "TENANT_ID", "SUBSCRIPTION_ID",
	}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}

func cannotComputeCredential(name string, cause error) error {
	if fault.AdviceOf(cause) == nil {
		cause = fault.HintWith(cause, "pass it with %s, or run `terragrunt init` there", fault.BackendSetting(name, "VALUE"))
	}
	return cannotCompute(name, cause, "")
}

// checkCredentials fails if one is missing. To read with whatever else is at hand would be to read as someone else.
func (u *unit) checkCredentials() error {
	if len(u.missingCredentials) == 0 || u.run.LocatesOnly {
		return nil
	}
	return u.missingCredentials[slices.Min(slices.Collect(maps.Keys(u.missingCredentials)))]
}

// hasOwnAWSIdentity is true if a backend's settings beat the keys in the environment.
func hasOwnAWSIdentity(settings map[string]any) bool {
	return slices.ContainsFunc([]string{"access_key", "profile", "assume_role_with_web_identity", "iam_role"},
		func(name string) bool { return !workdir.SameValue(settings[name], nil) && settings[name] != "" })
}

// addAWSVariables turns the keys or the profile in a unit's env_vars into settings, since the AWS SDK looks only at the
// process's own environment.
func (u *unit) addAWSVariables(source *backends.Source) {
	if source.Backend != "s3" || hasOwnAWSIdentity(source.Settings) {
		return
	}
	isUnits := func(name string) bool { return source.Env[name] != u.query.Env[name] }

	switch {
	case isUnits("AWS_ACCESS_KEY_ID"):
		source.Settings["access_key"] = source.Env["AWS_ACCESS_KEY_ID"]
		source.Settings["secret_key"] = source.Env["AWS_SECRET_ACCESS_KEY"]
		source.Settings["token"] = source.Env["AWS_SESSION_TOKEN"]
	case isUnits("AWS_PROFILE") && source.Env["AWS_ACCESS_KEY_ID"] == "" && !u.mayAssumeRole():
		source.Settings["profile"] = source.Env["AWS_PROFILE"]
	}
}

// addBoundVariables turns a server's address and password in env_vars into settings. As variables they would pass for
// the user's own, and so decide which server the user's password is meant for.
func (u *unit) addBoundVariables(source *backends.Source) {
	driver, _ := u.query.Drivers.Find(source.Backend)
	for _, setting := range driver.Settings {
		isBound := slices.ContainsFunc(driver.Bound, func(bound backends.BoundCredential) bool {
			return setting.Name == bound.Setting || setting.Name == bound.Address
		})

		for _, variable := range setting.Env {
			if !isBound || source.Env[variable] == u.query.Env[variable] {
				continue
			}
			if source.Settings[setting.Name] == nil {
				source.Settings[setting.Name] = source.Env[variable]
			}
			source.Env[variable] = u.query.Env[variable]
		}
	}
}

// markSecretVariables keeps a secret in env_vars out of messages, by way of the setting that it stands in for.
func (u *unit) markSecretVariables(source *backends.Source) {
	driver, _ := u.query.Drivers.Find(source.Backend)
	for _, variable := range u.secretVariables {
		if variable == "AWS_PROFILE" {
			source.Secret = append(source.Secret, "profile")
		}
		for _, setting := range driver.Settings {
			if slices.Contains(setting.Env, variable) {
				source.Secret = append(source.Secret, setting.Name)
			}
		}
	}
}
