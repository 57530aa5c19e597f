package connect

import (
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

// NetworkError words a failed exchange, and marks it temporary if another try could succeed. It drops the URL,
// whose query may be a credential.
func NetworkError(err error) error {
	if inner, ok := errors.AsType[*url.Error](err); ok {
		return withoutQuotation(NetworkError(inner.Err))
	}
	if _, ok := errors.AsType[textproto.ProtocolError](err); ok {
		return errors.New("the server's reply has a malformed header")
	}
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fault.Hint(certificate, "for a private CA, set SSL_CERT_FILE or the backend's CA setting")
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound {
		return fmt.Errorf("no such host %s", dns.Name)
	}
	operation, isNet := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fault.New(backends.ErrTemporary, "the server stopped responding")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), strings.Contains(err.Error(), "server closed idle connection"):
		return fault.New(backends.ErrTemporary, "the connection closed before the reply was complete")
	case isNet && operation.Op == "remote error":
		// A TLS alert, most often about a missing or untrusted client certificate.
		return fault.Mark(backends.ErrDenied, operation)
	case isNet:
		return fault.Mark(backends.ErrTemporary, operation)
	}
	return err
}

// withoutQuotation cuts off where net/http starts to quote a reply that it cannot parse, such as a Location header
// with a token in it.
func withoutQuotation(err error) error {
	before, _, quotes := strings.Cut(err.Error(), `"`)
	if !quotes || fault.HintOf(err) != "" || errors.Is(err, backends.ErrDenied) || errors.Is(err, backends.ErrTemporary) {
		return err
	}
	return errors.New(strings.TrimRight(before, ": "))
}

// StatusError words an unwanted HTTP status. Code is the service's own name for the error, if it gave one. A
// reply's free text is never passed here, since servers echo credentials in it.
func StatusError(response *http.Response, code string) error {
	status := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", response.StatusCode, http.StatusText(response.StatusCode)))
	// A code is a word or two. Anything else is free text in its place.
	if regexp.MustCompile(`^[\w. ]{1,80}$`).MatchString(code) {
		status = fmt.Sprintf("HTTP %d %s", response.StatusCode, code)
	}
	switch response.StatusCode {
	case http.StatusNotFound, http.StatusGone:
		return fault.New(backends.ErrNotFound, "no state here (%s)", status)
	case http.StatusUnauthorized, http.StatusForbidden:
		return fault.New(backends.ErrDenied, "access denied (%s)", status)
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusBadGateway,
		http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return fault.RetryAfter(fault.New(backends.ErrTemporary, "the server is busy or failing (%s)", status), retryAfter(response))
	}
	return fmt.Errorf("the server refused the request (%s)", status)
}

func retryAfter(response *http.Response) time.Duration {
	header := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(header, 32); err == nil {
		return time.Duration(min(seconds, 3600) * float64(time.Second))
	}
	if when, err := http.ParseTime(header); err == nil {
		return time.Until(when)
	}
	return 0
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
	return fault.Hint(fault.New(backends.ErrDenied, "%s: %s", what, strings.TrimSpace(line)), fault.HintOf(err))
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
