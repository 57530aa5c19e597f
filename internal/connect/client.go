// Package connect is the HTTP client of every backend: one identity, one redirect rule, one way to sort faults.
package connect

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/version"
)

const (
	shortestStall = 2 * time.Second
	defaultStall  = 20 * time.Second
	maxRedirects  = 10
	idleConns     = 64
)

// Options are what a backend's settings can change about connections. Certificates and keys are PEM.
type Options struct {
	CA, Certificate, Key string
	ServerName           string
	Insecure, NoProxy    bool
	// Socket is a Unix socket to dial in place of the URL's host.
	Socket string
	// Proxy is a URL that takes the place of the environment's proxy.
	Proxy string
}

// Client returns a client for options, shared within a run so that connections are reused.
func Client(ctx context.Context, config backends.Config, options Options) (*http.Client, error) {
	return Once(ctx, Key("http client", options, UserAgent(config)), func() (*http.Client, error) {
		secure, err := options.tlsConfig()
		if err != nil {
			return nil, err
		}

		transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: secure}
		Tune(ctx, transport)
		if options.Proxy != "" {
			proxy, err := url.Parse(options.Proxy)
			if err != nil || proxy.Host == "" {
				// The parser's error would quote a password.
				return nil, errors.New("the proxy's URL is not valid")
			}
			transport.Proxy = http.ProxyURL(proxy)
		}
		if options.NoProxy {
			transport.Proxy = nil
		}
		if dial := transport.DialContext; options.Socket != "" {
			transport.Proxy = nil
			transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
				return dial(ctx, "unix", options.Socket)
			}
		}
		return Wrap(transport, UserAgent(config)), nil
	})
}

// Wrap returns a client on another library's transport that identifies itself and redirects as Client's does.
func Wrap(transport http.RoundTripper, agent Agent) *http.Client {
	return &http.Client{Transport: identifying{transport, agent}, CheckRedirect: checkRedirect}
}

// Tune makes a transport give up on a silent connection while there is still time for another attempt.
func Tune(ctx context.Context, transport *http.Transport) {
	transport.DialContext = Dialer(ctx)
	transport.MaxIdleConnsPerHost = idleConns
	// net/http's own error is the bare status text.
	transport.OnProxyConnectResponse = func(_ context.Context, proxy *url.URL, request *http.Request,
		response *http.Response) error {
		if response.StatusCode == http.StatusOK {
			return nil
		}
		return fault.New(errPermanent, "the proxy %s refused to connect to %s (HTTP %d)", proxy.Host, request.Host,
			response.StatusCode)
	}
	// Closing an HTTP/1.1 body early stops the download at once; HTTP/2 would let megabytes arrive first.
	transport.ForceAttemptHTTP2 = false
}

// Dialer returns a dial function whose connections fail after a silence of a third of the run's time limit, or
// outside a run, of the time that ctx has left.
func Dialer(ctx context.Context) func(ctx context.Context, network, address string) (net.Conn, error) {
	stall := defaultStall
	if current := runOf(ctx); current != nil {
		stall = max(shortestStall, current.timeLimit/3)
	} else if deadline, ok := ctx.Deadline(); ok {
		stall = max(shortestStall, time.Until(deadline)/3)
	}

	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: stall}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return stallingConn{conn, stall}, nil
	}
}

type stallingConn struct {
	net.Conn
	stall time.Duration
}

func (c stallingConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.stall))
	return c.Conn.Read(p)
}

// Write also extends the read that has been waiting on an idle connection.
func (c stallingConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.stall))
	return c.Conn.Write(p)
}

func (o Options) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{ServerName: o.ServerName,
		InsecureSkipVerify: o.Insecure} //nolint:gosec // Only on the user's own setting.
	if o.CA != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(o.CA)) {
			return nil, errors.New("the CA certificate is not PEM")
		}
	}

	if o.Certificate != "" || o.Key != "" {
		pair, err := tls.X509KeyPair([]byte(o.Certificate), []byte(o.Key))
		if err != nil {
			return nil, errors.New("the client certificate and its private key are not a matching PEM pair")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// Agent is what the user wants said at the end of each request's User-Agent.
type Agent string

// UserAgent takes it from TF_APPEND_USER_AGENT, as Terraform does.
func UserAgent(config backends.Config) Agent { return Agent(config.Getenv("TF_APPEND_USER_AGENT")) }

// Header puts tfout ahead of an SDK's own identity.
func (a Agent) Header(sdk string) string {
	return strings.Join(strings.Fields("tfout/"+version.Number+" "+sdk+" "+string(a)), " ")
}

type identifying struct {
	next  http.RoundTripper
	agent Agent
}

func (t identifying) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", t.agent.Header(request.Header.Get("User-Agent")))
	return t.next.RoundTrip(request)
}

var errDowngrade = fault.New(errPermanent, "refusing a redirect from https to plain http")

// checkRedirect is stricter than net/http, which forwards custom headers anywhere, and Authorization to subdomains
// and other ports.
func checkRedirect(request *http.Request, via []*http.Request) error {
	first := via[0].URL
	switch {
	case len(via) >= maxRedirects:
		return fault.New(errPermanent, "too many redirects")
	case first.Scheme == "https" && request.URL.Scheme != "https":
		return errDowngrade
	case request.URL.Host == first.Host:
		request.Header.Del("Referer")
	case request.Method != http.MethodGet:
		return fault.New(errPermanent, "refusing to send a request's body to another host")
	default:
		clear(request.Header)
	}
	return nil
}

// FollowingOneHandover returns a copy of client for a cluster whose standby nodes hand a request to the active one. It
// follows one 307 to any host, with the request's body and headers.
func FollowingOneHandover(client *http.Client) *http.Client {
	copied := *client
	copied.CheckRedirect = func(request *http.Request, via []*http.Request) error {
		switch {
		case request.Response.StatusCode != http.StatusTemporaryRedirect:
			return http.ErrUseLastResponse
		case len(via) > 1:
			// During an election, the node that was named may have just stood down.
			return Busy("redirected twice")
		case via[0].URL.Scheme == "https" && request.URL.Scheme != "https":
			return errDowngrade
		}
		return nil
	}
	return &copied
}
