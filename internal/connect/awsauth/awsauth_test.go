package awsauth

import (
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"testing"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/settings"
	"github.com/tfout/tfout/internal/testkit"
)

func TestMain(m *testing.M) { testkit.RunIsolated(m) }

const arn = "arn:aws:iam::123456789012:role/"

func configOf(values testkit.Object, env environ.Env) backends.Config {
	return testkit.Must(settings.Resolve(Settings(), settings.Given{Values: values, Env: env}))
}

func withKeys(values testkit.Object) testkit.Object {
	return testkit.With(testkit.Object{"access_key": "from-settings", "secret_key": testkit.Canary}, values)
}

func setEnvironmentKeys(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "from-environment")
	t.Setenv("AWS_SECRET_ACCESS_KEY", testkit.Canary)
}

func signsInAs(t *testing.T, config backends.Config, accessKey, credential string) {
	t.Helper()
	session, err := Load(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}

	testkit.Equal(t, testkit.Must(session.Config.Credentials.Retrieve(t.Context())).AccessKeyID, accessKey)
	testkit.Equal(t, session.Credential, credential)
}

func refusing(status int, code string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprintf(w, "<ErrorResponse><Error><Code>%s</Code><Message>%s</Message></Error></ErrorResponse>", code,
			testkit.Canary)
	}
}

func TestCredentialsComeInTerraformsOrder(t *testing.T) {
	file := testkit.Write(t.TempDir()+"/credentials", "[lab]\naws_access_key_id=from-profile\naws_secret_access_key=s\n")
	env := environ.Env{"AWS_SHARED_CREDENTIALS_FILE": file, "AWS_PROFILE": "lab"}
	t.Setenv("AWS_PROFILE", "lab")
	signsInAs(t, configOf(nil, env), "from-profile", `profile "lab"`)

	setEnvironmentKeys(t)
	signsInAs(t, configOf(nil, env), "from-environment", "access key from the environment")

	profile := testkit.Object{"profile": "lab"}
	signsInAs(t, configOf(profile, env), "from-profile", `profile "lab"`)
	signsInAs(t, configOf(withKeys(profile), env), "from-settings", "access key from the settings")
}

func TestRolesAreAssumedInTurn(t *testing.T) {
	sts := testkit.NewAWSIdentity(t)
	config := configOf(testkit.Object{
		"sts_endpoint": sts.URL,
		"assume_role_with_web_identity": testkit.Object{
			"role_arn": arn + "web", "web_identity_token_file": testkit.Write(t.TempDir()+"/token", "from-file\n"),
		},
		"iam_role": testkit.Object{"role_arn": arn + "unit"},
		"assume_role": testkit.Object{
			"role_arn": arn + "backend", "session_name": "ci", "policy_arns": []string{"p"}, "tags": testkit.Object{"k": "v"},
		},
	}, environ.Env{"AWS_WEB_IDENTITY_TOKEN": "from-variable", "TF_APPEND_USER_AGENT": "acme"})

	signsInAs(t, config, testkit.AWSAccessKey,
		"web identity for "+arn+"web, then role "+arn+"unit, then role "+arn+"backend")

	requests := sts.Seen("")
	if len(requests) != 3 {
		t.Fatalf("got %d requests", len(requests))
	}
	testkit.Equal(t, requests[0].PostForm.Get("WebIdentityToken"), "from-file")
	testkit.Equal(t, requests[1].PostForm.Get("RoleArn"), arn+"unit")
	testkit.Has(t, requests[2].PostForm.Encode(), "RoleSessionName=ci", "PolicyArns.member.1.arn=p", "Tags.member.1.Key=k")
	testkit.Has(t, requests[2].UserAgent(), "tfout/", " acme")
}

func TestAProfilesRoleUsesTheConfiguredEndpoint(t *testing.T) {
	sts, dir := testkit.NewAWSIdentity(t), t.TempDir()
	profiles := testkit.Write(dir+"/config", fmt.Sprintf(`
[profile keys]
aws_access_key_id=a
aws_secret_access_key=s
[profile role]
source_profile=keys
role_arn=%sreader
[profile web]
role_arn=%[1]sweb
web_identity_token_file=%s`, arn, testkit.Write(dir+"/token", "from-file")))

	for profile, action := range map[string]string{"role": "AssumeRole", "web": "AssumeRoleWithWebIdentity"} {
		config := configOf(testkit.Object{"profile": profile, "sts_endpoint": sts.URL, "use_fips_endpoint": true},
			environ.Env{"AWS_CONFIG_FILE": profiles})

		testkit.Must(Load(t.Context(), config))
		testkit.Equal(t, sts.Last("").PostForm.Get("Action"), action)
	}
}

func TestARunSignsInOnceForEachIdentity(t *testing.T) {
	sts, run := testkit.NewAWSIdentity(t), connect.WithRun(t.Context(), time.Minute)
	load := func(role, region string) Session {
		values := testkit.Object{"sts_endpoint": sts.URL, "role_arn": arn + role, "region": region}
		return testkit.Must(Load(run, configOf(withKeys(values), nil)))
	}

	load("reader", "eu-west-1")
	testkit.Equal(t, load("reader", "us-east-2").Config.Region, "us-east-2")
	testkit.Equal(t, len(sts.Seen("")), 1)

	load("other", "eu-west-1")
	load("reader", "cn-north-1")
	testkit.Equal(t, len(sts.Seen("")), 3)
}

