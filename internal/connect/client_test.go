package connect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/settings"
	"github.com/tfout/tfout/internal/testkit"
)

func TestMain(m *testing.M) { testkit.RunIsolated(m) }

// newCaller sends the canary as its token.
func newCaller(ctx context.Context, options Options) Caller {
	config := testkit.Must(settings.Resolve(nil, settings.Given{Env: environ.Env{"TF_APPEND_USER_AGENT": "acme"}}))
	return Caller{Client: testkit.Must(Client(ctx, config, options)), Header: Bearer(testkit.Canary)}
}

func get(ctx context.Context, address string) (string, error) {
	body, err := newCaller(ctx, Options{}).GetBytes(ctx, address+"?token="+testkit.Canary, fileio.MaxOutputs)
	return string(body), err
}

func TestRequests(t *testing.T) {
	written := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	server := testkit.Serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Last-Modified", written.Format(http.TimeFormat))
		fmt.Fprint(w, r.URL.Query().Get("reply"))
		_, _ = io.Copy(w, r.Body)
	})
	caller := newCaller(t.Context(), Options{})

	t.Run("a GET says who asks", func(t *testing.T) {
		body, modified, err := caller.GetDated(t.Context(), server.URL+"?reply=text")
		testkit.Check(err)
		defer body.Close()

		testkit.Equal(t, []any{string(testkit.Must(io.ReadAll(body))), modified}, []any{"text", written})
		testkit.Has(t, server.Last("").UserAgent(), "tfout/", " acme")
		testkit.Equal(t, server.Last("").Header.Get("Authorization"), "Bearer "+testkit.Canary)
	})
	t.Run("a POST is JSON", func(t *testing.T) {
		var echoed []int
		testkit.Check(caller.PostJSON(t.Context(), server.URL, []byte("[1]"), &echoed))

		testkit.Equal(t, echoed, []int{1})
		testkit.Equal(t, server.Last("").Header.Get("Content-Type"), "application/json")
	})
	t.Run("a reply that is not JSON is not quoted", func(t *testing.T) {
		for start, message := range map[string]string{"<html>": "an HTML page", "": "not the JSON"} {
			err := caller.GetJSON(t.Context(), server.URL+"?reply="+url.QueryEscape(start+testkit.Canary), new(any))
			testkit.Fails(t, err, nil, message)
		}
	})
	t.Run("nor is an invalid URL", func(t *testing.T) {
		_, err := get(t.Context(), "http://a b")
		testkit.Fails(t, err, nil, "the URL is not valid")
	})
}

func TestRedirects(t *testing.T) {
	elsewhere, plain := testkit.Serve(t, "https", testkit.Text("{}")), testkit.Serve(t, "http", testkit.Text("{}"))
	targets := map[string]string{"/moved": "/here", "/away": elsewhere.URL, "/plain": plain.URL, "/loop": "/loop"}
	server := testkit.Serve(t, "https", func(w http.ResponseWriter, r *http.Request) {
		if target := targets[r.URL.Path]; target != "" {
			http.Redirect(w, r, target, http.StatusTemporaryRedirect)
		}
	})

	t.Run("credentials stay on their server", func(t *testing.T) {
		testkit.Must(get(t.Context(), server.URL+"/moved"))
		testkit.Must(get(t.Context(), server.URL+"/away"))

		testkit.Equal(t, server.Last("/here").Header.Get("Authorization"), "Bearer "+testkit.Canary)
		testkit.Equal(t, len(elsewhere.Seen("")), 1)
		testkit.Equal(t, elsewhere.Last("").Header.Get("Authorization")+elsewhere.Last("").Referer(), "")
	})
	t.Run("so does a body", func(t *testing.T) {
		err := newCaller(t.Context(), Options{}).PostJSON(t.Context(), server.URL+"/away", []byte("{}"), new(any))
		testkit.Fails(t, err, nil, "refusing to send a request's body")
	})
	for path, message := range map[string]string{"/plain": "from https to plain http", "/loop": "too many redirects"} {
		t.Run(message, func(t *testing.T) {
			_, err := get(t.Context(), server.URL+path)

			testkit.Fails(t, err, nil, message)
			testkit.Equal(t, errors.Is(err, backends.ErrTemporary), false)
		})
	}
}

