package document

import (
	"bytes"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
)

const (
	vaultTag    = "!vault"
	vaultHeader = "$ANSIBLE_VAULT;"
)

// Vault holds what Ansible has decrypted, by its ciphertext. An entry is nil if Ansible could not. The map is nil
// where there is no Ansible to ask: only Ansible knows where the passwords are.
type Vault map[string]*string

// Encrypted is the error for a file with ciphertexts that Ansible has not yet been asked about.
type Encrypted struct{ Texts []string }

func (Encrypted) Error() string { return "the config file is under Ansible Vault" }

// ParseVaulted is Parse for a file that may be under Ansible Vault, whole or by value.
func ParseVaulted(data []byte, file string, env environ.Env, vault Vault) (Node, error) {
	if bytes.HasPrefix(data, []byte(vaultHeader)) {
		if _, asked := vault[string(data)]; vault != nil && !asked {
			return Node{}, Encrypted{[]string{string(data)}}
		}
		plain, err := vault.open(string(data), file)
		if err != nil {
			return Node{}, err
		}
		data = []byte(plain)
	}

	root, err := Parse(data, file, env)
	if err != nil || vault == nil {
		return root, err
	}
	if texts := vault.missingIn(root.node); len(texts) > 0 {
		return Node{}, Encrypted{texts}
	}
	root.vault = vault
	return root, nil
}

func (v Vault) missingIn(node *yaml.Node) (texts []string) {
	if _, asked := v[node.Value]; node.Tag == vaultTag && !asked {
		return []string{node.Value}
	}
	for _, child := range node.Content {
		texts = append(texts, v.missingIn(child)...)
	}
	return texts
}

func (v Vault) open(ciphertext, position string) (string, error) {
	switch {
	case v == nil:
		return "", fault.Hint(fault.Usage("%s: only tfout's Ansible plugins can read what is under Ansible Vault", position),
			"use the inventory plugin, or pass the value in a variable, as ${NAME}")
	case !strings.HasPrefix(ciphertext, vaultHeader):
		return "", fault.Hint(fault.Usage("%s: what follows !vault is not encrypted", position),
			"paste what `ansible-vault encrypt_string` prints")
	case v[ciphertext] == nil:
		return "", fault.Hint(fault.Usage("%s: Ansible has no vault password that decrypts it", position),
			"give Ansible --ask-vault-pass or --vault-password-file")
	}
	return *v[ciphertext], nil
}
