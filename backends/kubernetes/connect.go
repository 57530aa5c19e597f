package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // The only auth-provider that Kubernetes still has.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

// cluster calls one API server. client-go itself shares connections, and an exec plugin's token, between equal
// configurations.
type cluster struct {
	connect.Caller
	// secrets and leases are the URLs of the namespace's Secrets and Leases.
	secrets, leases string
	credential      string
}

// client-go logs through a global, and has no other switch.
var silenceLogs = sync.OnceFunc(func() { klog.SetLogger(logr.Discard()) })

func dial(ctx context.Context, config backends.Config) (cluster, error) {
	silenceLogs()
	settings, err := baseConfig(config)
	if err == nil {
		err = override(settings, config)
	}
	if err != nil {
		return cluster{}, fault.Mark(fault.ErrUsage, err)
	}
	if settings.Host == "" {
		return cluster{}, fault.Hint(fault.Usage("no cluster is configured"),
			"set KUBE_CONFIG_PATH, or config_path, host or in_cluster_config; like Terraform, tfout does not read KUBECONFIG")
	}
	server, _, err := rest.DefaultServerUrlFor(settings)
	if err != nil {
		return cluster{}, fault.Usage("host is not a valid URL")
	}
	settings.Dial, settings.NextProtos = connect.Dialer(ctx), []string{"http/1.1"}
	settings.Wrap(func(next http.RoundTripper) http.RoundTripper { return networkFailures{next} })
	transport, err := rest.TransportFor(settings)
	if err != nil {
		return cluster{}, fault.Mark(fault.ErrUsage, err)
	}
	if settings.ExecProvider != nil || settings.AuthProvider != nil {
		transport = pluginFailures{transport, settings.AuthProvider != nil}
	}

	client := connect.Wrap(transport, connect.UserAgent(config))
	// The transport adds the credential to every request, wherever it goes.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

	root, inNamespace := strings.TrimSuffix(server.String(), "/"), "/v1/namespaces/"+url.PathEscape(namespace(config))
	return cluster{
		Caller:     connect.Caller{Client: client, Header: http.Header{"Accept": {"application/json"}}},
		secrets:    root + "/api" + inNamespace + "/secrets",
		leases:     root + "/apis/coordination.k8s.io" + inNamespace + "/leases",
		credential: describe(settings),
	}, nil
}

func baseConfig(config backends.Config) (*rest.Config, error) {
	if config.Bool("in_cluster_config") {
		return rest.InClusterConfig()
	}
	listed := config.List("config_paths")
	if config.Has("config_path") {
		listed = []string{config.Text("config_path")}
	} else if !config.Given("config_paths") {
		listed = filepath.SplitList(strings.Join(listed, ""))
	}

	rules := &clientcmd.ClientConfigLoadingRules{}
	for _, path := range listed {
		if _, err := os.Stat(config.Path(path)); err == nil {
			rules.Precedence = append(rules.Precedence, config.Path(path))
		} else if len(listed) == 1 && !config.Has("host") {
			return nil, err
		}
	}

	overrides := &clientcmd.ConfigOverrides{
		CurrentContext: config.Text("config_context"),
		Context: api.Context{AuthInfo: config.Text("config_context_auth_info"),
			Cluster: config.Text("config_context_cluster")},
	}
	if rules.Precedence == nil {
		return podConfig(config), nil
	}

	loaded, err := rules.Load()
	if err != nil {
		// The parser's text may quote a credential.
		return nil, errors.New("the kubeconfig " + strings.Join(rules.Precedence, ", ") + " cannot be parsed")
	}

	settings, err := clientcmd.NewNonInteractiveClientConfig(*loaded, "", overrides, rules).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return podConfig(config), nil
	}
	if err == nil && settings.AuthProvider != nil {
		stored := settings.AuthProvider.Config[refreshToken]
		settings.AuthConfigPersister = rotationKeeper{settings.AuthConfigPersister, stored}
	}
	return settings, err
}

