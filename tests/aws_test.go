//go:build linux

package tests

import (
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tfout/tfout/internal/testkit"
)

func TestAWSCredentials(t *testing.T) {
	t.Parallel()
	s := s3Store(t)
	s.put("state", stateOf(object{"a": "b"}))
	source := "s3://" + s.name + "/state"
	const right, wrong = "AWS_ACCESS_KEY_ID=labuser AWS_SECRET_ACCESS_KEY=labsecret123 ",
		"AWS_ACCESS_KEY_ID=labuser AWS_SECRET_ACCESS_KEY=wrong "
	const arn = "arn:aws:iam::123456789012:role/reader"

	for name, c := range map[string]struct{ env, settings, credential, sent string }{
		"settings beat the profile": {
			wrong, "access_key=labuser secret_key=labsecret123 profile=bad", "access key from the settings", "",
		},
		"the profile setting beats keys": {wrong, "profile=good", `profile "good"`, ""},
		"keys beat AWS_PROFILE":          {right + "AWS_PROFILE=bad", "", "access key from the environment", ""},
		"AWS_PROFILE":                    {"AWS_PROFILE=good", "", `profile "good"`, ""},
		"credentials files": {
			"", `profile=elsewhere shared_credentials_files=["~/other"]`, `profile "elsewhere"`, "",
		},
		"old credentials file": {"", "profile=elsewhere shared_credentials_file=other", `profile "elsewhere"`, ""},
		"process":              {"", "profile=process", "(credential process)", ""},
		"SSO":                  {"", `profile=sso endpoints={sso="MOCK"}`, "(SSO)", "role_name=reader"},
		"role in a profile": {
			"", "profile=role sts_endpoint=MOCK", `profile "role" (role)`, "Action=AssumeRole&",
		},
		"role on MinIO": {
			right, `assume_role={role_arn="` + arn + `"} endpoints={sts="MINIO"}`, "then role " + arn, "",
		},
		"role with every field": {
			wrong + "AWS_STS_ENDPOINT=MOCK",
			`assume_role={role_arn="` + arn + `",duration="1h",external_id="ext",session_name="me",` +
				`source_identity="src",policy="{}",policy_arns=["p"],tags={k="v"},transitive_tag_keys=["k"]}`,
			"then role", "DurationSeconds=3600&ExternalId=ext&Policy=%7B%7D&PolicyArns.member.1.arn=p" +
				"&RoleArn=arn%3Aaws%3Aiam%3A%3A123456789012%3Arole%2Freader" +
				"&RoleSessionName=me&SourceIdentity=src&Tags.member.1.Key=k&Tags.member.1.Value=v&TransitiveTagKeys.member.1=k",
		},
		"old role settings": {
			wrong + "AWS_ENDPOINT_URL_STS=MOCK", "role_arn=" + arn + " assume_role_duration_seconds=1000 external_id=ext",
			"then role", "DurationSeconds=1000&ExternalId=ext",
		},
		"web identity setting": {
			wrong + "AWS_ENDPOINT_URL_STS=MOCK", `assume_role_with_web_identity={role_arn="` + arn +
				`",web_identity_token_file="token"}`, "web identity for", "WebIdentityToken=from-file",
		},
		"web identity": {
			"AWS_WEB_IDENTITY_TOKEN_FILE=token AWS_ROLE_ARN=" + arn, "sts_endpoint=MOCK", "web identity from the environment",
			"WebIdentityToken=from-file",
		},
		"container": {
			"AWS_CONTAINER_CREDENTIALS_FULL_URI=MOCK/container", "", "container credentials", "/container",
		},
		"instance role": {
			"", "skip_metadata_api_check=false ec2_metadata_service_endpoint=MOCK", "instance role",
			"/security-credentials/role",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mock, b := testkit.NewAWSIdentity(t), newBox(t)
			fill := strings.NewReplacer("MOCK", mock.URL, "MINIO", "http://"+s.address).Replace
			b = b.with("HOME="+b.dir, "AWS_ENDPOINT_URL_S3=http://"+s.address).with(strings.Fields(fill(c.env))...)
			keys := "]\naws_access_key_id=labuser\naws_secret_access_key="
			b.write(".aws/credentials", "[good"+keys+minioPassword+"\n[bad"+keys+"wrong\n")
			b.write("other", "[elsewhere"+keys+minioPassword)
			b.write("token", "from-file")
			b.write(".aws/config", "[profile process]\ncredential_process="+
				b.write("process", "#!/bin/sh\necho '"+
					encode(object{"Version": 1, "AccessKeyId": minioUser, "SecretAccessKey": minioPassword})+"'")+
				"\n[profile role]\nsource_profile=bad\nrole_arn="+arn+
				"\n[profile sso]\nsso_session=lab\nsso_account_id=1\nsso_role_name=reader\n[sso-session lab]\n"+
				"sso_region=us-east-1\nsso_start_url=https://sso.example.test\n")

			b.write(fmt.Sprintf(".aws/sso/cache/%x.json", sha1.Sum([]byte("lab"))),
				encode(object{"accessToken": "t", "expiresAt": time.Now().Add(time.Hour).Format(time.RFC3339)}))
			args := []string{"list", "--verbose", "one=" + source, "two=" + source, "three=" + source}
			for setting := range strings.FieldsSeq(fill(c.settings)) {
				args = append(args, "--backend-config", setting)
			}

			b.tfout(args...).ok().has(c.credential)
			exchanges := 0
			for _, request := range mock.Seen("") {
				if c.sent != "" && strings.Contains(request.URL.String()+request.PostForm.Encode(), c.sent) {
					exchanges++
				}
			}

			if c.sent != "" && exchanges != 1 {
				t.Errorf("%d exchanges with %s; the last sent %v", exchanges, c.sent, mock.Last("").PostForm.Encode())
			}
		})
	}
}

