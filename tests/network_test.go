//go:build linux

package tests

import (
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

// The files of the certificate that serves every server and client.
var certFile, keyFile string

func writeCertificate() {
	// MinIO expects these two names.
	certFile = testkit.Write(filepath.Join(scratch, "certs", "public.crt"), certPEM)
	keyFile = testkit.Write(filepath.Join(scratch, "certs", "private.key"), keyPEM)
}

// forwardTo keeps the Host header, which signatures cover.
func forwardTo(upstream string) http.HandlerFunc {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(upstream)))
	proxy.Transport = &http.Transport{TLSClientConfig: &tls.Config{ServerName: "localhost"}, MaxIdleConnsPerHost: 100}
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	return proxy.ServeHTTP
}

// tunnel is an https proxy that sends each host to the loopback address that route gives.
func tunnel(t testing.TB, route func(host string) string) *server {
	return serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
		upstream, err := net.Dial("tcp", route(r.URL.Hostname()))
		if err != nil || r.Method != http.MethodConnect {
			http.Error(w, "loopback only", http.StatusForbidden)
			return
		}
		client, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go testkit.Splice(client, upstream, 1<<62)
	})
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
