package testkit

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// KeyPair is a certificate and its key, also as PEM.
type KeyPair struct {
	tls.Certificate
	CertPEM, KeyPEM string
}

// Certificate serves every server and client. Its public host names are only ever tunnelled to loopback.
var Certificate = sync.OnceValue(func() KeyPair {
	key := Must(rsa.GenerateKey(rand.Reader, 2048))
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1),
		Subject:      pkix.Name{CommonName: "tfout tests", Organization: []string{"system:masters"}},
		NotBefore:    time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: true, BasicConstraintsValid: true,
		KeyUsage:    x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment,
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		DNSNames: []string{
			"localhost", "*.example.test", "*.blob.azure.test", "*.blob.core.windows.net", "*.blob.core.usgovcloudapi.net",
			"*.blob.core.chinacloudapi.cn",
			"login.microsoftonline.com", "login.microsoftonline.us", "login.chinacloudapi.cn",
			"management.azure.com", "management.usgovcloudapi.net", "management.chinacloudapi.cn", "*.googleapis.com",
			"kms.us-east-1.amazonaws.com", "*.vault.azure.net", "*.z1.blob.storage.azure.net",
		},
	}
	signed := Must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))

	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	return KeyPair{Must(tls.X509KeyPair(certPEM, keyPEM)), string(certPEM), string(keyPEM)}
})

// RunIsolated is the body of a TestMain whose tests make requests. They get an empty home, none of the user's
// credentials, no way off loopback, and Certificate as the only trusted one.
func RunIsolated(m *testing.M) {
	home := Must(os.MkdirTemp("", "tfout-home-"))
	defer os.RemoveAll(home)

	needed := []string{"PATH", "TMPDIR", "TMP", "TEMP", "SYSTEMROOT", "GOCOVERDIR"}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if !slices.Contains(needed, strings.ToUpper(name)) {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"HOME": home, "USERPROFILE": home, "APPDATA": home,
		"HTTP_PROXY": RefusingProxy(), "HTTPS_PROXY": RefusingProxy(),
		"AWS_EC2_METADATA_DISABLED": "true", "GCE_METADATA_HOST": "127.0.0.1:1",
		"GODEBUG": "x509usefallbackroots=1",
	} {
		Check(os.Setenv(name, value))
	}

	roots := x509.NewCertPool()
	roots.AddCert(Certificate().Leaf)
	x509.SetFallbackRoots(roots)
	m.Run()
}
