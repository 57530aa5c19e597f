// Package kubernetes reads a state from Kubernetes Secrets. It links client-go's configuration and transport, and
// not its API client.
package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

// Driver returns the kubernetes backend.
func Driver() backends.Driver {
	return backends.Driver{
		Name: "kubernetes",
		Settings: append([]backends.Setting{
			{Name: "secret_suffix", Required: true, Help: "The Secret is `tfstate-WORKSPACE-SUFFIX`."},
			{Name: "namespace", Env: []string{"KUBE_NAMESPACE"}, Help: "Default `default`, whatever the kubeconfig says."},
			{Name: "labels", Type: backends.Map, Help: "Narrow the list of workspaces."},
			{
				Name: "in_cluster_config", Server: true, Type: backends.Bool, Env: []string{"KUBE_IN_CLUSTER_CONFIG"},
				Help: "Use the pod's service account.",
			},
			{
				Name: "config_path", Server: true, Env: []string{"KUBE_CONFIG_PATH"},
				Help: "A kubeconfig. As in Terraform, `KUBECONFIG` is not read.",
			},
			{
				Name: "config_paths", Server: true, Type: backends.List, Env: []string{"KUBE_CONFIG_PATHS"},
				Help: "Several kubeconfigs.",
			},
			{Name: "config_context", Server: true, Env: []string{"KUBE_CTX"}, Help: "The context."},
			{Name: "config_context_auth_info", Env: []string{"KUBE_CTX_AUTH_INFO"}, Help: "The kubeconfig's user."},
			{Name: "config_context_cluster", Server: true, Env: []string{"KUBE_CTX_CLUSTER"}, Help: "The kubeconfig's cluster."},
			{Name: "host", Server: true, Env: []string{"KUBE_HOST"}, Help: "The API server."},
			{Name: "token", Env: []string{"KUBE_TOKEN"}, Secret: true, Help: "A bearer token."},
			{Name: "username", Env: []string{"KUBE_USER"}, Help: "The user for basic authentication."},
			{Name: "password", Env: []string{"KUBE_PASSWORD"}, Secret: true, Help: "The password."},
			{Name: "insecure", Type: backends.Bool, Env: []string{"KUBE_INSECURE"}, Help: "Do not verify TLS certificates."},
			{Name: "client_certificate", Env: []string{"KUBE_CLIENT_CERT_DATA"}, Help: "A client certificate, as PEM text."},
			{Name: "client_key", Env: []string{"KUBE_CLIENT_KEY_DATA"}, Secret: true, Help: "Its key, as PEM text."},
			{Name: "cluster_ca_certificate", Env: []string{"KUBE_CLUSTER_CA_CERT_DATA"}, Help: "The CA, as PEM text."},
			{Name: "proxy_url", Env: []string{"KUBE_PROXY_URL"}, Secret: true, Help: "A proxy."},
			{Name: "exec", Type: backends.Object, Help: "A program that supplies the credential.", Fields: []backends.Setting{
				{Name: "api_version", Required: true, Help: "Such as `client.authentication.k8s.io/v1`."},
				{Name: "command", Required: true, Help: "The program."},
				{Name: "args", Type: backends.List, Help: "Its arguments."},
				{Name: "env", Type: backends.Map, Secret: true, Help: "Its further variables."},
			}},
		}, backends.Ignored("load_config_file")...),
		Locate: func(config backends.Config) string {
			return "kubernetes://" + namespace(config) + "/" + secretName(config)
		},
		Open:       open,
		Workspaces: workspaces,
		Lock:       lock,
	}
}

func namespace(config backends.Config) string { return cmp.Or(config.Text("namespace"), "default") }

func secretName(config backends.Config) string {
	return "tfstate-" + cmp.Or(config.Workspace, "default") + "-" + config.Text("secret_suffix")
}

type secret struct {
	Metadata struct{ Labels map[string]string }
	Data     struct {
		State []byte `json:"tfstate"`
	}
}

// open gets each part by name, so that it needs no right to list. The gzip stream's own checksum says when the state
// is complete, and that its parts are of one write.
func open(ctx context.Context, config backends.Config) (*backends.Stream, error) {
	api, err := dial(ctx, config)
	if err != nil {
		return nil, err
	}

	packed, err := api.getPart(ctx, config, secretName(config))
	if err != nil {
		return nil, connect.HintDenied(err, api.credential, "it needs get on this Secret and its parts")
	}

	// Terraform splits at this size, so anything smaller is whole.
	const partSize = 1 << 20
	if len(packed) >= partSize {
		packed, err = api.addParts(ctx, config, packed)
		if err != nil {
			return nil, err
		}
	}
	state, err := fileio.Unzip(packed)
	return &backends.Stream{ReadCloser: state, Credential: api.credential}, err
}

func (c cluster) addParts(ctx context.Context, config backends.Config, packed []byte) ([]byte, error) {
	// Every part but the last is as large as the first.
	fullSize := len(packed)
	for number := 1; ; number++ {
		part, err := c.getPart(ctx, config, fmt.Sprintf("%s-part-%d", secretName(config), number))
		switch {
		case err != nil && !errors.Is(err, backends.ErrNotFound):
			return nil, err
		case int64(len(packed)) > fileio.MaxBuffered.Bytes:
			return nil, fileio.MaxBuffered.Exceeded()
		}

		packed = append(packed, part...)
		if len(part) != fullSize {
			break
		}
	}

	state, err := fileio.Unzip(packed)
	if err == nil {
		err = fileio.Copy(io.Discard, state, fileio.MaxState)
	}

	if err != nil && !errors.Is(err, fileio.ErrTooLarge) {
		err = fault.New(backends.ErrTemporary, "the state's Secrets are incomplete, or are from different writes")
	}
	return packed, err
}

func (c cluster) getPart(ctx context.Context, config backends.Config, name string) ([]byte, error) {
	var stored secret
	if err := c.GetJSON(ctx, c.secrets+"/"+url.PathEscape(name), &stored); err != nil {
		return nil, err
	}
	// Workspace a-b with suffix c has the same name as workspace a with suffix b-c.
	if suffix := stored.Metadata.Labels["tfstateSecretSuffix"]; suffix != "" && suffix != config.Text("secret_suffix") {
		return nil, fault.New(backends.ErrNotFound, "no state here (the Secret of this name has the suffix %q)", suffix)
	}
	return stored.Data.State, nil
}

func workspaces(ctx context.Context, config backends.Config) ([]string, error) {
	api, err := dial(ctx, config)
	if err != nil {
		return nil, err
	}

	selector := []string{"tfstate=true", "tfstateSecretSuffix=" + config.Text("secret_suffix")}
	for _, label := range slices.Sorted(maps.Keys(config.Map("labels"))) {
		selector = append(selector, label+"="+config.Map("labels")[label])
	}

	// The names are all that is wanted, and not every state's contents.
	api.Header.Set("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json")
	var list struct{ Items []secret }
	err = api.GetJSON(ctx, api.secrets+"?labelSelector="+url.QueryEscape(strings.Join(selector, ",")), &list)
	var names []string
	for _, item := range list.Items {
		names = append(names, item.Metadata.Labels["tfstateWorkspace"])
	}
	return names, connect.HintDenied(err, api.credential, "listing needs list on Secrets")
}
