package azurerm

import (
	"cmp"
	"errors"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
)

// The rights that each request needs.
const (
	toRead = "it needs the Storage Blob Data Reader role, or for a SAS the read permission (r)"
	toList = "listing needs the Storage Blob Data Reader role, or a SAS with the list permission (l)"
)

// explain words an SDK error. missingRight is the advice for a denial that gives no other reason.
func (c connection) explain(sdkErr error, missingRight string) error {
	failed, isRefusal := errors.AsType[*azcore.ResponseError](sdkErr)
	switch {
	case !isRefusal && (fault.AdviceOf(sdkErr) != nil || fault.IsFromServer(sdkErr)):
		// From signing in, and already worded.
		return sdkErr
	case !isRefusal:
		return connect.NetworkError(sdkErr)
	}

	err, reason := connect.NewStatusError(failed.RawResponse, failed.ErrorCode), whyDenied(failed.ErrorCode)
	switch {
	case failed.ErrorCode == "InvalidAuthenticationInfo":
		// This one may come with a 400.
		err = fault.New(backends.ErrDenied, "access denied (%s)", failed.ErrorCode)
	case failed.ErrorCode == "BlobUsesCustomerSpecifiedEncryption":
		return fault.Hint(err, "set customer_provided_key to the key that the blob was stored with")
	case errors.Is(err, backends.ErrNotFound):
		return fault.Hint(err, "check the container, the key and the workspace")
	case !errors.Is(err, backends.ErrDenied):
		return err
	}
	return fault.Hint(err, "used "+c.credential+"; "+cmp.Or(reason, missingRight))
}

func whyDenied(code string) string {
	return map[string]string{
		"KeyBasedAuthenticationNotPermitted": "keys are turned off; unset any key or SAS, and set use_azuread_auth",
		"AuthorizationFailure":               "this is usually the account's firewall or private endpoint",
		"AuthorizationSourceIPMismatch":      "the SAS is for another IP address",
		"AuthenticationFailed":               "the key, SAS or token is wrong or expired, or this machine's clock is",
		"InvalidAuthenticationInfo":          "the token is for another tenant than the account's; set tenant_id",
		"AccountIsDisabled":                  "the storage account, or its subscription, is disabled",
	}[code]
}
