package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"golang.org/x/net/idna"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// findToken looks where Terraform and OpenTofu do, in their order, and says where it found it.
func findToken(ctx context.Context, host string) (token, origin string, err error) {
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if encoded, ok := strings.CutPrefix(name, "TF_TOKEN_"); ok && value != "" && sameHost(strings.NewReplacer("__", "-", "_", ".").Replace(encoded), host) {
			return value, name, nil
		}
	}
	var found cliConfig
	for _, path := range cliConfigFiles() {
		if err := found.read(path, host); err != nil {
			return "", "", fmt.Errorf("looking for a token: %w", err)
		}
	}
	if found.token != "" {
		return found.token, "the token in " + found.origin, nil
	}
	if found.helper != "" {
		if token, err = found.askHelper(ctx, host); token != "" || err != nil {
			return token, "the credentials helper " + found.helper, err
		}
	}
	variable := "TF_TOKEN_" + strings.NewReplacer("-", "__", ".", "_").Replace(host)
	return "", "", fault.Hint(fault.New(backends.ErrDenied, "no token for %s: tried the token setting, %s, the CLI's configuration files and a credentials helper", host, variable),
		"run `terraform login "+host+"`, or set "+variable)
}

func sameHost(a, b string) bool {
	normal := func(host string) string {
		name, port, _ := strings.Cut(strings.TrimSuffix(host, ":443"), ":")
		ascii, _ := idna.Lookup.ToASCII(name)
		return cmp.Or(ascii, name) + ":" + port
	}
	return normal(a) == normal(b)
}

func configDir() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(os.Getenv("APPDATA"), "terraform.d")
	}
	home, _ := os.UserHomeDir()
	own := filepath.Join(home, ".terraform.d")
	if _, err := os.Stat(own); err != nil && os.Getenv("XDG_CONFIG_HOME") != "" {
		return filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "opentofu")
	}
	return own
}

// cliConfigFiles returns the files that exist, the weakest first.
func cliConfigFiles() []string {
	paths := []string{cmp.Or(os.Getenv("TF_CLI_CONFIG_FILE"), os.Getenv("TERRAFORM_CONFIG"))}
	if paths[0] == "" {
		home, _ := os.UserHomeDir()
		paths = []string{filepath.Join(home, ".terraformrc"), filepath.Join(home, ".tofurc")}
		if runtime.GOOS == "windows" {
			paths = []string{filepath.Join(os.Getenv("APPDATA"), "terraform.rc"), filepath.Join(os.Getenv("APPDATA"), "tofu.rc")}
		} else if xdg := os.Getenv("XDG_CONFIG_HOME"); xdg != "" {
			paths = slices.Insert(paths, 0, filepath.Join(xdg, "opentofu", "tofurc"))
		}
		entries, _ := os.ReadDir(configDir())
		for _, entry := range entries {
			if strings.HasSuffix(strings.TrimSuffix(entry.Name(), ".json"), ".tfrc") {
				paths = append(paths, filepath.Join(configDir(), entry.Name()))
			}
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
}

// cliConfig is what the CLI's configuration says about one host.
type cliConfig struct {
	token, origin string
	helper        string
	helperArgs    []string
}

func (c *cliConfig) read(path, host string) error {
	body, err := hcleval.ParseFile(path)
	if err != nil {
		return err
	}
	content, _, _ := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "credentials", LabelNames: []string{"host"}}, {Type: "credentials_helper", LabelNames: []string{"name"}},
	}})
	for _, block := range content.Blocks {
		if block.Type == "credentials" && !sameHost(block.Labels[0], host) {
			continue
		}
		fields, err := hcleval.FieldsOf(block.Body)
		if err != nil {
			return err
		}
		values, err := (&hcleval.Config{}).EvaluateAll(fields)
		if err != nil {
			return err
		}
		if token, ok := values["token"].(string); ok {
			c.token, c.origin = token, path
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

func (c *cliConfig) askHelper(ctx context.Context, host string) (string, error) {
	name, plugins := "terraform-credentials-"+c.helper, filepath.Join(configDir(), "plugins")
	var programs []string
	for _, dir := range []string{plugins, filepath.Join(plugins, runtime.GOOS+"_"+runtime.GOARCH)} {
		for _, ending := range []string{"", ".exe", "_v*"} {
			matches, _ := filepath.Glob(filepath.Join(dir, name+ending))
			programs = append(programs, matches...)
		}
	}
	if len(programs) == 0 {
		return "", fault.New(backends.ErrDenied, "the credentials helper %s is not in %s", name, plugins)
	}
	printed, err := exec.CommandContext(ctx, programs[len(programs)-1], append(c.helperArgs, "get", host)...).Output() //nolint:gosec // The user's own helper.
	var reply struct{ Token string }
	if err != nil || json.Unmarshal(printed, &reply) != nil {
		return "", fault.New(backends.ErrDenied, "the credentials helper %s failed, or printed no valid reply", name)
	}
	return reply.Token, nil
}
