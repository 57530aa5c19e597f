package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/install"
)

// enableVars lists Ansible's own plugin too, since the setting replaces the default.
const enableVars = `To read terraform_vars/GROUP.yml, add this under [defaults] in ansible.cfg:
vars_plugins_enabled = host_group_vars,tfout.state.vars`

func installCommand(env environ.Env) *cobra.Command {
	command := &cobra.Command{
		Use:   "install [DIR]",
		Short: "Install the Ansible collection, or one plugin into a project",
		Long: `Write the collection tfout.state to DIR/ansible_collections, by default where
Ansible looks first. The plugins find this binary even if it is not on PATH.
It can be run again, and overwrites nothing that it did not write.`,
		Example: "  tfout install\n  tfout install --short-name playbooks\n  tfout install --module playbooks",
	}

	shortName := command.Flags().Bool("short-name", false, "write the action plugin alone, into DIR/action_plugins")
	asModule := command.Flags().Bool("module", false, "write the binary module alone, as DIR/library/load_terraform_vars")
	command.RunE = func(command *cobra.Command, args []string) error {
		dir := strings.Join(args, "")
		var bundle install.Bundle
		var err error
		switch {
		case len(args) > 1, len(args) == 1 && dir == "":
			return fault.Usage("install takes one directory, which cannot be empty")
		case *shortName && *asModule:
			return fault.Usage("give only one of --short-name and --module")
		case *shortName:
			bundle, err = install.ShortName(cmp.Or(dir, "."))
		case *asModule:
			bundle, err = install.Module(cmp.Or(dir, "."))
		case dir == "":
			bundle, err = install.Collection(install.CollectionsPath(command.Context(), env))
		default:
			bundle, err = install.Collection(dir)
		}

		if err != nil {
			return err
		}
		changes, err := bundle.Write()
		if err != nil {
			return err
		}

		if len(changes) == 0 {
			changes = []string{bundle.Dir + " is up to date"}
		}
		if !*shortName && !*asModule {
			changes = append(changes, enableVars)
		}
		return emit(fmt.Appendln(nil, strings.Join(changes, "\n")))
	}
	return command
}
