package s3

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
)

func TestEachDenialHasItsHint(t *testing.T) {
	for _, c := range []struct {
		status              int
		code, message, hint string
	}{
		{403, "AccessDenied", "", "s3:GetObject"},
		{403, "AccessDenied", "is not authorized to perform: kms:Decrypt on resource", "kms:Decrypt on the object's key"},
		{403, "AccessDenied", "with an explicit deny in a service control policy", "denies it outright"},
		{403, "AccessDenied", "because no VPC endpoint policy allows the action", "VPC endpoint's policy"},
		{403, "InvalidAccessKeyId", "", "does not know that key"},
		{403, "SignatureDoesNotMatch", "", "secret key does not go with"},
		{400, "ExpiredToken", "", "sign in again"},
		{403, "RequestTimeTooSkewed", "", "clock"},
		{403, "AllAccessDisabled", "", "is disabled"},
		{403, "InvalidObjectState", "", "archived"},
		{403, "SecondLevelDomainForbidden", "", "use_path_style=false"},
		{403, "PathStyleDomainForbidden", "", "use_path_style=false"},
	} {
		refusing := testkit.Serve(t, "http", func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s %s</Message></Error>", c.code, c.message, testkit.Canary)
		})
		testkit.Refuses(t, Driver(), source(refusing, keys()), backends.ErrDenied, c.code, c.hint)
	}
}

func TestTheRegionIsFoundWithoutItsHeader(t *testing.T) {
	for name, refusal := range map[string]string{
		"in the body":        "<Code>AuthorizationHeaderMalformed</Code><Region>af-south-1</Region>",
		"through HeadBucket": "<Code>IllegalLocationConstraintException</Code>",
	} {
		t.Run(name, func(t *testing.T) {
			regional := testkit.Serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
				switch {
				case strings.Contains(r.Header.Get("Authorization"), "/af-south-1/"):
					fmt.Fprint(w, "the state")
				case r.Method == http.MethodHead && name == "through HeadBucket":
					w.Header().Set(regionHeader, "af-south-1")
					w.WriteHeader(http.StatusForbidden)
				default:
					w.WriteHeader(http.StatusBadRequest)
					fmt.Fprint(w, "<Error>"+refusal+"</Error>")
				}
			})
			testkit.Reads(t, Driver(), source(regional, keys()), "the state", "")
		})
	}
}

func TestAFaultOfTheInstanceRoleIsNotAMissingCredential(t *testing.T) {
	through := func(status int) error {
		metadata := testkit.Serve(t, "http", testkit.Status(status))
		_, _, err := testkit.Read(t, Driver(), source(newBucket(t), testkit.Object{
			"skip_metadata_api_check": false, "ec2_metadata_service_endpoint": metadata.URL,
		}))
		return err
	}

	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		err := through(status)
		testkit.Fails(t, err, backends.ErrTemporary, "instance role: the server is busy")
		testkit.Equal(t, fault.IsFromServer(err), true)
	}
	testkit.Fails(t, through(http.StatusNotFound), backends.ErrDenied, "no AWS credentials", "(HTTP 404)")
}
