// Package sshagent serves private keys from memory to ssh, beside those of the user's own agent.
package sshagent

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

// SocketVariable tells ssh where its agent is.
const SocketVariable = "SSH_AUTH_SOCK"

// Key is a private key.
type Key struct {
	name    string
	private any
	public  []byte
}

// ParseKey takes a key in PEM or in OpenSSH's format. Its errors complete a sentence about the key, and never quote it.
func ParseKey(name, text string) (Key, error) {
	text = strings.TrimSpace(text)
	private, err := ssh.ParseRawPrivateKey([]byte(text))
	if _, isLocked := errors.AsType[*ssh.PassphraseMissingError](err); isLocked {
		return Key{}, fault.Hint(errors.New("is a key with a passphrase"), "add it to your own agent, with ssh-add")
	}

	var signer ssh.Signer
	if err == nil {
		signer, err = ssh.NewSignerFromKey(private)
	}
	if err != nil {
		return Key{}, fault.Hint(errors.New("is not a private key that ssh can use"),
			"of a tls_private_key, take private_key_openssh or private_key_pem")
	}
	return Key{name, private, signer.PublicKey().Marshal()}, nil
}

// IsIn is true for text that has the key in it, in any format, and also indented or inside JSON text.
func (k Key) IsIn(text string) bool {
	for _, found := range pemBlock().FindAllStringSubmatch(text, -1) {
		body := strings.Join(strings.Fields(escapedBreak().ReplaceAllString(found[2], " ")), "\n")
		body = strings.ReplaceAll(body, `\`, "")

		other, err := ParseKey("", "-----BEGIN "+found[1]+"-----\n"+body+"\n-----END "+found[1]+"-----")
		if err == nil && bytes.Equal(other.public, k.public) {
			return true
		}
	}
	return false
}

var (
	pemBlock = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)-----BEGIN ([A-Z ]*PRIVATE KEY)-----(.*?)-----END`)
	})
	escapedBreak = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\+[nrt]`) })
)

// Agent listens on a socket that only this user can reach.
type Agent struct {
	Socket   string
	listener net.Listener
}

// Start serves the keys until Close. usersSocket is that of the user's own agent, or empty.
func Start(keys []Key, usersSocket string) (*Agent, error) {
	keyring := agent.NewKeyring().(agent.ExtendedAgent)
	for _, key := range keys {
		if err := keyring.Add(agent.AddedKey{PrivateKey: key.private, Comment: "tfout " + key.name}); err != nil {
			return nil, fmt.Errorf("adding %s to the SSH agent: %w", key.name, err)
		}
	}

	// A socket's path can have about a hundred bytes.
	const maxParentLength = 70
	parent := os.TempDir()
	if len(parent) > maxParentLength {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(fileio.Absolute(parent), "tfout-")
	if err != nil {
		return nil, fmt.Errorf("starting the SSH agent: %w", err)
	}

	a := &Agent{Socket: filepath.Join(dir, "agent")}
	a.listener, err = net.Listen("unix", a.Socket)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the SSH agent: %w", err), os.Remove(dir))
	}
	go a.accept(keyring, usersSocket)
	return a, nil
}

// Close stops listening, and removes the socket.
func (a *Agent) Close() {
	_ = a.listener.Close()
	_ = os.RemoveAll(filepath.Dir(a.Socket))
}

func (a *Agent) accept(keyring agent.ExtendedAgent, usersSocket string) {
	for {
		client, err := a.listener.Accept()
		if err != nil {
			return
		}
		go serve(client, keyring, usersSocket)
	}
}

// serve gives each client its own connection to the user's agent, which ties a connection to one SSH session.
func serve(client net.Conn, keyring agent.ExtendedAgent, usersSocket string) {
	defer client.Close()

	served := keyring
	if users, err := net.Dial("unix", usersSocket); err == nil {
		defer users.Close()
		served = combined{agent.NewClient(users), keyring}
	}
	// It ends, with an error, when the client hangs up.
	_ = agent.ServeAgent(served, client)
}

// combined is the user's agent with further keys. Adding and removing keys work as they would without tfout.
type combined struct {
	agent.ExtendedAgent
	ours agent.ExtendedAgent
}

// List puts the state's keys first, since a server allows only a few tries.
func (c combined) List() ([]*agent.Key, error) {
	ours, err := c.ours.List()
	users, _ := c.ExtendedAgent.List()
	return append(ours, users...), err
}

func (c combined) SignWithFlags(key ssh.PublicKey, data []byte, flags agent.SignatureFlags) (*ssh.Signature, error) {
	if signature, err := c.ours.SignWithFlags(key, data, flags); err == nil {
		return signature, nil
	}
	return c.ExtendedAgent.SignWithFlags(key, data, flags)
}
