package connect

import (
	"cmp"
	"net"
	"net/url"
	"strings"
)

// ServerOf returns an http or https URL's HOST:PORT, spelt so that two URLs on one server give the same text.
func ServerOf(address *url.URL) string {
	host := strings.TrimSuffix(strings.ToLower(address.Hostname()), ".")
	if host == "localhost" {
		host = "127.0.0.1"
	}

	defaultPort := "80"
	if address.Scheme == "https" {
		defaultPort = "443"
	}
	return net.JoinHostPort(host, cmp.Or(address.Port(), defaultPort))
}
