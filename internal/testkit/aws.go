package testkit

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

// The keys that the mock issues.
const (
	AWSAccessKey = "labuser"
	AWSSecretKey = "labsecret123"
)

// NewAWSIdentity stands in for STS's web identity, SSO, and the container and instance services. All hand out
// MinIO's own keys.
func NewAWSIdentity(t testing.TB) *Server {
	expiry := time.Now().Add(time.Hour).UTC()
	return Serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
		switch action := r.FormValue("Action"); {
		case action != "":
			fmt.Fprintf(w, `<%sResponse><%[1]sResult><Credentials><AccessKeyId>%s</AccessKeyId>`+
				`<SecretAccessKey>%s</SecretAccessKey><SessionToken></SessionToken>`+
				`<Expiration>%s</Expiration></Credentials></%[1]sResult></%[1]sResponse>`, action, AWSAccessKey, AWSSecretKey,
				expiry.Format(time.RFC3339))
		case r.URL.Path == "/federation/credentials":
			Respond(w, Object{"roleCredentials": Object{"accessKeyId": AWSAccessKey, "secretAccessKey": AWSSecretKey,
				"expiration": expiry.UnixMilli()}})
		case r.URL.Path == "/latest/api/token":
			w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "300")
			fmt.Fprint(w, "token")
		case strings.HasSuffix(r.URL.Path, "/security-credentials/"):
			fmt.Fprint(w, "role")
		default:
			Respond(w, Object{"Code": "Success", "AccessKeyId": AWSAccessKey, "SecretAccessKey": AWSSecretKey,
				"Expiration": expiry})
		}
	})
}
