package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/install"
)

func installCommand(env environ.Env) *cobra.Command {
	command := &cobra.Command{
		Use:   "install [DIR]",
		Short: "Install the Ansible plugins, or one of them into a project",
		Long: `Write the collection tfout.state to DIR/ansible_collections, by default where this
project's Ansible looks first, and the file that turns its vars plugin on. Nothing
then needs a line in ansible.cfg. The plugins find this binary even if it is not on
PATH. It also updates what --short-name or --module wrote into this folder, and
overwrites nothing that it did not write.`,
		Example: "  tfout install\n  tfout install --short-name playbooks\n  tfout install --module playbooks",
	}

	flags := command.Flags()
	shortName := flags.Bool("short-name", false, "write the action plugin alone, into DIR/action_plugins")
	module := flags.Bool("module", false, "write the binary module alone, as DIR/library/load_terraform_vars")
	varsPlugin := flags.Bool("vars-plugin", false, "write the file that turns the vars plugin on, into DIR/vars_plugins")

	command.RunE = func(command *cobra.Command, args []string) error {
		dir := strings.Join(args, "")
		if len(args) > 1 || len(args) == 1 && dir == "" {
			return fault.Usage("install takes one directory, which cannot be empty")
		}
		if *shortName && *module || *varsPlugin && (*shortName || *module) {
			return fault.Usage("give only one of --short-name, --module and --vars-plugin")
		}

		var bundle install.Bundle
		var err error
		switch project := cmp.Or(dir, "."); {
		case *shortName:
			bundle, err = install.ShortName(project)
		case *module:
			bundle, err = install.Module(project)
		case *varsPlugin:
			bundle = install.VarsPlugin(filepath.Join(project, "vars_plugins"))
		case dir != "":
			return installEverything(command.Context(), env, dir)
		default:
			return installForProject(command.Context(), env)
		}
		if err != nil {
			return err
		}
		return writeBundle(bundle)
	}
	return command
}

// installEverything takes the folder for the collection, or "" for Ansible's own.
func installEverything(ctx context.Context, env environ.Env, dir string) error {
	paths, err := install.AskAnsible(ctx, env)
	if err != nil {
		return err
	}
	collection, err := install.Collection(cmp.Or(dir, paths.Collections[0]))
	if err != nil {
		return err
	}
	if err := writeBundle(collection); err != nil {
		return err
	}

	if dir != "" && !paths.HasCollections(dir) {
		notify(fmt.Sprintf("%s is not on this project's collections path (%s), so Ansible will not find the collection "+
			"unless that is a folder called collections beside the playbook; `tfout install` alone writes where it looks",
			dir, strings.Join(paths.Collections, ", ")))
	}

	err = writeBundle(install.VarsPlugin(paths.VarsPlugins[0]))
	if err != nil && dir != "" {
		// Whoever names the folder may be building an image, and have no home.
		notify(err.Error() + "; `tfout install --vars-plugin` writes that file into a project")
		return nil
	}
	return err
}

// installForProject also replaces what --short-name and --module wrote here. An earlier binary module would go on
// working, with faults that the user believes mended.
func installForProject(ctx context.Context, env environ.Env) error {
	if err := installEverything(ctx, env, ""); err != nil {
		return err
	}

	bundles, err := install.InProject(".")
	if err != nil {
		return err
	}
	for _, bundle := range bundles {
		if err := writeBundle(bundle); err != nil {
			return err
		}
	}
	return nil
}

// writeBundle says in one line what it did, unless a file was removed or kept.
func writeBundle(bundle install.Bundle) error {
	changes, err := bundle.Write()
	if err != nil {
		return err
	}

	others := slices.DeleteFunc(slices.Clone(changes), func(change string) bool {
		return strings.HasPrefix(change, "wrote ")
	})
	switch written := len(changes) - len(others); {
	case len(changes) == 0:
		changes = []string{bundle.Dir + " is up to date"}
	case written > 1:
		changes = append([]string{fmt.Sprintf("wrote %d files in %s", written, bundle.Dir)}, others...)
	}
	return emit(fmt.Appendln(nil, strings.Join(changes, "\n")))
}
