package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/atomicfile"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/module"
	"github.com/tfout/tfout/internal/option"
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
	r := newReader(command, option.VarsFlag)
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
		if err := writeVars(vars, *plain, *path, result); err != nil {
			return err
		}
		for _, warning := range module.RenameWarnings(renames) {
			notify(warning)
		}
		notifyWithheld(withheld)
		return nil
	}
	return command
}

func writeVars(vars ansible.Vars, plain bool, path string, from *load.Result) (err error) {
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
	if target, err := os.Stat(path); err == nil {
		for _, state := range from.States {
			if source, err := os.Stat(state.Location); err == nil && os.SameFile(source, target) {
				return fault.Usage("%s is the state itself, which tfout never writes", path)
			}
		}
	}
	if err := atomicfile.Write(path, data, 0o600); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}
