package s3

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
)

func TestMain(m *testing.M) { testkit.RunIsolated(m) }

const arn = "arn:aws:iam::123456789012:role/reader"

// newBucket serves one object, to the mock's access key, from eu-west-3 only.
func newBucket(t *testing.T) *testkit.Server {
	refuse := func(w http.ResponseWriter, status int, code string) {
		w.WriteHeader(status)
		fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s</Message></Error>", code, testkit.Canary)
	}

	return testkit.Serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
		signature := r.Header.Get("Authorization")
		switch {
		case !strings.Contains(signature, "/eu-west-3/"):
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-3")
			refuse(w, http.StatusMovedPermanently, "PermanentRedirect")
		case !strings.Contains(signature, testkit.AWSAccessKey+"/"):
			refuse(w, http.StatusForbidden, "InvalidAccessKeyId")
		case r.URL.Query().Has("list-type"):
			fmt.Fprint(w, "<ListBucketResult><IsTruncated>false</IsTruncated><Contents><Key>env:/blue/app</Key></Contents>"+
				"<Contents><Key>env:/other/db</Key></Contents></ListBucketResult>")
		case r.URL.Path == "/b/app" || r.URL.Path == "/b/env:/blue/app":
			fmt.Fprint(w, "at "+r.URL.Path)
		case r.URL.Path == "/b/busy":
			refuse(w, http.StatusServiceUnavailable, "SlowDown")
		default:
			refuse(w, http.StatusNotFound, "NoSuchKey")
		}
	})
}

func source(bucket *testkit.Server, settings testkit.Object) backends.Source {
	located := testkit.Object{"bucket": "b", "key": "app", "endpoint": bucket.URL, "use_path_style": true}
	return backends.Source{Settings: testkit.With(located, settings)}
}

func keys() testkit.Object {
	return testkit.Object{"access_key": testkit.AWSAccessKey, "secret_key": testkit.Canary}
}

func TestOpen(t *testing.T) {
	bucket := newBucket(t)

	t.Run("follows the bucket to its region", func(t *testing.T) {
		testkit.Reads(t, Driver(), source(bucket, keys()), "at /b/app", "access key from the settings")
	})
	t.Run("a workspace is below env:", func(t *testing.T) {
		blue := source(bucket, keys())
		blue.Workspace = "blue"
		testkit.Reads(t, Driver(), blue, "at /b/env:/blue/app", "")
	})
	t.Run("a missing workspace lists this key's", func(t *testing.T) {
		green := source(bucket, keys())
		green.Workspace = "green"
		testkit.Refuses(t, Driver(), green, backends.ErrNotFound, "workspaces that exist: blue")
	})
	t.Run("a customer key is sent", func(t *testing.T) {
		key := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("k", 32)))
		settings := testkit.With(keys(), testkit.Object{"sse_customer_key": key, "encrypt": true})

		testkit.Reads(t, Driver(), source(bucket, settings), "at /b/app", "")
		testkit.Equal(t, bucket.Last("").Header.Get("X-Amz-Server-Side-Encryption-Customer-Key"), key)
	})
}

func TestRefusals(t *testing.T) {
	bucket := newBucket(t)
	for _, c := range []struct {
		name     string
		settings testkit.Object
		kind     error
		message  string
	}{
		{"no such key", testkit.Object{"key": "absent"}, backends.ErrNotFound, "NoSuchKey"},
		{"a busy store", testkit.Object{"key": "busy"}, backends.ErrTemporary, "SlowDown"},
		{"a wrong key", testkit.Object{"access_key": "wrong"}, backends.ErrDenied, "InvalidAccessKeyId"},
		{"half a key", testkit.Object{"secret_key": nil}, fault.ErrUsage, "go together"},
		{"no key", testkit.Object{"access_key": nil, "secret_key": nil}, backends.ErrDenied, "no AWS credentials"},
		{
			"no such profile", testkit.Object{"access_key": nil, "secret_key": nil, "profile": "absent"},
			backends.ErrDenied, `profile "absent" does not exist`,
		},
		{"two endpoints", testkit.Object{"endpoints": testkit.Object{"s3": "other"}}, fault.ErrUsage, "both set"},
		{"a short customer key", testkit.Object{"sse_customer_key": "c2hvcnQ=", "encrypt": true}, fault.ErrUsage, "32 bytes"},
	} {
		t.Run(c.name, func(t *testing.T) {
			testkit.Refuses(t, Driver(), source(bucket, testkit.With(keys(), c.settings)), c.kind, c.message)
		})
	}
}