func TestAWSRefusals(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	vars := func(b *box, settings ...string) result {
		args := []string{"vars", "s3://bucket/key"}
		for _, setting := range settings {
			args = append(args, "--backend-config", setting)
		}
		return b.tfout(args...)
	}

	vars(b).fails(4, "no AWS credentials", "AWS_ACCESS_KEY_ID", `profile "default"`, "instance role (turned off)")
	vars(b, "skip_metadata_api_check=false", "ec2_metadata_service_endpoint=http://"+testkit.SilentAddress(t)).
		fails(4, "instance role (no answer)").promptly()
	vars(b, "profile=absent").fails(4, `profile "absent" does not exist`)
	vars(b, "access_key=only").fails(2, "go together")
	vars(b, "endpoint=a", `endpoints={s3="b"}`).fails(2, "both set")
	vars(b, "role_arn=a", `assume_role={role_arn="b"}`).fails(2, "both set")
	vars(b, `assume_role={role_arm="b"}`).fails(2, `"assume_role.role_arm"`, `did you mean "role_arn"`)
	vars(b, "bucket=another").fails(2, "different values for bucket")
}

func TestAWSAccountGuards(t *testing.T) {
	t.Parallel()
	s := s3Store(t)
	s.put("state", stateOf(object{"a": "b"}))
	b := newBox(t).withS3(s.address).with("AWS_ENDPOINT_URL_STS=http://" + moto(t))
	get := func(setting string) result {
		return b.tfout("get", "a", "s3://"+s.name+"/state", "--backend-config", setting)
	}
	get(`allowed_account_ids=["1","123456789012"]`).prints("b")
	get(`allowed_account_ids=["1"]`).fails(4, "123456789012, which is not in allowed_account_ids")
	get(`forbidden_account_ids=123456789012`).fails(4, "forbidden_account_ids")
}

