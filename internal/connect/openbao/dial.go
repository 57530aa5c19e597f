package openbao

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

// This file obeys the variables of OpenBao's own client. That client is not linked, since it reads only the process's
// environment and not a source's, and would replace the HCL parser with a fork.

// variable returns one of them, or else Vault's of the same name.
func variable(config backends.Config, name string) string {
	return cmp.Or(config.Getenv("BAO_"+name), config.Getenv("VAULT_"+name))
}

// dial also returns the server's URL.
func dial(ctx context.Context, config backends.Config) (caller connect.Caller, server string, err error) {
	options, err := tlsOptions(config)
	if err != nil {
		return connect.Caller{}, "", err
	}
	options.Proxy = cmp.Or(variable(config, "PROXY_ADDR"), variable(config, "HTTP_PROXY"))

	// An agent beats even the block's own address.
	server = cmp.Or(variable(config, "AGENT_ADDR"), config.Text("address"), "https://127.0.0.1:8200")
	if socket, isSocket := strings.CutPrefix(server, "unix://"); isSocket {
		server, options.Socket = "http://localhost", socket
	}

	client, err := connect.Client(ctx, config, options)
	if err != nil {
		return connect.Caller{}, "", err
	}
	client = connect.FollowingOneHandover(client)
	if isDisabled, _ := strconv.ParseBool(variable(config, "DISABLE_REDIRECTS")); isDisabled {
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	return connect.Caller{Client: client, Header: header(config)}, server, nil
}

func header(config backends.Config) http.Header {
	header := http.Header{"X-Vault-Request": {"true"}}
	if token := config.Text("token"); token != "" {
		header.Set("X-Vault-Token", token)
	}
	if namespace := variable(config, "NAMESPACE"); namespace != "" {
		header.Set("X-Vault-Namespace", namespace)
	}
	return header
}

func tlsOptions(config backends.Config) (connect.Options, error) {
	options := connect.Options{ServerName: variable(config, "TLS_SERVER_NAME")}
	options.Insecure, _ = strconv.ParseBool(variable(config, "SKIP_VERIFY"))

	var authorityErr, certificateErr, keyErr error
	options.CA, authorityErr = fileOrText(config, "CACERT")
	options.Certificate, certificateErr = fileOrText(config, "CLIENT_CERT")
	options.Key, keyErr = fileOrText(config, "CLIENT_KEY")
	err := cmp.Or(authorityErr, certificateErr, keyErr)

	if folder := variable(config, "CAPATH"); folder != "" && options.CA == "" && err == nil {
		options.CA, err = readAuthorities(folder)
	}
	return options, err
}

// fileOrText returns the file that a variable names, or else the text of its twin that ends in _BYTES.
func fileOrText(config backends.Config, name string) (string, error) {
	path := variable(config, name)
	if path == "" {
		return variable(config, name+"_BYTES"), nil
	}

	text, err := fileio.ReadText(path)
	return string(text), err
}

// readAuthorities joins every file below a folder.
func readAuthorities(folder string) (string, error) {
	var joined strings.Builder
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, _ fs.DirEntry, err error) error {
		// A mounted Kubernetes Secret has links to folders among its files.
		path := filepath.Join(folder, name)
		if info, statErr := os.Stat(path); err != nil || statErr == nil && info.IsDir() {
			return err
		}

		text, err := fileio.ReadText(path)
		joined.WriteString(string(text) + "\n")
		return err
	})

	if err == nil && joined.Len() == 0 {
		// Otherwise the system's authorities would be trusted in their place.
		err = errors.New("it has no certificates")
	}
	if err != nil {
		return "", fmt.Errorf("the CA folder %s: %w", folder, fault.WithoutPath(err))
	}
	return joined.String(), nil
}
