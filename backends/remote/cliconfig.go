package remote

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/hcl"
	"github.com/hashicorp/hcl/hcl/parser"
	svchost "github.com/hashicorp/terraform-svchost"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fileio"
)

// This file reads .terraformrc and its fellows. They are in HCL 1, which allows quoted keys where HCL 2 does not.

// cliConfig is what the CLI's configuration says about one host.
type cliConfig struct {
	token      token
	helper     string
	helperArgs []string
	services   map[string]any
	// mistake is that of a file which was passed over, as Terraform passes it over.
	mistake error
}

type cliConfigFile struct {
	Credentials map[string]map[string]any `hcl:"credentials"`
	Helpers     map[string]struct {
		Args []string `hcl:"args"`
	} `hcl:"credentials_helper"`
	Hosts map[string]struct {
		Services map[string]any `hcl:"services"`
	} `hcl:"host"`
}

func readCLIConfig(config backends.Config, host svchost.Hostname) (merged cliConfig) {
	for _, path := range cliConfigFiles(config) {
		file, err := parseCLIConfig(path)
		merged.mistake = cmp.Or(merged.mistake, err)

		for name, credentials := range file.Credentials {
			if value, isText := credentials["token"].(string); isText && isHost(name, host) {
				merged.token = token{value, "the token in " + path}
			}
		}
		for name, helper := range file.Helpers {
			merged.helper, merged.helperArgs = name, helper.Args
		}
		for name, block := range file.Hosts {
			if isHost(name, host) {
				merged.services = block.Services
			}
		}
	}
	return merged
}

func parseCLIConfig(path string) (cliConfigFile, error) {
	text, err := fileio.ReadText(path)
	if err != nil {
		return cliConfigFile{}, err
	}

	// The parser's own text may quote a token.
	var file cliConfigFile
	err = hcl.Unmarshal(text, &file)
	if located, hasLine := errors.AsType[*parser.PosError](err); hasLine {
		return cliConfigFile{}, fmt.Errorf("%s:%d: this is not valid CLI configuration", path, located.Pos.Line)
	}
	if err != nil {
		return cliConfigFile{}, fmt.Errorf("%s is not valid CLI configuration", path)
	}
	return file, nil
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