func TestS3NeedsOnlyGetObject(t *testing.T) {
	t.Parallel()
	s, mc := s3Store(t), tool(t, "minio/bin/mc")
	s.put("env:/blue/state", stateOf(object{"a": "b"}))
	s.put("env:/green/state", stateOf(object{"a": "c"}))
	b := newBox(t).withS3(s.address).with("MC_HOST_lab=http://" + minioUser + ":" + minioPassword + "@" + s.address)
	b.write("policy.json", encode(object{"Version": "2012-10-17", "Statement": []object{
		{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::" + s.name + "/env:/blue/state"},
	}}))
	b.sh(fmt.Sprintf("%s admin user add lab %s reader-secret; %[1]s admin policy create lab %[2]s policy.json; "+
		"%[1]s admin policy attach lab %[2]s --user %[2]s", mc, s.name)).ok()
	b = b.with("AWS_ACCESS_KEY_ID="+s.name, "AWS_SECRET_ACCESS_KEY=reader-secret")
	b.tfout("get", "a", "s3://"+s.name+"/state", "--workspace", "blue").prints("b")
	b.with("TF_WORKSPACE=green").tfout("get", "a", "s3://"+s.name+"/env:/blue/state").prints("b")
	b.tfout("get", "a", "s3://"+s.name+"/state", "--workspace", "green").fails(4, "AccessDenied", "s3:ListBucket")
}

func TestS3OverTLSWithACustomerKey(t *testing.T) {
	t.Parallel()
	address, bucket := minio(t, true), unique()
	key := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("k", 32)))
	b := newBox(t).withTerraform().with("AWS_ACCESS_KEY_ID="+minioUser, "AWS_SECRET_ACCESS_KEY="+minioPassword,
		"MC_HOST_lab=https://"+minioUser+":"+minioPassword+"@"+address)
	b.run(tool(t, "minio/bin/mc"), "mb", "lab/"+bucket).ok()
	b = b.with("SSL_CERT_FILE", "AWS_SSE_CUSTOMER_KEY="+key)
	b.write("main.tf", "terraform {\nbackend \"s3\" {\n"+tfbackend(object{
		"bucket": bucket, "key": "state", "region": "us-east-1", "endpoints": object{"s3": "https://" + address},
		"use_path_style": true, "encrypt": true,
		"custom_ca_bundle": certFile, "skip_credentials_validation": true, "skip_requesting_account_id": true,
	})+"}\n}\noutput \"a\" { value = \"b\" }")
	b.sh("tofu init; tofu apply -auto-approve").ok()
	b.tfout("get", "a").prints("b")
	b.with("AWS_SSE_CUSTOMER_KEY").tfout("get", "a").fails(1, "sse_customer_key")

	b = b.with("AWS_ENDPOINT_URL_S3=" + address)
	get := func(b *box, more ...string) result {
		return b.tfout(append(
			[]string{"get", "a", "s3://" + bucket + "/state", "--backend-config", "sse_customer_key=" + key}, more...)...)
	}
	get(b).fails(1, "certificate", "SSL_CERT_FILE")
	get(b, "--backend-config", "insecure=true").prints("b")
	proxy := tunnel(t, func(string) string { return address })
	b = b.with("AWS_CA_BUNDLE="+certFile, "AWS_ENDPOINT_URL_S3=https://s3.example.test")
	get(b, "--backend-config", "https_proxy="+proxy.URL).prints("b")
	get(b.with("HTTPS_PROXY"), "--backend-config", "http_proxy="+proxy.URL).prints("b")
	equal(t, len(proxy.Seen("")), 2)
}

func TestS3FindsTheRegion(t *testing.T) {
	t.Parallel()
	regional := serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Authorization"), "/eu-west-3/") {
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-3")
			w.WriteHeader(http.StatusMovedPermanently)
			return
		}
		if strings.HasSuffix(r.URL.Path, ".tflock") {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		fmt.Fprint(w, stateOf(object{"a": "b"}))
	})

	// One redirect serves both the look at the lock and the read.
	b := newBox(t).withS3(regional.Address)
	b.tfout("get", "a", "s3://bucket/key").prints("b")
	equal(t, len(regional.Seen("")), 3)
	b.with("AWS_CONFIG_FILE="+b.write("config", "[default]\nregion=eu-west-3")).tfout("get", "a", "s3://bucket/key").
		prints("b")
	equal(t, len(regional.Seen("")), 5)
}
