package cli

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/app"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/format"
)

// varsRenderers has each format's way to write for Ansible, and for any other reader.
var varsRenderers = map[string]map[app.Naming]func(ansible.Vars) ([]byte, error){
	"json":   {app.ForAnsible: format.AnsibleJSON, app.AsInTerraform: format.PlainJSON},
	"yaml":   {app.ForAnsible: format.AnsibleYAML, app.AsInTerraform: format.PlainYAML},
	"tfvars": {app.AsInTerraform: format.Tfvars},
}

func varsCommand(env environ.Env) *cobra.Command {
	command := &cobra.Command{
		Use:   "vars [SOURCE...]",
		Short: "Print the outputs as a file of variables, for Ansible or for Terraform",
		Long: `Print the outputs as one JSON or YAML object, for -e @FILE, include_vars or
group_vars, or as tfvars for the next stack. Sensitive outputs are withheld
unless released.`,
		Example: `  tfout vars infra -o tf.json && ansible-playbook -e @tf.json site.yml
  tfout vars net=../network app=../app --plain | jq .net.vpc_id
  tfout vars ../network --format tfvars -o network.auto.tfvars`,
	}

	chosen := newFormatFlag(command, "json", "yaml", "tfvars")
	out := newDestination(command)
	plain := command.Flags().Bool("plain", false, "leave names and strings alone, for a consumer other than Ansible")
	r := newReader(command, env, config.VarsFlag)

	command.RunE = func(command *cobra.Command, sources []string) error {
		chosen.followEnding(out)
		if err := cmp.Or(chosen.check(), checkVarsFileName(out, chosen.name)); err != nil {
			return err
		}
		naming := app.ForAnsible
		if *plain || chosen.name == "tfvars" {
			naming = app.AsInTerraform
		}

		a, c, err := r.configure(sources, withholding)
		if err != nil {
			return err
		}
		vars, err := a.Vars(command.Context(), c, naming)
		if err != nil {
			return err
		}
		data, err := varsRenderers[chosen.name][naming](vars.Vars)
		if err != nil {
			return err
		}

		isChanged := len(vars.Renamed) > 0 || bytes.Contains(data, []byte(`"__ansible_unsafe":`))
		if out.hasSuffix(".tfvars.json") && naming == app.ForAnsible && isChanged {
			return fault.Hint(fault.Usage("%s is for Terraform, and this has names or values changed for Ansible", out.path),
				"add --plain")
		}
		if err := out.write(data, c, vars.States); err != nil {
			return err
		}

		r.showRemarks()
		return nil
	}
	return command
}

// checkVarsFileName refuses a file whose reader would go by its name, and expect another format.
func checkVarsFileName(out *destination, formatName string) error {
	switch {
	case out.hasSuffix(".tfvars") && formatName != "tfvars":
		return out.notTfvars(strings.ToUpper(formatName))
	case out.hasSuffix(".json") && formatName != "json":
		return fault.Hint(fault.Usage("%s is named as JSON, and the format is %s", out.path, formatName),
			"change the name or --format")
	}
	return nil
}
