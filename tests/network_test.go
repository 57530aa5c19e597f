//go:build linux

package tests

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// One certificate serves every server and client. Its public host names are only ever tunnelled to loopback.
var (
	certFile, keyFile string
	certPEM, keyPEM   string
	certificate       tls.Certificate
)

func makeCertificate() (err error) {
	key := must(rsa.GenerateKey(rand.Reader, 2048))
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "tfout tests", Organization: []string{"system:masters"}},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment,
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		DNSNames: []string{
			"localhost", "*.example.test", "*.blob.azure.test", "*.blob.core.windows.net", "*.blob.core.usgovcloudapi.net", "*.blob.core.chinacloudapi.cn",
			"login.microsoftonline.com", "login.microsoftonline.us", "login.chinacloudapi.cn",
			"management.azure.com", "management.usgovcloudapi.net", "management.chinacloudapi.cn", "*.googleapis.com", "kms.us-east-1.amazonaws.com",
		},
	}
	certPEM = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))}))
	keyPEM = string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
	// MinIO expects these two names.
	certFile, keyFile = filepath.Join(scratch, "certs", "public.crt"), filepath.Join(scratch, "certs", "private.key")
	check(os.MkdirAll(filepath.Dir(certFile), 0o700))
	check(os.WriteFile(certFile, []byte(certPEM), 0o600))
	check(os.WriteFile(keyFile, []byte(keyPEM), 0o600))
	certificate, err = tls.X509KeyPair([]byte(certPEM), []byte(keyPEM))
	return err
}

// server is a loopback HTTP server that remembers its requests.
type server struct {
	*httptest.Server
	address  string
	mutex    sync.Mutex
	requests []*http.Request
}

func serve(t testing.TB, secure bool, handler http.HandlerFunc) *server {
	s := &server{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
			body := must(io.ReadAll(r.Body))
			r.PostForm, _ = url.ParseQuery(string(body))
			r.Body = io.NopCloser(strings.NewReader(string(body)))
		}
		s.mutex.Lock()
		s.requests = append(s.requests, r.Clone(r.Context()))
		s.mutex.Unlock()
		handler(w, r)
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	if secure {
		s.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, ClientAuth: tls.RequestClientCert}
		s.StartTLS()
	} else {
		s.Start()
	}
	s.address = s.Listener.Addr().String()
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

// seen returns the requests whose path holds text.
func (s *server) seen(text string) []*http.Request {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r *http.Request) bool { return !strings.Contains(r.URL.Path, text) })
}

func (s *server) last(text string) *http.Request {
	seen := s.seen(text)
	if len(seen) == 0 {
		return &http.Request{URL: &url.URL{}}
	}
	return seen[len(seen)-1]
}

// forwardTo keeps the Host header, which signatures cover.
func forwardTo(upstream string) http.HandlerFunc {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(upstream)))
	proxy.Transport = &http.Transport{TLSClientConfig: &tls.Config{ServerName: "localhost"}, MaxIdleConnsPerHost: 100}
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	return proxy.ServeHTTP
}

func respond(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, encode(value))
}

// hang answers nothing until the client gives up.
func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

var refusingProxy = sync.OnceValue(func() string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "loopback only", http.StatusForbidden) }))
	return proxy.URL
})

// tunnel is an https proxy that sends each host to the loopback address that route gives.
func tunnel(t testing.TB, route func(host string) string) *server {
	return serve(t, false, func(w http.ResponseWriter, r *http.Request) {
		upstream, err := net.Dial("tcp", route(r.URL.Hostname()))
		if err != nil || r.Method != http.MethodConnect {
			http.Error(w, "loopback only", http.StatusForbidden)
			return
		}
		client, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go splice(client, upstream, 1<<62)
	})
}

func splice(client, upstream net.Conn, mostBytes int64) {
	go func() {
		_, _ = io.Copy(upstream, client)
		_ = upstream.Close()
	}()
	_, _ = io.CopyN(client, upstream, mostBytes)
	_ = client.Close()
}

// cutter relays any protocol, and drops each connection once so many bytes have come back.
func cutter(t testing.TB, upstream string, mostBytes int64) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go splice(client, must(net.Dial("tcp", upstream)), mostBytes)
		}
	}()
	return listener.Addr().String()
}

func freePort() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

// call makes one request of a store, and panics unless it succeeds.
func call(method, address, body string, header ...string) string {
	request := must(http.NewRequest(method, address, strings.NewReader(body)))
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response := must(http.DefaultClient.Do(request))
	defer response.Body.Close()
	reply := string(must(io.ReadAll(response.Body)))
	if response.StatusCode >= 300 {
		panic(method + " " + address + ": " + response.Status + " " + reply)
	}
	return reply
}

// silentListener takes connections and never says anything.
func silentListener(t testing.TB) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String()
}
