package encryption

import (
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

const pullHint = "use `tofu state pull | tfout vars -`"

// errNotUsed marks a method whose key provider left nothing in the envelope, as after a rotation.
var errNotUsed = errors.New("not used for this state")

type envelopeV0 struct {
	// Meta holds what each key provider needs to arrive at the same key again, as JSON.
	Meta    map[string][]byte `json:"meta"`
	Data    []byte            `json:"encrypted_data"`
	Version string            `json:"encryption_version"`
}

// Decrypt returns the state in an envelope, trying the configured method and then each fallback.
func Decrypt(ctx context.Context, terraform *hcleval.Config, providers KeyProviders, raw []byte) ([]byte, error) {
	var envelope envelopeV0
	if json.Unmarshal(raw, &envelope) != nil {
		return nil, errors.New("damaged state: its encrypted envelope is malformed")
	}
	plain, err := envelope.open(ctx, terraform, providers)
	if err == nil {
		return plain, nil
	}

	return nil, fault.WithAdvice(fmt.Errorf("the state is encrypted: %w", err), func(spell fault.Speller) string {
		if own := fault.HintOf(err, spell); own != "" {
			return own + "; or " + pullHint
		}
		return pullHint
	})
}

func (e envelopeV0) open(ctx context.Context, terraform *hcleval.Config, providers KeyProviders) ([]byte, error) {
	if e.Version != "v0" {
		return nil, fmt.Errorf("encryption version %q is newer than this tfout reads", e.Version)
	}
	c, err := loadConfig(terraform)
	if err != nil {
		return nil, err
	}

	used := fault.List(slices.Sorted(maps.Keys(e.Meta)))
	var firstErr error
	for _, method := range c.methods {
		if method == "" || isUnencrypted(method) {
			continue
		}
		plain, err := e.openWith(ctx, keyring{c, providers, e.Meta}, method)
		if err == nil {
			return plain, nil
		}
		if firstErr == nil || errors.Is(firstErr, errNotUsed) {
			firstErr = err
		}
	}

	if errors.Is(firstErr, errNotUsed) {
		return nil, fmt.Errorf("no configured method uses its key provider (%s)", used)
	}
	return nil, cmp.Or(firstErr, fault.Hint(fmt.Errorf("no encryption is configured for its key provider (%s)", used),
		"set "+variable+", or name the directory that has the encryption block"))
}

func isUnencrypted(method string) bool { return strings.HasPrefix(method, "method.unencrypted.") }

func (e envelopeV0) openWith(ctx context.Context, keys keyring, method string) ([]byte, error) {
	fields, kind, err := keys.block(method)
	if err != nil {
		return nil, err
	}

	if kind != "aes_gcm" {
		return nil, fmt.Errorf("method %s is not supported, only aes_gcm", kind)
	}
	provider, err := reference(fields["keys"].Expression, "key_provider")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", method, err)
	}

	var aad []byte
	if field, present := fields["aad"]; present {
		value, err := keys.terraform.Evaluate(field)
		if err != nil {
			return nil, err
		}
		if json.Unmarshal(jsonvalue.Encode(value), &aad) != nil {
			return nil, fmt.Errorf("%s: aad must be a list of byte values", method)
		}
	}

	key, err := keys.key(ctx, provider, nil)
	if err != nil {
		return nil, err
	}

	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, fmt.Errorf("%s gives a key of %d bytes, which AES cannot use", provider, len(key))
	}

	sealed, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}

	plain, err := sealed.Open(nil, nil, e.Data, aad)
	if err != nil {
		return nil, fault.Hint(fmt.Errorf("%s does not open it: wrong passphrase, key or aad, or damaged data", provider),
			"check "+variable+" and the encryption block")
	}
	return plain, nil
}

// CheckPlain refuses an unencrypted state where the directory's configuration has OpenTofu refuse it: anyone who can
// write to the store could have put it there. TF_ENCRYPTION alone does not count, since it covers every source of a
// call, piped ones included.
func CheckPlain(terraform *hcleval.Config) error {
	if bodies, err := terraform.Encryption(); err != nil || len(bodies) == 0 {
		return err
	}
	c, err := loadConfig(terraform)
	if err != nil || len(c.methods) == 0 || slices.ContainsFunc(c.methods, isUnencrypted) {
		return err
	}
	return fault.Hint(errors.New("the state is not encrypted, but the configuration requires that"),
		"add an unencrypted fallback method while migrating, or name the state by its URL or path")
}
