package remote

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	svchost "github.com/hashicorp/terraform-svchost"
	"github.com/hashicorp/terraform-svchost/auth"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
)

// token is an API token, and where it was found.
type token struct{ value, origin string }

const tokenVariablePrefix = "TF_TOKEN_"

// findToken looks where Terraform and OpenTofu do, in their order.
func findToken(config backends.Config, stored cliConfig, host svchost.Hostname) (token, error) {
	if config.Has("token") {
		return token{config.Text("token"), "the token setting"}, nil
	}
	if found := tokenFromVariables(config, host); found.value != "" {
		return found, nil
	}

	if stored.token.value != "" {
		return stored.token, nil
	}
	if stored.helper != "" {
		found, err := stored.askHelper(configDir(config), host)
		if found.value != "" || err != nil {
			return found, err
		}
	}

	if stored.mistake != nil {
		return token{}, fmt.Errorf("looking for a token: %w", stored.mistake)
	}
	variable := tokenVariablePrefix + strings.NewReplacer("-", "__", ".", "_").Replace(host.String())
	return token{}, fault.Hint(
		fault.New(backends.ErrDenied, "no token for %s: tried the token setting, %s, the CLI's configuration files "+
			"and a credentials helper", host.ForDisplay(), variable),
		"run `terraform login "+host.ForDisplay()+"`, or set "+variable)
}

func tokenFromVariables(config backends.Config, host svchost.Hostname) token {
	decode := strings.NewReplacer("__", "-", "_", ".").Replace
	for _, entry := range config.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		encoded, isToken := strings.CutPrefix(name, tokenVariablePrefix)
		if isToken && value != "" && isHost(decode(encoded), host) {
			return token{value, name}
		}
	}
	return token{}
}

func isHost(written string, host svchost.Hostname) bool {
	parsed, err := parseHost(written)
	return err == nil && parsed == host
}

func (c cliConfig) askHelper(configDir string, host svchost.Hostname) (token, error) {
	name, plugins := "terraform-credentials-"+c.helper, filepath.Join(configDir, "plugins")
	var programs []string
	for _, dir := range []string{plugins, filepath.Join(plugins, runtime.GOOS+"_"+runtime.GOARCH)} {
		for _, ending := range []string{"", ".exe", "_v*"} {
			matches, _ := filepath.Glob(filepath.Join(dir, name+ending))
			programs = append(programs, matches...)
		}
	}
	if len(programs) == 0 {
		return token{}, fault.New(backends.ErrDenied, "the credentials helper %s is not in %s", name, plugins)
	}

	program, err := filepath.Abs(programs[len(programs)-1])
	if err != nil {
		return token{}, err
	}
	credentials, err := auth.HelperProgramCredentialsSource(program, c.helperArgs...).ForHost(host)
	if err != nil {
		// The library's error quotes what the helper printed.
		return token{}, fault.New(backends.ErrDenied, "the credentials helper %s failed, or printed no valid reply", name)
	}
	if credentials == nil {
		return token{}, nil
	}
	return token{credentials.Token(), "the credentials helper " + c.helper}, nil
}
