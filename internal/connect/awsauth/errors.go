package awsauth

import (
	"errors"
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
)

// Response returns the reply that an SDK error came from, or nil if there was none.
func Response(err error) *smithyhttp.Response {
	failed, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if !ok || failed.Response == nil || failed.Response.Response == nil || failed.Response.StatusCode == 0 {
		return nil
	}
	return failed.Response
}

// Classify turns an SDK error into one line of one of the backends' kinds.
func Classify(err error) error {
	response := Response(err)
	if connect.IsNetwork(err) {
		return connect.NetworkError(err)
	}

	if response == nil {
		return err
	}
	_, isGarbled := errors.AsType[*smithy.DeserializationError](err)
	if isGarbled && response.StatusCode == http.StatusOK {
		return garbledReply(err)
	}

	var code string
	if api, ok := errors.AsType[smithy.APIError](err); ok && api.ErrorCode() != "UnknownError" {
		code = api.ErrorCode()
	}
	return statusError(response.Response, code)
}

// garbledReply leaves out the SDK's words, which quote the reply.
func garbledReply(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return connect.NetworkError(err)
	}
	return errors.New("the server's reply is not what its API defines; it may be a login or error page")
}

// statusError sorts a refusal by AWS's code for it, since many come with a plain 400.
func statusError(response *http.Response, code string) error {
	_, throttled := retry.DefaultThrottleErrorCodes[code]
	if throttled || code == "RequestTimeout" || code == "IDPCommunicationError" {
		return connect.Busy(code)
	}
	switch code {
	case "ExpiredToken", "ExpiredTokenException", "InvalidToken", "InvalidTokenId", "AccessDeniedException",
		"UnrecognizedClientException", "InvalidSignatureException":
		return fault.Reword(connect.StatusError{Status: http.StatusForbidden, Code: code}, "access denied ("+code+")")
	}
	return connect.NewStatusError(response, code)
}

func credentialError(what string, err error) error {
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		// The SDK's text would quote what the process printed.
		return fault.New(backends.ErrDenied, "%s: the process failed, or printed no valid credentials", what)
	}
	return connect.CredentialError(what, Classify(err))
}
