// Package consul reads a state from Consul's key-value store.
package consul

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

const (
	workspaceMarker   = "-env:"
	tokenFileVariable = "CONSUL_HTTP_TOKEN_FILE" //nolint:gosec // A variable's name.
)

// Driver returns the consul backend.
func Driver() backends.Driver {
	return backends.Driver{
		Name: "consul",
		Settings: append([]backends.Setting{
			{Name: "path", Required: true, Help: "The default workspace's key; others are at `PATH-env:WORKSPACE`."},
			{
				Name: "address", Env: []string{"CONSUL_HTTP_ADDR"},
				Help: "`HOST:PORT`, a URL or `unix://PATH`; default `127.0.0.1:8500`.",
			},
			{Name: "scheme", Help: "`http` or `https`; the default follows `CONSUL_HTTP_SSL`."},
			{
				Name: "datacenter", Server: true,
				Help: "Default: the agent's. `CONSUL_NAMESPACE` and `CONSUL_PARTITION` apply too.",
			},
			{
				Name: "access_token", Env: []string{"CONSUL_HTTP_TOKEN"}, Secret: true,
				Help: "An ACL token. `CONSUL_HTTP_TOKEN_FILE` beats the variable.",
			},
			{
				Name: "http_auth", Env: []string{"CONSUL_HTTP_AUTH"}, Secret: true,
				Help: "`USER[:PASSWORD]` for basic authentication.",
			},
			{
				Name: "ca_file", Env: []string{"CONSUL_CACERT"},
				Help: "The CA. `CONSUL_CAPATH`, `CONSUL_TLS_SERVER_NAME` and `CONSUL_HTTP_SSL_VERIFY` apply too.",
			},
			{Name: "cert_file", Env: []string{"CONSUL_CLIENT_CERT"}, Help: "A client certificate."},
			{Name: "key_file", Env: []string{"CONSUL_CLIENT_KEY"}, Help: "Its key."},
			{Name: "lock", Type: backends.Bool, LockOnly: true, Help: "Whether runs lock the state; default true."},
		}, backends.Ignored("gzip")...),
		Bound: []backends.BoundCredential{
			{Setting: "access_token", Address: "address", Variable: tokenVariable, Server: serverName},
			{Setting: "http_auth", Address: "address", Variable: loginVariable, Server: serverName},
		},
		Locate: func(config backends.Config) string {
			_, host, _ := server(config)
			return "consul://" + host + "/" + stateKey(config)
		},
		Open:       open,
		Workspaces: workspaces,
		Lock:       lock,
	}
}

func stateKey(config backends.Config) string {
	key := strings.TrimPrefix(config.Text("path"), "/")
	if config.InDefaultWorkspace() {
		return key
	}
	return key + workspaceMarker + config.Workspace
}

// server returns a socket's path only for a unix:// address.
func server(config backends.Config) (scheme, host, socket string) {
	scheme = "http"
	if secure, _ := strconv.ParseBool(config.Getenv("CONSUL_HTTP_SSL")); secure {
		scheme = "https"
	}

	scheme, host = cmp.Or(config.Text("scheme"), scheme), cmp.Or(config.Text("address"), "127.0.0.1:8500")
	if written, rest, found := strings.Cut(host, "://"); found {
		if written == "unix" {
			return "http", "localhost", rest
		}
		// As in Consul's client, an http:// address does not turn off TLS that was asked for.
		host = rest
		if written == "https" {
			scheme = written
		}
	}
	return scheme, strings.TrimSuffix(host[strings.LastIndex(host, "@")+1:], "/"), ""
}

func serverName(config backends.Config) string {
	scheme, host, socket := server(config)
	if socket != "" {
		return "unix://" + socket
	}

	address, err := url.Parse(scheme + "://" + host)
	if err != nil {
		return ""
	}
	return connect.ServerOf(address)
}

// tokenVariable names the variable that gives the token, or its file.
func tokenVariable(config backends.Config) string {
	if config.Getenv(tokenFileVariable) != "" && !config.Given("access_token") {
		return tokenFileVariable
	}
	return config.Variable("access_token")
}

