package secrets

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/tfout/tfout/internal/jsonvalue"
)

// This file knows a secret by its name.

// secretEndings are the last words of such a name.
var secretEndings = []string{
	"password", "passwords", "passwd", "pass", "pwd", "passphrase", "secret", "secrets", "token", "tokens",
	"connection_string", "api_key", "apikey", "secret_key", "secret_access_key",
	"private_key", "private_key_pem", "private_key_openssh",
}

// IsNamedAsSecret takes db_password, DB-PASSWORD and dbPassword alike.
func IsNamedAsSecret(name string) bool { return mayEndAsSecret(name) && endsAsSecret(name) }

// lastLetters has the last two of each ending.
var lastLetters = func() (known [26][26]bool) {
	for _, ending := range secretEndings {
		known[ending[len(ending)-2]-'a'][ending[len(ending)-1]-'a'] = true
	}
	return known
}()

// mayEndAsSecret is a quick look at the last two letters, since every attribute of every host is asked about.
func mayEndAsSecret(name string) bool {
	if len(name) < 2 {
		return false
	}

	const lowerCase = 'a' - 'A'
	first, second := (name[len(name)-2]|lowerCase)-'a', (name[len(name)-1]|lowerCase)-'a'
	return first < 26 && second < 26 && lastLetters[first][second]
}

func endsAsSecret(name string) bool {
	name = snakeCase(name)
	for _, ending := range secretEndings {
		if rest, hasEnding := strings.CutSuffix(name, ending); hasEnding && (rest == "" || strings.HasSuffix(rest, "_")) {
			return true
		}
	}
	// The cloud-init and SQL kind: cipassword, rootpassword.
	return strings.HasSuffix(name, "password")
}

func snakeCase(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r == '-' || r == '.' || unicode.IsUpper(r) }) {
		return name
	}

	var snake strings.Builder
	var previous rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.NewReplacer("-", "_", ".", "_").Replace(snake.String())
}

// isAnsibleCredential is true for ansible_ssh_pass, ansible_become_password and the rest, of which every connection and
// become plugin has its own.
func isAnsibleCredential(name string) bool {
	isAnsibles := strings.HasPrefix(name, "ansible_") || strings.HasPrefix(name, "ansible-")
	return isAnsibles && IsNamedAsSecret(name) && !strings.HasSuffix(name, "_ask_pass")
}

func mayNameAnsibleCredential(raw []byte) bool { return bytes.Contains(raw, []byte(`"ansible`)) }

// mayNameSecret is a quick look at JSON, which errs towards yes.
func mayNameSecret(raw []byte) bool {
	for literal := range jsonvalue.Strings(raw) {
		if literal.IsKey && IsNamedAsSecret(jsonvalue.Text(literal.Quoted)) {
			return true
		}
	}
	return false
}

// holdsOwnKeys is true for an attribute whose keys the user chose. There a name says too little: a tag called Token is
// shown in every console, and a variable that is withheld by a guess would leave a play with a role's default.
func holdsOwnKeys(attribute string) bool {
	switch attribute {
	case "tags", "tags_all", "labels", "effective_labels", "terraform_labels", "variables", "vars", "nonsensitive_values":
		return true
	}
	return false
}
