package cli

import (
	"github.com/spf13/cobra"

	"github.com/tfout/tfout/internal/app"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/format"
)

func varsCommand(env environ.Env) *cobra.Command {
	command := &cobra.Command{
		Use:   "vars [SOURCE...]",
		Short: "Print the outputs as one JSON object of Ansible variables",
		Long: `Print the outputs as one JSON object, for -e @FILE, include_vars or group_vars.
Sensitive outputs are withheld unless released.`,
		Example: "  tfout vars infra -o tf.json && ansible-playbook -e @tf.json site.yml\n" +
			"  tfout vars net=../network app=../app --plain | jq .net.vpc_id",
	}

	path := command.Flags().StringP("output", "o", "", "replace `FILE` in one step, with mode 0600")
	plain := command.Flags().Bool("plain", false, "leave names and strings alone, for a consumer other than Ansible")
	r := newReader(command, env, config.VarsFlag)
	command.RunE = func(command *cobra.Command, sources []string) error {
		if command.Flags().Changed("output") && *path == "" {
			return fault.Usage("--output cannot be empty")
		}
		naming, render := app.ForAnsible, format.AnsibleJSON
		if *plain {
			naming, render = app.AsInTerraform, format.PlainJSON
		}

		a, c, err := r.configure(sources, withholding)
		if err != nil {
			return err
		}
		vars, err := a.Vars(command.Context(), c, naming)
		if err != nil {
			return err
		}
		data, err := render(vars.Vars)
		if err != nil {
			return err
		}
		if err := emitTo(*path, data, c, vars.Loaded); err != nil {
			return err
		}

		for _, warning := range app.RenameWarnings(vars.Renamed) {
			notify(warning)
		}
		notifyWithheld(vars.Withheld)
		return nil
	}
	return command
}
