//go:build unix

package sshagent_test

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/tfout/tfout/internal/sshagent"
	"github.com/tfout/tfout/internal/testkit"
)

func asPEM(kind string, content []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}))
}

func asOpenSSH(key any) string {
	return string(pem.EncodeToMemory(testkit.Must(ssh.MarshalPrivateKey(key, ""))))
}

func newKey() ed25519.PrivateKey {
	_, key, err := ed25519.GenerateKey(nil)
	testkit.Check(err)
	return key
}

func start(t *testing.T, name, text, usersSocket string) *sshagent.Agent {
	started := testkit.Must(sshagent.Start([]sshagent.Key{testkit.Must(sshagent.ParseKey(name, text))}, usersSocket))
	t.Cleanup(started.Close)
	return started
}

// signers names the keys that an agent offers and can sign with.
func signers(t *testing.T, socket string) (names []string) {
	connection := testkit.Must(net.Dial("unix", socket))
	defer connection.Close()

	client := agent.NewClient(connection)
	for _, key := range testkit.Must(client.List()) {
		if err := key.Verify([]byte("data"), testkit.Must(client.Sign(key, []byte("data")))); err != nil {
			t.Error(err)
		}
		names = append(names, key.Comment)
	}
	return names
}

func TestEveryKeyFormat(t *testing.T) {
	withRSA := testkit.Must(rsa.GenerateKey(rand.Reader, 2048))
	withECDSA := testkit.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))

	for name, text := range map[string]string{
		"pkcs1":   asPEM("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(withRSA)),
		"sec1":    asPEM("EC PRIVATE KEY", testkit.Must(x509.MarshalECPrivateKey(withECDSA))),
		"pkcs8":   asPEM("PRIVATE KEY", testkit.Must(x509.MarshalPKCS8PrivateKey(newKey()))),
		"openssh": asOpenSSH(newKey()),
	} {
		testkit.Equal(t, signers(t, start(t, name, text, "").Socket), []string{"tfout " + name})
	}
}

func TestTheUsersKeysStayUsable(t *testing.T) {
	users := start(t, "own", asOpenSSH(newKey()), "")
	both := start(t, "state", asOpenSSH(newKey()), users.Socket)
	testkit.Equal(t, signers(t, both.Socket), []string{"tfout state", "tfout own"})

	users.Close()
	testkit.Equal(t, signers(t, both.Socket), []string{"tfout state"})
}

func TestTheSocketIsPrivateAndGoes(t *testing.T) {
	started := start(t, "key", asOpenSSH(newKey()), "")
	folder := filepath.Dir(started.Socket)
	testkit.Equal(t, testkit.Must(os.Stat(folder)).Mode().Perm(), os.FileMode(0o700))

	started.Close()
	_, err := os.Stat(folder)
	testkit.Equal(t, os.IsNotExist(err), true)
}

func TestWhatIsNoKey(t *testing.T) {
	_, err := sshagent.ParseKey("", testkit.Canary)
	testkit.Fails(t, err, nil, "not a private key")

	locked := testkit.Must(ssh.MarshalPrivateKeyWithPassphrase(newKey(), "", []byte("phrase")))
	_, err = sshagent.ParseKey("", string(pem.EncodeToMemory(locked)))
	testkit.Fails(t, err, nil, "passphrase")
}

func TestAKeyIsFoundInAnotherFormat(t *testing.T) {
	private := newKey()
	key := testkit.Must(sshagent.ParseKey("", asOpenSSH(private)))

	testkit.Equal(t, key.IsIn(asPEM("PRIVATE KEY", testkit.Must(x509.MarshalPKCS8PrivateKey(private)))), true)
	testkit.Equal(t, key.IsIn(asOpenSSH(newKey())), false)
}
