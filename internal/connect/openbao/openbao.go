// Package openbao is OpenTofu's openbao key provider, which works with Vault's transit engine too.
package openbao

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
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
	address, err := url.JoinPath(cmp.Or(config.Text("address"), "https://127.0.0.1:8200"),
		"v1", cmp.Or(config.Text("transit_engine_path"), "transit"), "decrypt", config.Text("key_name"))
	if err != nil {
		return nil, fault.Usage("address is not a valid URL")
	}
	caller, err := dial(ctx, config)
	if err != nil {
		return nil, err
	}

	request := map[string]string{"ciphertext": string(wrapped.Ciphertext)}
	if wrapped.Associated != "" {
		request["associated_data"] = wrapped.Associated
	}
	var reply struct{ Data struct{ Plaintext []byte } }
	err = caller.PostJSON(ctx, address, jsonvalue.Encode(request), &reply)
	return reply.Data.Plaintext, err
}

// dial obeys the variables of OpenBao's own client, each of which has Vault's as a fallback.
func dial(ctx context.Context, config backends.Config) (connect.Caller, error) {
	variable := func(name string) string { return cmp.Or(config.Getenv("BAO_"+name), config.Getenv("VAULT_"+name)) }

	options := connect.Options{CA: variable("CACERT_BYTES"), ServerName: variable("TLS_SERVER_NAME")}
	options.Insecure, _ = strconv.ParseBool(variable("SKIP_VERIFY"))
	files := map[string]*string{"CACERT": &options.CA, "CLIENT_CERT": &options.Certificate, "CLIENT_KEY": &options.Key}
	for name, field := range files {
		if path := variable(name); path != "" {
			text, err := fileio.ReadText(path)
			if err != nil {
				return connect.Caller{}, err
			}
			*field = string(text)
		}
	}

	header := http.Header{"X-Vault-Request": {"true"}}
	for name, value := range map[string]string{"Token": config.Text("token"), "Namespace": variable("NAMESPACE")} {
		if value != "" {
			header.Set("X-Vault-"+name, value)
		}
	}

	client, err := connect.Client(ctx, config, options)
	return connect.Caller{Client: client, Header: header}, err
}
