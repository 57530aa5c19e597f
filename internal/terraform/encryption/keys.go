package encryption

import (
	"cmp"
	"context"
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"maps"
	"slices"
	"strconv"

	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// The file chooses the work, so it is capped. OpenTofu's defaults are 600,000 iterations and 32 bytes.
const (
	maxIterations = 5_000_000
	maxKeyLength  = 128
)

// KeyProvider returns a state's key, from the settings in its key_provider block and the metadata that it left in
// the envelope.
type KeyProvider func(ctx context.Context, settings map[string]any, metadata []byte, env environ.Env) ([]byte, error)

// KeyProviders holds them by type. pbkdf2 is built in, since it needs no service and can chain to the others.
type KeyProviders map[string]KeyProvider

// keyring finds the keys of one envelope.
type keyring struct {
	*config
	providers KeyProviders
	meta      map[string][]byte
}

// key returns a provider's key for this envelope. Via lists the providers that chain to it.
func (k keyring) key(ctx context.Context, provider string, via []string) ([]byte, error) {
	if slices.Contains(via, provider) {
		return nil, fmt.Errorf("%s chains to itself", provider)
	}
	fields, kind, err := k.block(provider)
	if err != nil {
		return nil, err
	}

	alias, err := k.text(fields, "encrypted_metadata_alias")
	if err != nil {
		return nil, err
	}

	meta, used := k.meta[cmp.Or(alias, provider)]
	var key []byte
	switch {
	case !used:
		return nil, errNotUsed
	case kind == "pbkdf2":
		key, err = k.derive(ctx, fields, meta, append(via, provider))
	case k.providers[kind] != nil:
		key, err = k.ask(ctx, k.providers[kind], fields, meta)
	default:
		supported := append(slices.Collect(maps.Keys(k.providers)), "pbkdf2")
		return nil, fmt.Errorf("key provider %s is not supported, only %s", kind, fault.List(supported))
	}

	if err != nil {
		return nil, fmt.Errorf("%s: %w", provider, err)
	}
	return key, nil
}

func (k keyring) ask(ctx context.Context, provider KeyProvider, fields hcleval.Fields, meta []byte) ([]byte, error) {
	settings, err := k.terraform.EvaluateAll(fields)
	if err != nil {
		return nil, err
	}
	return provider(ctx, settings, meta, k.terraform.Env())
}

func (k keyring) derive(ctx context.Context, fields hcleval.Fields, rawMeta []byte, via []string) ([]byte, error) {
	var meta struct {
		Salt       []byte `json:"salt"`
		Iterations int    `json:"iterations"`
		Hash       string `json:"hash_function"`
		KeyLength  int    `json:"key_length"`
	}

	err := json.Unmarshal(rawMeta, &meta)
	newHash := map[string]func() hash.Hash{"sha256": sha256.New, "sha512": sha512.New}[meta.Hash]
	if err != nil || newHash == nil || meta.Iterations < 1 || meta.KeyLength < 1 || meta.KeyLength > maxKeyLength {
		return nil, errors.New("its parameters in the state are damaged")
	}

	configured, err := k.text(fields, "iterations")
	if err != nil {
		return nil, err
	}

	if allowed, _ := strconv.Atoi(configured); meta.Iterations > max(allowed, maxIterations) {
		return nil, fault.Hint(
			fmt.Errorf("the state asks for %d iterations, and the limit is %d", meta.Iterations, max(allowed, maxIterations)),
			"if that is right, set iterations in the key provider")
	}

	passphrase, err := k.passphrase(ctx, fields, via)
	if err != nil {
		return nil, err
	}

	return connect.Once(ctx, connect.Key("pbkdf2", passphrase, meta), func() ([]byte, error) {
		return pbkdf2.Key(newHash, passphrase, meta.Salt, meta.Iterations, meta.KeyLength)
	})
}

func (k keyring) passphrase(ctx context.Context, fields hcleval.Fields, via []string) (string, error) {
	chain, chained := fields["chain"]
	if !chained {
		passphrase, err := k.text(fields, "passphrase")
		if err == nil && passphrase == "" {
			err = errors.New("it has no passphrase")
		}
		return passphrase, err
	}

	provider, err := reference(chain.Expression, "key_provider")
	if err != nil {
		return "", err
	}
	key, err := k.key(ctx, provider, via)
	return string(key), err
}