func loginVariable(config backends.Config) string { return config.Variable("http_auth") }

type store struct {
	connect.Caller
	base       string
	query      url.Values
	credential string
}

func dial(ctx context.Context, config backends.Config) (store, error) {
	scheme, host, socket := server(config)
	if strings.Contains(config.Text("address"), "@") {
		return store{}, fault.Usage("the address takes no user or password; use http_auth")
	}

	options, err := tlsOptions(config)
	if err != nil {
		return store{}, fault.Mark(fault.ErrUsage, err)
	}

	options.Socket = socket
	s := store{Caller: connect.Caller{Header: http.Header{}}, base: scheme + "://" + host + "/v1/kv/", query: url.Values{}}
	s.Client, err = connect.Client(ctx, config, options)
	if err != nil {
		return s, fault.Mark(fault.ErrUsage, err)
	}

	for name, value := range map[string]string{"dc": config.Text("datacenter"), "ns": config.Getenv("CONSUL_NAMESPACE"),
		"partition": config.Getenv("CONSUL_PARTITION")} {
		if value != "" {
			s.query.Set(name, value)
		}
	}

	if login := config.Text("http_auth"); login != "" {
		user, password, _ := strings.Cut(login, ":")
		s.Header.Set("Authorization", connect.BasicAuth(user, password))
		s.credential = "basic authentication"
	}

	token := config.Text("access_token")
	if tokenVariable(config) == tokenFileVariable {
		stored, err := fileio.ReadText(config.Getenv(tokenFileVariable))
		if err != nil {
			return s, fmt.Errorf("%s: %w", tokenFileVariable, err)
		}
		token = cmp.Or(strings.TrimSpace(string(stored)), token)
	}

	if token != "" {
		s.Header.Set("X-Consul-Token", token)
		s.credential = "ACL token"
	}
	return s, nil
}

func tlsOptions(config backends.Config) (options connect.Options, err error) {
	read := func(paths ...string) (text string) {
		for _, path := range paths {
			if path != "" {
				content, readErr := fileio.ReadText(config.Path(path))
				text, err = text+string(content)+"\n", errors.Join(err, readErr)
			}
		}
		return text
	}

	authorities := []string{config.Text("ca_file")}
	if folder := config.Getenv("CONSUL_CAPATH"); folder != "" && !config.Has("ca_file") {
		authorities, _ = filepath.Glob(filepath.Join(folder, "*"))
	}

	verify, parseErr := strconv.ParseBool(config.Getenv("CONSUL_HTTP_SSL_VERIFY"))
	options = connect.Options{
		CA: read(authorities...), Certificate: read(config.Text("cert_file")), Key: read(config.Text("key_file")),
		ServerName: config.Getenv("CONSUL_TLS_SERVER_NAME"), Insecure: parseErr == nil && !verify,
	}
	return options, err
}

// url asks for a key's entry, with mode "raw" for its value alone, or with "keys" for the keys that start with it.
func (s store) url(key, mode string) string {
	return s.base + (&url.URL{Path: "/" + key}).
		EscapedPath()[1:] + "?" + strings.Trim(mode+"&"+s.query.Encode(), "&")
}

func workspaces(ctx context.Context, config backends.Config) ([]string, error) {
	s, err := dial(ctx, config)
	if err != nil {
		return nil, err
	}

	path := strings.TrimPrefix(config.Text("path"), "/")
	var keys []string
	err = s.GetJSON(ctx, s.url(path, "keys"), &keys)
	if errors.Is(err, backends.ErrDenied) {
		return nil, fault.Hint(err, deniedHint)
	}
	if err != nil && !errors.Is(err, backends.ErrNotFound) {
		return nil, err
	}

	var names []string
	for _, key := range keys {
		// Chunks and locks are below a workspace's key.
		if name, isWorkspace := strings.CutPrefix(key, path+workspaceMarker); isWorkspace && !strings.Contains(name, "/") {
			names = append(names, name)
		}
		if key == path {
			names = append(names, backends.DefaultWorkspace)
		}
	}
	return names, nil
}