func TestTLSOptions(t *testing.T) {
	server, pair := testkit.Serve(t, "https", testkit.Text("{}")), testkit.Certificate()
	ask := func(options Options) error {
		return newCaller(t.Context(), options).GetJSON(t.Context(), server.URL, new(any))
	}

	testkit.Check(ask(Options{CA: pair.CertPEM, Certificate: pair.CertPEM, Key: pair.KeyPEM}))
	testkit.Equal(t, len(server.Last("").TLS.PeerCertificates), 1)

	testkit.Fails(t, ask(Options{ServerName: "other.test"}), nil, "certificate", "SSL_CERT_FILE")
	testkit.Check(ask(Options{ServerName: "other.test", Insecure: true}))

	for message, options := range map[string]Options{
		"CA certificate is not PEM": {CA: testkit.Canary},
		"not a matching PEM pair":   {Certificate: pair.CertPEM, Key: testkit.Canary},
	} {
		_, err := Client(t.Context(), backends.Config{}, options)
		testkit.Fails(t, err, nil, message)
	}
}

func TestABrokenReplyIsSortedAndNotQuoted(t *testing.T) {
	for name, c := range map[string]struct {
		reply, message string
		isTemporary    bool
	}{
		"nothing":      {"", "closed before the reply was complete", true},
		"half a body":  {"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf", "closed before the reply was complete", true},
		"not HTTP":     {testkit.Canary + "\r\n", "malformed HTTP", true},
		"a bad header": {"HTTP/1.1 200 OK\r\n" + testkit.Canary + "\r\n\r\n", "malformed header", false},
	} {
		t.Run(name, func(t *testing.T) {
			address := testkit.ServeTCP(t, func(conn net.Conn) {
				_, _ = conn.Read(make([]byte, 4096))
				_, _ = io.WriteString(conn, c.reply)
			})
			_, err := get(t.Context(), "http://"+address)

			testkit.Fails(t, err, nil, c.message)
			testkit.Equal(t, errors.Is(err, backends.ErrTemporary), c.isTemporary)
		})
	}

	t.Run("silence", func(t *testing.T) {
		_, err := get(WithRun(t.Context(), time.Second), "http://"+testkit.SilentAddress(t))
		testkit.Fails(t, err, backends.ErrTemporary, "stopped responding")
	})
}

func TestStatuses(t *testing.T) {
	for _, c := range []struct {
		status        int
		header, value string
		kind          error
		wait          time.Duration
	}{
		{status: http.StatusGone, kind: backends.ErrNotFound},
		{status: http.StatusForbidden, kind: backends.ErrDenied},
		{http.StatusServiceUnavailable, "Retry-After", "2", backends.ErrTemporary, 2 * time.Second},
		{http.StatusServiceUnavailable, "Retry-After", "1e9", backends.ErrTemporary, time.Hour},
		{http.StatusTooManyRequests, "X-RateLimit-Reset", "0.5", backends.ErrTemporary, 500 * time.Millisecond},
		{http.StatusTooManyRequests, "X-RateLimit-Reset", "1767322800", backends.ErrTemporary, 0},
	} {
		t.Run(fmt.Sprint(c.status, c.header, c.value), func(t *testing.T) {
			server := testkit.Serve(t, "http", func(w http.ResponseWriter, _ *http.Request) {
				if c.header != "" {
					w.Header().Set(c.header, c.value)
				}
				http.Error(w, testkit.Canary, c.status)
			})
			_, err := get(t.Context(), server.URL)

			testkit.Fails(t, err, c.kind, fmt.Sprint("HTTP ", c.status))
			testkit.Equal(t, fault.DelayOf(err), c.wait)
		})
	}

	t.Run("free text in place of a code", func(t *testing.T) {
		err := NewStatusError(&http.Response{StatusCode: http.StatusBadRequest}, "token: "+testkit.Canary)
		testkit.Fails(t, err, nil, "refused the request (HTTP 400 Bad Request)")
	})
}

func TestHintDenied(t *testing.T) {
	for status, hint := range map[int]string{
		http.StatusUnauthorized: "used a token, which the server does not accept; it may be wrong or expired",
		http.StatusForbidden:    "used a token; it needs read",
		http.StatusNotFound:     "",
	} {
		err := HintDenied(StatusError{Status: status}, "a token", "it needs read")
		testkit.Equal(t, fault.HintOf(err, fault.AsFlag), hint)
	}
}

func TestACredentialErrorIsADenialUnlessItMayPass(t *testing.T) {
	missing := CredentialError("signing in", StatusError{Status: http.StatusNotFound})
	testkit.Fails(t, missing, backends.ErrDenied, "signing in", "HTTP 404")
	testkit.Equal(t, errors.Is(missing, backends.ErrNotFound), false)

	busy := CredentialError("signing in", Busy("SlowDown"))
	testkit.Fails(t, busy, backends.ErrTemporary, "signing in", "SlowDown")
	testkit.Equal(t, errors.Is(busy, backends.ErrDenied), false)
}
