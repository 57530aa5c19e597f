package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/plugin"
	"github.com/tfout/tfout/outputs"
)

func varsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "vars [SOURCE...]",
		Short: "Print the outputs as one JSON object of Ansible variables",
		Long: `Print the outputs as one JSON object, for -e @FILE, include_vars or group_vars.
Sensitive outputs are withheld unless released.`,
		Example: "  tfout vars infra -o tf.json && ansible-playbook -e @tf.json site.yml\n  tfout vars net=../network app=../app --plain | jq .net.vpc_id",
	}
	path := command.Flags().StringP("output", "o", "", "replace `FILE` in one step, with mode 0600")
	plain := command.Flags().Bool("plain", false, "leave names and strings alone, for a consumer other than Ansible")
	r := newReader(command, config.VarsFlag)
	command.RunE = func(command *cobra.Command, sources []string) error {
		if command.Flags().Changed("output") && *path == "" {
			return fault.Usage("--output cannot be empty")
		}
		result, err := r.read(command, sources, false)
		if err != nil {
			return err
		}
		delivered, withheld, err := result.Merged(false)
		if err != nil {
			return err
		}
		vars, renames, err := ansible.NewVars(delivered, ansible.Options{Prefix: r.args.Prefix, Namespace: r.args.Namespace, KeepNames: *plain})
		if err != nil {
			return err
		}
		if err := writeVars(vars, *plain, *path, r.args.ConfigPath, result); err != nil {
			return err
		}
		for _, warning := range plugin.RenameWarnings(renames) {
			notify(warning)
		}
		notifyWithheld(withheld)
		return nil
	}
	return command
}

func writeVars(vars ansible.Vars, plain bool, path, configPath string, from *load.Result) (err error) {
	var data []byte
	if plain {
		data = jsonvalue.Object(vars)
	} else if data, err = vars.JSON(); err != nil {
		return err
	}
	if data, err = jsonvalue.Indent(data); err != nil {
		return err
	}
	if path == "" || path == "-" {
		return emit(data)
	}
	if configPath != "" && fileio.Absolute(path) == fileio.Absolute(configPath) {
		return fault.Hint(fault.Usage("%s is the config file, which tfout never writes", path), "name another file, such as tf.json")
	}
	if isTerraforms(path, from) {
		return fault.Hint(fault.Usage("%s is a state or Terraform code, which tfout never writes", path), "name another file, such as tf.json")
	}
	if err := fileio.Replace(path, data, 0o600); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// hasTerraformName leaves out .tfvars.json, which is a way to hand outputs to the next stack.
func hasTerraformName(path string) bool {
	name := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(path), ".backup"), ".json")
	isJSON := strings.HasSuffix(strings.ToLower(path), ".json")
	switch filepath.Ext(name) {
	case ".tf", ".tofu", ".hcl", ".tftest", ".tofutest", ".tfbackend":
		return true
	case ".tfstate":
		return !isJSON
	}
	return false
}

// isTerraforms goes by the name, the content, and whether the file was one of the sources.
func isTerraforms(path string, from *load.Result) bool {
	if hasTerraformName(path) || hasTerraformName(fileio.Absolute(path)) {
		return true
	}
	target, err := os.Stat(path)
	if err != nil || !target.Mode().IsRegular() {
		return false
	}
	for _, state := range from.States {
		if source, err := os.Stat(state.Location); err == nil && os.SameFile(source, target) {
			return true
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	encrypted := errors.New("encrypted")
	state, err := outputs.Read(file, outputs.Options{Decrypt: func([]byte) ([]byte, error) { return nil, encrypted }})
	return errors.Is(err, encrypted) || err == nil && state.Serial != nil && state.Lineage != ""
}
