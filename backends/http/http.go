// Package http reads a state with one GET, as from GitLab.
package http

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
)

// Driver returns the http backend. It takes any http:// or https:// URL, so it goes last among drivers that do.
func Driver() backends.Driver {
	return backends.Driver{
		Name: "http",
		Settings: append([]backends.Setting{
			{
				Name: "address", Env: []string{"TF_HTTP_ADDRESS"}, Required: true, Server: true,
				Help: "The state's URL. Its user, password and query are never shown.",
			},
			{Name: "username", Env: []string{"TF_HTTP_USERNAME"}, Help: "The user for basic authentication."},
			{Name: "password", Env: []string{"TF_HTTP_PASSWORD"}, Secret: true, Help: "The password, or a GitLab token."},
			{Name: "headers", Type: backends.Map, Secret: true, Help: "Further request headers."},
			{
				Name: "client_ca_certificate_pem", Env: []string{"TF_HTTP_CLIENT_CA_CERTIFICATE_PEM"},
				Help: "The CA to trust in place of the system's, as PEM text.",
			},
			{
				Name: "client_certificate_pem", Env: []string{"TF_HTTP_CLIENT_CERTIFICATE_PEM"},
				Help: "A client certificate, as PEM text.",
			},
			{
				Name: "client_private_key_pem", Env: []string{"TF_HTTP_CLIENT_PRIVATE_KEY_PEM"}, Secret: true,
				Help: "Its key, as PEM text.",
			},
			{Name: "skip_cert_verification", Type: backends.Bool, Help: "Do not verify TLS certificates."},
		}, backends.Ignored("update_method", "lock_address", "lock_method", "unlock_address", "unlock_method",
			"retry_max", "retry_wait_min", "retry_wait_max")...),
		Bound: []backends.BoundCredential{
			{Setting: "password", Address: "address", Variable: passwordVariable, Server: server},
		},
		Locate:   locate,
		Open:     open,
		Versions: versions,
		ParseURL: func(text string) (map[string]any, error) {
			if !strings.HasPrefix(text, "http://") && !strings.HasPrefix(text, "https://") {
				return nil, nil
			}
			return map[string]any{"address": text}, nil
		},
	}
}

func parseAddress(config backends.Config) (*url.URL, error) {
	address, err := url.Parse(config.Text("address"))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, fault.Hint(fault.Usage("the address is not a valid http or https URL"),
			"percent-encode a password in it, or set TF_HTTP_PASSWORD")
	}
	return address, nil
}

func locate(config backends.Config) string {
	address, err := parseAddress(config)
	if err != nil {
		return "http backend"
	}
	return address.Scheme + "://" + address.Host + address.EscapedPath()
}

func server(config backends.Config) string {
	address, err := parseAddress(config)
	if err != nil {
		return ""
	}
	return connect.ServerOf(address)
}

func open(ctx context.Context, config backends.Config) (*backends.Stream, error) {
	store, err := dial(ctx, config)
	if err != nil {
		return nil, err
	}
	if config.Version != "" {
		return store.getVersion(ctx, config.Version)
	}
	return store.get(ctx, store.address)
}

// store is one state's address, with the credential for it.
type store struct {
	connect.Caller
	address    *url.URL
	credential string
}

func dial(ctx context.Context, config backends.Config) (store, error) {
	if !config.InDefaultWorkspace() {
		return store{}, fault.Hint(fault.Usage("the http backend has no workspaces, so %q cannot apply", config.Workspace),
			"give each state its own address")
	}
	address, err := parseAddress(config)
	if err != nil {
		return store{}, err
	}

	header, credential, err := authenticate(config, address)
	if err != nil {
		return store{}, err
	}

	client, err := connect.Client(ctx, config, connect.Options{
		CA: config.Text("client_ca_certificate_pem"), Certificate: config.Text("client_certificate_pem"),
		Key:      config.Text("client_private_key_pem"),
		Insecure: config.Bool("skip_cert_verification"),
	})
	if err != nil {
		return store{}, fault.Mark(fault.ErrUsage, err)
	}
	return store{connect.Caller{Client: client, Header: header}, address, credential}, nil
}

func (s store) get(ctx context.Context, address *url.URL) (*backends.Stream, error) {
	body, written, err := s.GetDated(ctx, address.String())
	if errors.Is(err, backends.ErrDenied) {
		err = fault.Hint(err,
			"set TF_HTTP_USERNAME and TF_HTTP_PASSWORD; on GitLab the password is a token with the api scope")
	}

	if err != nil {
		return nil, err
	}
	return &backends.Stream{ReadCloser: body, Credential: s.credential, Written: written}, nil
}

// login is for basic authentication, which is used only if there is a user.
type login struct {
	user, password string
	// variable is the one that gave the password, if any.
	variable string
}

func findLogin(config backends.Config, address *url.URL) login {
	who := login{user: config.Text("username"), password: config.Text("password"), variable: config.Variable("password")}
	if address.User == nil || config.Given("username") {
		return who
	}

	who.user = address.User.Username()
	if inURL, hasPassword := address.User.Password(); hasPassword {
		who.password, who.variable = inURL, ""
	}
	return who
}

func passwordVariable(config backends.Config) string {
	address, err := parseAddress(config)
	if err != nil {
		return ""
	}

	who := findLogin(config, address)
	if who.user == "" {
		return ""
	}
	return who.variable
}

// authenticate moves the URL's user into a header, so that the redirect rule covers it.
func authenticate(config backends.Config, address *url.URL) (header http.Header, credential string, err error) {
	header = http.Header{}
	for name, value := range config.Map("headers") {
		header.Set(name, value)
		credential = "headers"
	}

	if config.Has("client_certificate_pem") {
		credential = "client certificate"
	}

	who := findLogin(config, address)
	address.User = nil
	switch {
	case who.user == "" && config.Given("password") && who.password != "":
		return nil, "", fault.Usage("password needs username")
	case who.user == "":
		return header, credential, nil
	case header.Get("Authorization") != "":
		return nil, "", fault.Usage("username and an Authorization header are both set; keep one")
	}
	header.Set("Authorization", connect.BasicAuth(who.user, who.password))
	return header, "basic authentication", nil
}
