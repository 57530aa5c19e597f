//go:build linux

package tests

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tfout/tfout/internal/testkit"
)

const parityRole = "arn:aws:iam::123456789012:role/reader"

func refuseAWS(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
}

func TestParityInAWS(t *testing.T) {
	t.Parallel()
	s := s3Store(t)
	s.put("app", parityState)
	forward := forwardTo("http://" + s.address)
	withoutKeys := func(more object) object {
		settings := testkit.With(s.at("app"), more)
		delete(settings, "access_key")
		delete(settings, "secret_key")
		return settings
	}

	for name, test := range map[string]func(*box){
		"variables in paths": func(b *box) {
			b.write("creds/aws", "[default]\naws_access_key_id="+minioUser+"\naws_secret_access_key="+minioPassword)
			b.write("creds/ca.pem", certPEM)
			settings := withoutKeys(object{
				"shared_credentials_files": []string{"$CREDS/aws"}, "custom_ca_bundle": "$CREDS/ca.pem",
			})
			b.with("CREDS="+b.path("creds")).inBoth("terraform", "s3", settings, justRead)
		},
		"throttling that lasts": func(b *box) {
			var reader onceEach
			front := serve(b.t, "http", func(w http.ResponseWriter, r *http.Request) {
				if _, since := reader.next(); since < 2500*time.Millisecond {
					refuseAWS(w, http.StatusServiceUnavailable, "SlowDown")
					return
				}
				forward(w, r)
			})
			// Terraform's own waits are random, and its default of five retries is sometimes over too soon.
			settings := testkit.With(s.settings(front.Address, "app", s.credential), object{"max_retries": 15})
			b.inBoth("terraform", "s3", settings, reader.around)
		},
		"a web identity that STS cannot check yet": func(b *box) {
			var reader onceEach
			issue := forwardTo(testkit.NewAWSIdentity(b.t).URL)
			sts := serve(b.t, "http", func(w http.ResponseWriter, r *http.Request) {
				if calls, _ := reader.next(); calls > 1 {
					issue(w, r)
					return
				}
				w.WriteHeader(http.StatusBadRequest)
				fmt.Fprint(w, "<ErrorResponse><Error><Code>InvalidIdentityToken</Code></Error></ErrorResponse>")
			})

			b.write("token", "a token")
			b.with("AWS_ENDPOINT_URL_STS="+sts.URL, "TOKENS="+b.dir).inBoth("terraform", "s3", withoutKeys(object{
				"assume_role_with_web_identity": object{"role_arn": parityRole, "web_identity_token_file": "$TOKENS/token"},
			}), reader.around)
		},
		"a wrong clock": func(b *box) {
			ahead := serve(b.t, "http", func(w http.ResponseWriter, r *http.Request) {
				now := time.Now().Add(20 * time.Minute).UTC()
				w.Header().Set("Date", now.Format(http.TimeFormat))
				switch signed := must(time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))); {
				case now.Sub(signed).Abs() > 15*time.Minute:
					refuseAWS(w, http.StatusForbidden, "RequestTimeTooSkewed")
				case r.URL.Query().Has("list-type"):
					fmt.Fprint(w, "<ListBucketResult></ListBucketResult>")
				default:
					http.ServeContent(w, r, "", now, strings.NewReader(parityState))
				}
			})
			b.inBoth("terraform", "s3", s.settings(ahead.Address, "app", s.credential), justRead)
		},
		"a custom endpoint beside FIPS and dual-stack": func(b *box) {
			b.with("AWS_USE_FIPS_ENDPOINT=true", "AWS_USE_DUALSTACK_ENDPOINT=true").
				inBoth("terraform", "s3", s.at("app"), justRead)
		},
		"a session name with no role": func(b *box) {
			b.inBoth("tofu", "s3", testkit.With(s.at("app"), object{"session_name": "ci"}), justRead)
		},
		"a Terragrunt unit's role": func(b *box) {
			b = b.withTerraform().withS3(s.address).
				with("AWS_SECRET_ACCESS_KEY=only-for-sts", "AWS_ENDPOINT_URL_STS="+testkit.NewAWSIdentity(b.t).URL,
					"AWS_REGION=us-east-1")
			b.write("terragrunt.hcl", fmt.Sprintf("iam_role = %q", parityRole))
			b.write("main.tf", "terraform {\nbackend \"s3\" {\n"+tfbackend(withoutKeys(nil))+"}\n}")

			b.tfout("get", "a").prints("b")
			b.sh("terragrunt output -raw a").prints("b")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newBox(t))
		})
	}
}
