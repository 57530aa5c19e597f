package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/app"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/ref"
	"github.com/tfout/tfout/internal/scaffold"
	"github.com/tfout/tfout/internal/secrets"
)

func initCommand(env environ.Env) *cobra.Command {
	command := &cobra.Command{
		Use:   "init [REPOSITORY]",
		Short: "Set up an Ansible project for the Terraform in a repository",
		Long: `Find the stacks and environments in REPOSITORY, by default this folder. Write an
inventory for each environment here, and install the Ansible plugins. With one
environment that is tfout.yml, and with several inventories/NAME/tfout.yml. It
overwrites nothing, so it can be run again.`,
		Example: "  tfout init ../infra\n  tfout init ../infra --print\n  tfout init ../infra --environments blue,green",
	}

	var request app.InitRequest
	flags := command.Flags()
	flags.StringSliceVar(&request.Environments, "environments", nil,
		"the `NAMES` of the environments, where tfout cannot tell")
	printOnly := flags.Bool("print", false, "show the files, and write and install nothing")
	flags.BoolVar(&request.IsOffline, "offline", false, "work from the repository alone, and contact no store")
	r := newReader(command, env, config.Flag, flagsOtherThan("timeout", "allow_commands")...)

	command.RunE = func(command *cobra.Command, args []string) (err error) {
		request.Root, err = checkInitArguments(args, request.Environments, flags.Changed("environments"))
		if err != nil {
			return err
		}

		r.env = app.WithoutStateVariables(env)
		// The ./ keeps a folder's name from being read as NAME=SOURCE.
		source := request.Root
		if !filepath.IsAbs(source) {
			source = "./" + source
		}
		a, c, err := r.configure([]string{source}, config.Defaults{Use: secrets.Shown})
		if err != nil {
			return err
		}
		project, err := a.Init(command.Context(), c, request)
		if err != nil {
			return err
		}

		if *printOnly {
			return printProject(project)
		}
		return writeProject(command.Context(), env, project)
	}
	return command
}

func flagsOtherThan(kept ...string) (names []string) {
	for _, option := range config.In(config.Flag) {
		if !slices.Contains(kept, option.Name) {
			names = append(names, option.Name)
		}
	}
	return names
}

// checkInitArguments returns the repository's folder.
func checkInitArguments(args, environments []string, hasEnvironments bool) (string, error) {
	isUnsafe := func(name string) bool { return name == "" || name != strings.Trim(ref.HostName(name), ".") }
	root := filepath.Clean(fileio.Resolve("", strings.Join(args, "")))

	switch {
	case len(args) > 1, len(args) == 1 && args[0] == "":
		return "", fault.Usage("init takes one folder, which cannot be empty")
	case !fileio.IsDir(root):
		return "", fault.Hint(fault.New(backends.ErrNotFound, "%s is not a folder", fault.Argument(args[0])),
			"name a checkout of the repository that has the Terraform")
	case hasEnvironments && len(environments) == 0, slices.ContainsFunc(environments, isUnsafe):
		return "", fault.Usage("--environments takes names of letters, digits, _ . and -, with commas between them")
	}
	return root, nil
}

// printProject keeps standard output for the files, so that a single one can be redirected.
func printProject(project scaffold.Project) error {
	var texts []string
	for _, file := range project.Files {
		texts = append(texts, "# "+filepath.ToSlash(file.Path)+"\n"+string(file.Text()))
	}
	if err := emit([]byte(strings.Join(texts, "\n---\n"))); err != nil {
		return err
	}

	for line := range strings.Lines(projectTable(project) + troubles(project)) {
		printLine(strings.TrimSuffix(line, "\n"))
	}
	return nil
}

func writeProject(ctx context.Context, env environ.Env, project scaffold.Project) error {
	report := projectTable(project) + troubles(project) + "\n"
	for _, file := range project.Files {
		outcome, err := file.Write()
		if err != nil {
			return errors.Join(emit([]byte(report)), fmt.Errorf("writing %s: %w", file.Path, fault.WithoutPath(err)))
		}
		report += describeOutcome(file, outcome) + "\n"
	}
	if err := emit([]byte(report)); err != nil {
		return err
	}

	if err := installEverything(ctx, env, ""); err != nil {
		return fmt.Errorf("installing the Ansible plugins: %w", err)
	}
	return emit([]byte("\nNext: " + nextCommand(project) + "\n"))
}
