package reach

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"

	"github.com/tfout/tfout/internal/fault"
)

// This file says which host key ssh accepts.

func keyOptions(h Host) ([]string, error) {
	switch {
	case h.Key != "":
		return pinOptions(h)
	case h.Machine != "":
		// An alias alone would have ssh refuse every new machine where it cannot ask.
		return []string{"HostKeyAlias=" + alias(h.Machine), "StrictHostKeyChecking=accept-new"}, nil
	}
	return nil, nil
}

var plainAlias = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w][\w./-]{0,149}$`) })

// alias is in lower case, as ssh would make it.
func alias(machine string) string {
	if plainAlias().MatchString(machine) {
		return strings.ToLower(machine)
	}
	return fmt.Sprintf("tfout.%.16x", sha256.Sum256([]byte(machine)))
}

// pinScript is run by ssh with the host's name and the key that the server offered. ssh takes the first value of each
// option, and the user's come first, so StrictHostKeyChecking alone would lose to a lax one. But it always gives up
// when this command fails.
const pinScript = `/bin/sh -c 'case $1 in %[2]s|NONE) echo "$0" %[1]s %[2]s;; ` +
	`*) echo Host key verification failed: it is not the key that the state has >&2; exit 1;; esac' %%H %%K`

func pinOptions(h Host) ([]string, error) {
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(h.Key))
	if _, isCertificate := key.(*ssh.Certificate); err != nil || isCertificate {
		return nil, fault.Hint(fmt.Errorf("the host_key of host %q, from %s, is not a public key", h.Name, h),
			"it must be like the line in ssh_host_ed25519_key.pub, or a tls_private_key's public_key_openssh")
	}

	algorithms := key.Type()
	if algorithms == ssh.KeyAlgoRSA {
		algorithms = ssh.KeyAlgoRSASHA512 + "," + ssh.KeyAlgoRSASHA256
	}
	// The key is encoded afresh, so no text of the state's is in the command.
	script := fmt.Sprintf(pinScript, key.Type(), base64.StdEncoding.EncodeToString(key.Marshal()))
	return []string{
		"KnownHostsCommand=" + script, "HostKeyAlgorithms=" + algorithms, "StrictHostKeyChecking=yes",
		"NoHostAuthenticationForLocalhost=no", "UpdateHostKeys=no", "CheckHostIP=no",
	}, nil
}
