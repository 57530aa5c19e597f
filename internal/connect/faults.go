package connect

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/textproto"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
)

// IsNetwork reports whether a request failed without an answer from the server.
func IsNetwork(err error) bool {
	_, isURL := errors.AsType[*url.Error](err)
	_, isNet := errors.AsType[*net.OpError](err)
	return isURL || isNet
}

// errPermanent marks a refusal by tfout itself or by a proxy, which another attempt would meet again.
var errPermanent = errors.New("permanent failure")

// NetworkError words a failed exchange, and marks it temporary if another try could succeed. It drops the URL,
// whose query may be a credential.
func NetworkError(err error) error {
	exchange, isExchange := errors.AsType[*url.Error](err)
	for ok := isExchange; ok; exchange, ok = errors.AsType[*url.Error](err) {
		err = exchange.Err
	}

	if known := knownNetworkError(err); known != nil {
		return known
	}
	if !isExchange {
		return err
	}

	// What is left is a connection closed while idle, or a reply that cannot be parsed. net/http has no type for
	// either, and quotes the reply, which may hold a token.
	cause, _, _ := strings.Cut(err.Error(), `"`)
	return fault.New(backends.ErrTemporary, "%s", strings.TrimRight(cause, ": "))
}

func knownNetworkError(err error) error {
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fault.Hint(certificate, "for a private CA, set SSL_CERT_FILE or the backend's CA setting")
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound {
		return fmt.Errorf("no such host %s", dns.Name)
	}

	_, isBadHeader := errors.AsType[textproto.ProtocolError](err)
	_, isNotTLS := errors.AsType[tls.RecordHeaderError](err)
	operation, isNet := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, errPermanent), errors.Is(err, backends.ErrDenied),
		fault.IsFromServer(err), errors.Is(err, http.ErrSchemeMismatch), isNotTLS:
		return err
	case isBadHeader:
		return errors.New("the server's reply has a malformed header")
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fault.New(backends.ErrTemporary, "the server stopped responding")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fault.New(backends.ErrTemporary, "the connection closed before the reply was complete")
	case isNet && operation.Op == "remote error":
		// A TLS alert, most often about a missing or untrusted client certificate.
		return fault.Mark(backends.ErrDenied, operation)
	case isNet:
		return fault.Mark(backends.ErrTemporary, operation)
	}
	return nil
}

// StatusError is an unwanted HTTP status. It never holds a reply's free text, since servers echo credentials in it.
type StatusError struct {
	Status int
	// Code is the service's own name for the error, if it gave one.
	Code string
}

var errorCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w. ]{1,80}$`) })

// NewStatusError returns a StatusError, with the wait that the server asked for.
func NewStatusError(response *http.Response, code string) error {
	// A code is a word or two. Anything else is free text in its place.
	if !errorCode().MatchString(code) {
		code = ""
	}
	return fault.RetryAfter(StatusError{response.StatusCode, code}, retryAfter(response))
}

// StatusOf returns the StatusError in err's chain, or the zero value.
func StatusOf(err error) StatusError {
	found, _ := errors.AsType[StatusError](err)
	return found
}

func (e StatusError) Error() string {
	meaning := "the server refused the request"
	switch {
	case errors.Is(e, backends.ErrNotFound):
		meaning = "no state here"
	case errors.Is(e, backends.ErrDenied):
		meaning = "access denied"
	case errors.Is(e, backends.ErrTemporary):
		meaning = "the server is busy or failing"
	}

	status := fmt.Sprintf("HTTP %d %s", e.Status, cmp.Or(e.Code, http.StatusText(e.Status)))
	return meaning + " (" + strings.TrimSpace(status) + ")"
}

// Unwrap returns the backends' kind for the status, if there is one.
func (e StatusError) Unwrap() error {
	switch e.Status {
	case http.StatusNotFound, http.StatusGone:
		return backends.ErrNotFound
	case http.StatusUnauthorized, http.StatusForbidden:
		return backends.ErrDenied
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusBadGateway,
		http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return backends.ErrTemporary
	}
	return nil
}

func retryAfter(response *http.Response) time.Duration {
	header := response.Header.Get("Retry-After")
	if header == "" && response.StatusCode == http.StatusTooManyRequests {
		header = hcpReset(response)
	}

	if seconds, err := strconv.ParseFloat(header, 32); err == nil {
		return time.Duration(min(seconds, 3600) * float64(time.Second))
	}
	if when, err := http.ParseTime(header); err == nil {
		return time.Until(when)
	}
	return 0
}

// hcpReset returns HCP's wait, in seconds. Other hosts put a time of day in the same header.
func hcpReset(response *http.Response) string {
	header := response.Header.Get("X-RateLimit-Reset")
	if seconds, _ := strconv.ParseFloat(header, 32); seconds > time.Minute.Seconds() {
		return ""
	}
	return header
}

// HintDenied advises on a denial, and leaves any other error as it is. A 401 is about the credential itself, and a 403
// about the right that it lacks.
func HintDenied(err error, credential, missingRight string) error {
	switch {
	case !errors.Is(err, backends.ErrDenied):
		return err
	case StatusOf(err).Status == http.StatusUnauthorized:
		return fault.Hint(err, "used "+credential+", which the server does not accept; it may be wrong or expired")
	}
	return fault.Hint(err, "used "+credential+"; "+missingRight)
}

// Busy is the error for a server that is throttling or failing, and says so in a way of its own.
func Busy(detail string) error {
	return backends.WithRetryAfter(fmt.Errorf("the server is busy or failing (%s)", detail), 0)
}

// CredentialError words a failure to obtain a credential. It is a denial unless the fault may pass.
func CredentialError(what string, err error) error {
	if IsNetwork(err) {
		err = NetworkError(err)
	}
	if errors.Is(err, backends.ErrTemporary) {
		return fmt.Errorf("%s: %w", what, err)
	}
	// Not wrapped: a token service's 404 must not read as a missing state.
	line, _, _ := strings.Cut(strings.TrimSpace(err.Error()), "\n")
	return fault.WithAdvice(fault.New(backends.ErrDenied, "%s: %s", what, strings.TrimSpace(line)), fault.AdviceOf(err))
}

// Body sorts the faults of a reply's body as NetworkError does.
func Body(body io.ReadCloser) io.ReadCloser { return sortedBody{body} }

type sortedBody struct{ body io.ReadCloser }

func (b sortedBody) Read(p []byte) (int, error) {
	n, err := b.body.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // A wrapped EOF is a failure, not the end.
		err = NetworkError(err)
	}
	return n, err
}

// Close drops its error, which says nothing about the bytes already read.
func (b sortedBody) Close() error {
	_ = b.body.Close()
	return nil
}
