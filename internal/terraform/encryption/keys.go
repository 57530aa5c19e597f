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
	"slices"
	"strconv"

	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// The file chooses the work, so it is capped. OpenTofu's defaults are 600,000 iterations and 32 bytes.
const (
	mostIterations = 5_000_000
	longestKey     = 128
)

type keyring struct {
	*config
	meta map[string][]byte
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
	case kind == "aws_kms":
		key, err = k.unwrap(ctx, fields, meta)
	default:
		return nil, fmt.Errorf("key provider %s is not supported, only pbkdf2 and aws_kms", kind)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", provider, err)
	}
	return key, nil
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
	if err != nil || newHash == nil || meta.Iterations < 1 || meta.KeyLength < 1 || meta.KeyLength > longestKey {
		return nil, errors.New("its parameters in the state are damaged")
	}
	configured, err := k.text(fields, "iterations")
	if err != nil {
		return nil, err
	}
	if allowed, _ := strconv.Atoi(configured); meta.Iterations > max(allowed, mostIterations) {
		return nil, fault.Hint(fmt.Errorf("the state asks for %d iterations, and the limit is %d", meta.Iterations, max(allowed, mostIterations)),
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