func TestCredentials(t *testing.T) {
	bucket, identity, dir := newBucket(t), testkit.NewAWSIdentity(t), t.TempDir()
	profiles := []string{testkit.Write(dir+"/credentials",
		"[good]\naws_access_key_id="+testkit.AWSAccessKey+"\naws_secret_access_key=s\n"+
			"[weak]\naws_access_key_id=weak\naws_secret_access_key=s\n")}
	configs := []string{testkit.Write(dir+"/config", "[profile role]\nsource_profile=weak\nrole_arn="+arn)}

	for _, c := range []struct {
		name             string
		settings         testkit.Object
		credential, sent string
	}{
		{"a profile", testkit.Object{"profile": "good"}, `profile "good"`, ""},
		{"a role in a profile", testkit.Object{"profile": "role"}, `profile "role" (role)`, "Action=AssumeRole&"},
		{
			"a role in the settings",
			testkit.Object{"profile": "weak", "assume_role": testkit.Object{
				"role_arn": arn, "duration": "1h", "external_id": "ext", "policy_arns": []string{"p"},
				"tags": testkit.Object{"k": "v"},
			}},
			"then role " + arn, "DurationSeconds=3600&ExternalId=ext&PolicyArns.member.1.arn=p",
		},
		{
			"a role in the old settings",
			testkit.Object{"profile": "weak", "role_arn": arn, "assume_role_duration_seconds": 1000},
			"then role " + arn, "DurationSeconds=1000",
		},
		{
			"a web identity",
			testkit.Object{"assume_role_with_web_identity": testkit.Object{
				"role_arn": arn, "web_identity_token_file": testkit.Write(dir+"/token", "from-file"),
			}},
			"web identity for", "WebIdentityToken=from-file",
		},
		{
			"an instance role",
			testkit.Object{"skip_metadata_api_check": false, "ec2_metadata_service_endpoint": identity.URL},
			"instance role", "",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			settings := testkit.With(c.settings, testkit.Object{
				"shared_credentials_files": profiles, "shared_config_files": configs, "sts_endpoint": identity.URL,
			})

			testkit.Reads(t, Driver(), source(bucket, settings), "at /b/app", c.credential)
			testkit.Has(t, identity.Last("").PostForm.Encode(), c.sent)
		})
	}
}

func TestAccountGuards(t *testing.T) {
	bucket := newBucket(t)
	sts := testkit.Serve(t, "http", testkit.Text("<GetCallerIdentityResponse><GetCallerIdentityResult>"+
		"<Account>42</Account></GetCallerIdentityResult></GetCallerIdentityResponse>"))
	guarded := func(setting, account string) backends.Source {
		return source(bucket, testkit.With(keys(), testkit.Object{"sts_endpoint": sts.URL, setting: []string{account}}))
	}

	t.Run("allowed", func(t *testing.T) {
		testkit.Reads(t, Driver(), guarded("allowed_account_ids", "42"), "at /b/app", "")
	})
	t.Run("not allowed", func(t *testing.T) {
		testkit.Refuses(t, Driver(), guarded("allowed_account_ids", "1"), backends.ErrDenied, "42, which is not in")
	})
	t.Run("forbidden", func(t *testing.T) {
		testkit.Refuses(t, Driver(), guarded("forbidden_account_ids", "42"), backends.ErrDenied, "forbidden_account_ids")
	})
}
