package s3

import (
	"errors"
	"strings"

	"github.com/aws/smithy-go"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/connect/awsauth"
	"github.com/tfout/tfout/internal/fault"
)

// explain words an SDK error. missingRight is the advice for a denial that gives no other reason.
func (b *bucket) explain(sdkErr error, missingRight string) error {
	err := awsauth.Classify(sdkErr)
	refusal := connect.StatusOf(err)

	switch {
	case errors.Is(err, backends.ErrNotFound):
		return fault.Hint(err, "check the bucket, the key and the workspace")
	case refusal.Code == "SecondLevelDomainForbidden", refusal.Code == "PathStyleDomainForbidden":
		return fault.HintWith(err, "this store needs the bucket in the host name; pass %s",
			fault.BackendSetting("use_path_style", "false"))
	case refusal.Code == "InvalidObjectState":
		return fault.Hint(err, "the object is archived; restore it first")
	case errors.Is(err, backends.ErrDenied):
		return fault.Hint(err, "used "+b.credential+"; "+whyDenied(sdkErr, missingRight))
	case refusal.Code == "InvalidRequest":
		return fault.Hint(err, "an object stored with SSE-C needs sse_customer_key and encrypt=true")
	case strings.HasPrefix(refusal.Code, "KMS."):
		return fault.Hint(err, "the object's KMS key is disabled, deleted or in another region")
	case isWrongRegion(refusal):
		return fault.HintWith(err, "pass the bucket's region, as in %s", fault.BackendSetting("region", "eu-west-1"))
	}
	return err
}

// whyDenied looks for AWS's own words in the message, which it never shows.
func whyDenied(sdkErr error, missingRight string) string {
	refusal, isRefusal := errors.AsType[smithy.APIError](sdkErr)
	if !isRefusal {
		return missingRight
	}

	switch code, message := refusal.ErrorCode(), refusal.ErrorMessage(); {
	case code == "InvalidAccessKeyId":
		return "the store does not know that key, which may be deleted, or for another endpoint or partition"
	case code == "SignatureDoesNotMatch":
		return "the secret key does not go with the access key"
	case code == "ExpiredToken", code == "InvalidToken", code == "InvalidTokenId":
		return "its session token is expired or wrong; sign in again"
	case code == "RequestTimeTooSkewed":
		return "this machine's clock is wrong"
	case code == "AllAccessDisabled", code == "AccountProblem":
		return "the bucket or its account is disabled"
	case strings.Contains(message, "kms:Decrypt"), strings.HasPrefix(code, "KMS."):
		return "it needs kms:Decrypt on the object's key"
	case strings.Contains(message, "VPC endpoint policy"):
		return "the VPC endpoint's policy refuses it"
	case strings.Contains(message, "explicit deny"):
		return "a policy denies it outright, so a further right would not help"
	}
	return missingRight
}