// podConfig is Terraform's last resort, the pod's own account. It is empty outside a pod, and for a host that has a
// credential of its own.
func podConfig(config backends.Config) *rest.Config {
	hasOwn := slices.ContainsFunc([]string{"token", "username", "client_certificate", "exec"}, config.Has)
	inPod, err := rest.InClusterConfig()
	if err != nil || config.Has("host") && hasOwn {
		return &rest.Config{}
	}
	return inPod
}

const refreshToken = "refresh-token"

// rotationKeeper writes a renewed OIDC sign-in to the kubeconfig only if the issuer has replaced the refresh token.
// The old one is then dead, and kubectl would be locked out.
type rotationKeeper struct {
	kubeconfig rest.AuthProviderConfigPersister
	stored     string
}

func (k rotationKeeper) Persist(renewed map[string]string) error {
	if renewed[refreshToken] == k.stored {
		return nil
	}
	return k.kubeconfig.Persist(renewed)
}

func override(settings *rest.Config, config backends.Config) error {
	settings.Host = cmp.Or(config.Text("host"), settings.Host)
	settings.Username, settings.Password = cmp.Or(config.Text("username"), settings.Username),
		cmp.Or(config.Text("password"), settings.Password)
	if config.Has("token") {
		settings.BearerToken, settings.BearerTokenFile = config.Text("token"), ""
	}

	for name, field := range map[string]*[]byte{"cluster_ca_certificate": &settings.CAData,
		"client_certificate": &settings.CertData, "client_key": &settings.KeyData} {
		if config.Has(name) {
			*field = []byte(config.Text(name))
		}
	}

	if config.Bool("insecure") {
		settings.Insecure, settings.CAData, settings.CAFile = true, nil, ""
	}
	if config.Has("proxy_url") {
		proxy, err := url.Parse(config.Text("proxy_url"))
		if err != nil {
			return errors.New("proxy_url is not a valid URL")
		}
		settings.Proxy = http.ProxyURL(proxy)
	}

	if plugin := config.Object("exec"); config.Has("exec") {
		command := plugin.Text("command")
		if filepath.Base(command) != command {
			working, _ := os.Getwd()
			command = fileio.Resolve(working, plugin.Path(command))
		}
		settings.ExecProvider = &api.ExecConfig{APIVersion: plugin.Text("api_version"), Command: command,
			Args: plugin.List("args")}
		for _, name := range slices.Sorted(maps.Keys(plugin.Map("env"))) {
			settings.ExecProvider.Env = append(settings.ExecProvider.Env,
				api.ExecEnvVar{Name: name, Value: plugin.Map("env")[name]})
		}
	}

	if settings.ExecProvider != nil {
		// Standard input may be a state, or Ansible's request.
		settings.ExecProvider.InteractiveMode = api.NeverExecInteractiveMode
	}
	return nil
}

func describe(settings *rest.Config) string {
	switch {
	case settings.BearerToken != "" || settings.BearerTokenFile != "":
		return "a bearer token"
	case settings.Username != "":
		return "basic authentication"
	case len(settings.CertData) > 0 || settings.CertFile != "":
		return "a client certificate"
	case settings.AuthProvider != nil:
		return "the kubeconfig's " + settings.AuthProvider.Name + " provider"
	case settings.ExecProvider != nil:
		return "the exec plugin " + filepath.Base(settings.ExecProvider.Command)
	}
	return "no credential"
}

// networkFailures is the innermost transport. It gives its errors a type, which client-go's do not have.
type networkFailures struct{ next http.RoundTripper }

var errNetwork = errors.New("the request was sent and failed")

func (t networkFailures) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, fault.Mark(errNetwork, err)
	}
	return response, nil
}

// pluginFailures is the outermost. A request that failed without being sent failed in the exec plugin, whose error
// may quote what it printed.
type pluginFailures struct {
	next   http.RoundTripper
	isOIDC bool
}

func (t pluginFailures) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	switch {
	case err == nil || errors.Is(err, errNetwork):
		return response, err
	case t.isOIDC:
		return nil, fault.New(backends.ErrDenied, "the kubeconfig's OIDC token has expired, and could not be renewed")
	}
	return nil, fault.New(backends.ErrDenied, "the exec plugin is missing, failed, or printed no valid credential")
}
