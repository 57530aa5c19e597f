package remote

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	svchost "github.com/hashicorp/terraform-svchost"
	"github.com/hashicorp/terraform-svchost/auth"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// token is an API token, and where it was found.
type token struct{ value, origin string }

const tokenVariablePrefix = "TF_TOKEN_"

// findToken looks where Terraform and OpenTofu do, in their order.
func findToken(config backends.Config, host svchost.Hostname) (token, error) {
	if config.Has("token") {
		return token{config.Text("token"), "the token setting"}, nil
	}
	if found := tokenFromVariables(config, host); found.value != "" {
		return found, nil
	}

	var stored cliConfig
	for _, path := range cliConfigFiles(config) {
		if err := stored.read(path, host); err != nil {
			return token{}, fmt.Errorf("looking for a token: %w", err)
		}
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

func configDir(config backends.Config) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(config.Getenv("APPDATA"), "terraform.d")
	}

	own := filepath.Join(config.Getenv("HOME"), ".terraform.d")
	if xdg := config.Getenv("XDG_CONFIG_HOME"); xdg != "" && !fileio.Exists(own) {
		return filepath.Join(xdg, "opentofu")
	}
	return own
}

// cliConfigFiles returns the files that exist, the weakest first.
func cliConfigFiles(config backends.Config) []string {
	var paths []string
	if chosen := cmp.Or(config.Getenv("TF_CLI_CONFIG_FILE"), config.Getenv("TERRAFORM_CONFIG")); chosen != "" {
		paths = []string{chosen}
	} else {
		paths = defaultCLIConfigFiles(config)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !fileio.Exists(path) })
}

func defaultCLIConfigFiles(config backends.Config) (paths []string) {
	if runtime.GOOS == "windows" {
		data := config.Getenv("APPDATA")
		paths = append(paths, filepath.Join(data, "terraform.rc"), filepath.Join(data, "tofu.rc"))
	} else {
		if xdg := config.Getenv("XDG_CONFIG_HOME"); xdg != "" {
			paths = append(paths, filepath.Join(xdg, "opentofu", "tofurc"))
		}
		home := config.Getenv("HOME")
		paths = append(paths, filepath.Join(home, ".terraformrc"), filepath.Join(home, ".tofurc"))
	}

	entries, _ := os.ReadDir(configDir(config))
	for _, entry := range entries {
		if strings.HasSuffix(strings.TrimSuffix(entry.Name(), ".json"), ".tfrc") {
			paths = append(paths, filepath.Join(configDir(config), entry.Name()))
		}
	}
	return paths
}

// cliConfig is what the CLI's configuration says about one host.
type cliConfig struct {
	token      token
	helper     string
	helperArgs []string
}

func (c *cliConfig) read(path string, host svchost.Hostname) error {
	body, err := hcleval.ParseFile(path)
	if err != nil {
		return err
	}

	content, _, _ := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "credentials", LabelNames: []string{"host"}}, {Type: "credentials_helper", LabelNames: []string{"name"}},
	}})
	for _, block := range content.Blocks {
		if block.Type == "credentials" && !isHost(block.Labels[0], host) {
			continue
		}
		values, err := hcleval.Standalone(nil).EvaluateBody(block.Body)
		if err != nil {
			return err
		}

		if value, ok := values["token"].(string); ok {
			c.token = token{value, "the token in " + path}
		}
		if block.Type == "credentials_helper" {
			c.helper, c.helperArgs = block.Labels[0], nil
			args, _ := values["args"].([]any)
			for _, arg := range args {
				c.helperArgs = append(c.helperArgs, fmt.Sprint(arg))
			}
		}
	}
	return nil
}

func (c *cliConfig) askHelper(configDir string, host svchost.Hostname) (token, error) {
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
