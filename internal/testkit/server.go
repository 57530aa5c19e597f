package testkit

import (
	"crypto/tls"
	"io"
	"log"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Server is a loopback HTTP server that remembers its requests.
type Server struct {
	*httptest.Server
	// Address is the host and port.
	Address string

	mutex    sync.Mutex
	requests []*http.Request
}

// Serve starts a server for the length of a test. The scheme is http or https.
func Serve(t testing.TB, scheme string, handler http.HandlerFunc) *Server {
	s := &Server{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
			body := Must(io.ReadAll(r.Body))
			r.PostForm, _ = url.ParseQuery(string(body))
			r.Body = io.NopCloser(strings.NewReader(string(body)))
		}
		s.mutex.Lock()
		s.requests = append(s.requests, r.Clone(r.Context()))
		s.mutex.Unlock()
		handler(w, r)
	}))

	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	if scheme == "https" {
		s.TLS = &tls.Config{Certificates: []tls.Certificate{Certificate().Certificate}, ClientAuth: tls.RequestClientCert}
		s.StartTLS()
	} else {
		s.Start()
	}

	s.Address = s.Listener.Addr().String()
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

// Seen returns the requests whose path holds text.
func (s *Server) Seen(text string) []*http.Request {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r *http.Request) bool {
		return !strings.Contains(r.URL.Path, text)
	})
}

// Last returns the latest of those, or an empty request.
func (s *Server) Last(text string) *http.Request {
	seen := s.Seen(text)
	if len(seen) == 0 {
		return &http.Request{URL: &url.URL{}}
	}
	return seen[len(seen)-1]
}

// Respond answers with JSON.
func Respond(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, Encode(value))
}

// Text answers every request with the same text.
func Text(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

// Status answers every request with a status alone.
func Status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

// Hang answers nothing until the client gives up.
func Hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// routes has the loopback address that stands in for each public host name.
var routes sync.Map

// RefusingProxy returns the URL of a proxy that lets nothing through, apart from what Route sends to a mock.
var RefusingProxy = sync.OnceValue(func() string {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		address, isRouted := routes.Load(r.URL.Hostname())
		if !isRouted || r.Method != http.MethodConnect {
			http.Error(w, "loopback only", http.StatusForbidden)
			return
		}

		upstream := Must(net.Dial("tcp", address.(string)))
		client, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go Splice(client, upstream, math.MaxInt64)
	})).URL
})

// Route sends a host's https requests to a mock, for the length of a test that does not run in parallel.
func Route(t testing.TB, host string, mock *Server) {
	routes.Store(host, mock.Address)
	t.Cleanup(func() { routes.Delete(host) })
}
