// Package openbao is OpenTofu's openbao key provider, which works with Vault's transit engine too.
package openbao

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// Name is the provider's type in an encryption block.
const Name = "openbao"

type wrappedKey struct {
	// Ciphertext is the engine's own text, as in vault:v1:...
	Ciphertext []byte `json:"ciphertext"`
	// Associated is in base64, as the engine takes it.
	Associated string `json:"associated_data"`
}

// Key asks the transit engine to unwrap a state's key.
func Key(ctx context.Context, settings map[string]any, metadata []byte, env environ.Env) ([]byte, error) {
	service := connect.KeyService[wrappedKey]{
		Name: Name, Right: "update on the key's decrypt path", Unwrap: unwrap,
		Settings: slices.Concat([]backends.Setting{
			{Name: "key_name", Required: true},
			{Name: "address", Env: []string{"BAO_ADDR", "VAULT_ADDR"}},
			{Name: "token", Env: []string{"BAO_TOKEN", "VAULT_TOKEN"}, Secret: true},
			{Name: "transit_engine_path"},
		}, backends.Ignored("key_length", "associated_data")),
	}
	return service.Key(ctx, settings, metadata, env)
}

func unwrap(ctx context.Context, config backends.Config, wrapped wrappedKey) ([]byte, error) {
	if len(wrapped.Ciphertext) == 0 {
		return nil, connect.ErrDamagedKey
	}
	caller, server, err := dial(ctx, config)
	if err != nil {
		return nil, err
	}
	address, err := url.JoinPath(server,
		"v1", cmp.Or(config.Text("transit_engine_path"), "transit"), "decrypt", config.Text("key_name"))
	if err != nil {
		return nil, fault.Usage("address is not a valid URL")
	}

	request := map[string]string{"ciphertext": string(wrapped.Ciphertext)}
	if wrapped.Associated != "" {
		request["associated_data"] = wrapped.Associated
	}
	var reply struct{ Data struct{ Plaintext []byte } }
	err = caller.PostJSON(ctx, address, jsonvalue.Encode(request), &reply)
	if connect.StatusOf(err).Status == http.StatusPreconditionFailed {
		// A node answers so until it has caught up with the one that issued the token.
		return nil, fault.Mark(backends.ErrTemporary, err)
	}
	return reply.Data.Plaintext, err
}