func TestMistakesInTheSettings(t *testing.T) {
	role := testkit.Object{"role_arn": arn + "a"}
	for message, values := range map[string]testkit.Object{
		"go together":                     {"secret_key": testkit.Canary},
		"needs web_identity_token":        {"assume_role_with_web_identity": role},
		"role_arn and assume_role":        {"role_arn": arn + "b", "assume_role": role},
		"invalid duration":                {"assume_role": testkit.With(role, testkit.Object{"duration": "long"})},
		"sts_endpoint and endpoints.sts":  {"sts_endpoint": "a", "endpoints": testkit.Object{"sts": "b"}},
		"sts endpoint is not a valid URL": {"sts_endpoint": "https://" + testkit.Canary + " x"},
		"IPv4 or IPv6":                    {"ec2_metadata_service_endpoint_mode": "IPv5"},
	} {
		t.Run(message, func(t *testing.T) {
			_, err := Load(t.Context(), configOf(values, nil))
			testkit.Fails(t, err, fault.ErrUsage, message)
		})
	}
}

func TestWithoutCredentials(t *testing.T) {
	t.Run("the error lists what was tried", func(t *testing.T) {
		_, err := Load(t.Context(), configOf(testkit.Object{"skip_metadata_api_check": true}, nil))
		testkit.Fails(t, err, backends.ErrDenied, `profile "default"`, "the instance role (turned off)", "aws sso login")
	})
	t.Run("a profile does not exist", func(t *testing.T) {
		_, err := Load(t.Context(), configOf(testkit.Object{"profile": "absent"}, nil))
		testkit.Fails(t, err, backends.ErrDenied, `profile "absent" does not exist`)
	})
	t.Run("what a process printed is not quoted", func(t *testing.T) {
		if _, err := exec.LookPath("sh"); err != nil {
			t.Skip("needs sh")
		}
		profiles := testkit.Write(t.TempDir()+"/config", "[profile p]\ncredential_process=echo "+testkit.Canary)

		_, err := Load(t.Context(), configOf(testkit.Object{"profile": "p"}, environ.Env{"AWS_CONFIG_FILE": profiles}))
		testkit.Fails(t, err, backends.ErrDenied, "(credential process): the process failed")
	})
}

func TestARefusedRoleIsNeverAMissingState(t *testing.T) {
	for code, c := range map[string]struct {
		status int
		kind   error
	}{
		"AccessDenied": {http.StatusForbidden, backends.ErrDenied},
		"ExpiredToken": {http.StatusBadRequest, backends.ErrDenied},
		"NoSuchEntity": {http.StatusNotFound, backends.ErrDenied},
		"Throttling":   {http.StatusBadRequest, backends.ErrTemporary},
	} {
		t.Run(code, func(t *testing.T) {
			sts := testkit.Serve(t, "http", refusing(c.status, code))
			_, err := Load(t.Context(), configOf(withKeys(testkit.Object{"sts_endpoint": sts.URL, "role_arn": arn + "a"}), nil))

			testkit.Fails(t, err, c.kind, "assuming "+arn+"a", code)
			testkit.Equal(t, errors.Is(err, backends.ErrNotFound), false)
			testkit.Equal(t, len(sts.Seen("")), 1)
		})
	}
}

func TestAccountID(t *testing.T) {
	setEnvironmentKeys(t)
	sts := testkit.Serve(t, "http", testkit.Text("<GetCallerIdentityResponse><GetCallerIdentityResult>"+
		"<Account>42</Account></GetCallerIdentityResult></GetCallerIdentityResponse>"))
	env := environ.Env{"AWS_ENDPOINT_URL_STS": sts.URL}

	t.Run("is the environment's", func(t *testing.T) {
		testkit.Equal(t, testkit.Must(AccountID(t.Context(), env)), "42")
		testkit.Has(t, sts.Last("").Header.Get("Authorization"), "Credential=from-environment/")
	})
	t.Run("is refused", func(t *testing.T) {
		closed := testkit.Serve(t, "http", refusing(http.StatusForbidden, "InvalidClientTokenId"))
		_, err := AccountID(t.Context(), environ.Env{"AWS_ENDPOINT_URL_STS": closed.URL})
		testkit.Fails(t, err, backends.ErrDenied, "asking for the account ID", "InvalidClientTokenId")
	})
	t.Run("guards a read", func(t *testing.T) {
		testkit.Must(Load(t.Context(), configOf(testkit.Object{"allowed_account_ids": []string{"1", "42"}}, env)))

		_, err := Load(t.Context(), configOf(testkit.Object{"allowed_account_ids": "1"}, env))
		testkit.Fails(t, err, backends.ErrDenied, "42, which is not in allowed_account_ids")

		_, err = Load(t.Context(), configOf(testkit.Object{"forbidden_account_ids": "42"}, env))
		testkit.Fails(t, err, backends.ErrDenied, "42, which is in forbidden_account_ids")
	})
}
