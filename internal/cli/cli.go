// Package cli is the command line. It is the only package that prints.
package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/contract"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/internal/version"
	"github.com/tfout/tfout/outputs"
)

const (
	statusFailure     = 1
	statusUsage       = 2
	statusNotFound    = 3
	statusDenied      = 4
	statusBreach      = 5
	statusLocked      = 6
	statusDifferent   = 7
	statusInterrupted = 130
)

// exitError carries a status of its own. Without an error in it, nothing is printed.
type exitError struct {
	error
	status int
}

func (e exitError) Unwrap() error { return e.error }

// Run runs a command line, and returns its exit status.
func Run(ctx context.Context, args []string, env environ.Env) int {
	command, err := execute(ctx, args, env)
	if err == nil {
		return 0
	}

	status := statusOf(err)
	exit, hasOwnStatus := errors.AsType[exitError](err)
	isSilent := status == statusInterrupted || hasOwnStatus && exit.error == nil
	if !isSilent {
		notify(err.Error())
		if hint := fault.HintOf(err, fault.AsFlag); hint != "" {
			printLine("hint: " + hint)
		}
	}
	if command != nil && command.Name() == "env" && !writesFile(command) {
		failEvaluation(args, status)
	}
	mustStopAnsible := command != nil && command.Name() == "inventory" && !errors.Is(err, errLeftToPlugin)
	if mustStopAnsible && isAnsiblesScript(args) && emit([]byte(brokenInventory)) == nil {
		return 0
	}
	return status
}

func writesFile(command *cobra.Command) bool {
	path, _ := command.Flags().GetString("output")
	return !(&destination{path}).isStdout()
}

func execute(ctx context.Context, args []string, env environ.Env) (command *cobra.Command, err error) {
	defer fault.Recover(&err)
	if len(args) > 0 && (args[0] == "--list" || args[0] == "--host" || strings.HasPrefix(args[0], "--host=")) {
		args = append([]string{"inventory"}, args...)
	}
	root := NewRoot(env, args...)
	root.SetArgs(args)
	command, _, _ = root.Find(args)
	err = root.ExecuteContext(ctx)
	if errors.Is(err, query.ErrClash) && looksExpanded(command.Flags().Args()) {
		err = fault.Hint(err, "if the shell expanded a pattern, put it in quotes, and each match becomes a named state")
	}
	return command, err
}

// looksExpanded is true if two arguments in a row are paths of the same depth, and not just two names.
func looksExpanded(args []string) bool {
	for i := 1; i < len(args); i++ {
		first, second := filepath.ToSlash(args[i-1]), filepath.ToSlash(args[i])
		isSorted := first < second && strings.Count(first, "/") == strings.Count(second, "/")
		if isSorted && strings.Contains(first, "/") && fileio.Exists(first) && fileio.Exists(second) {
			return true
		}
	}
	return false
}

func statusOf(err error) int {
	exit, hasOwn := errors.AsType[exitError](err)
	switch {
	case hasOwn:
		return exit.status
	case errors.Is(err, context.Canceled):
		return statusInterrupted
	case errors.Is(err, fault.ErrUsage):
		return statusUsage
	case errors.Is(err, backends.ErrDenied):
		return statusDenied
	case errors.Is(err, contract.ErrBreach):
		return statusBreach
	case errors.Is(err, backends.ErrLocked):
		return statusLocked
	case errors.Is(err, backends.ErrNotFound), errors.Is(err, backends.ErrNoVersion), errors.Is(err, outputs.ErrNoOutput):
		return statusNotFound
	}
	return statusFailure
}

// The jobs that --help groups the commands by.
const (
	forAnsible = "Set up Ansible"
	forShells  = "Give outputs to a shell"
	forLooking = "Look into states"
	forChanges = "See what changed"
)

// commands lists what builds each command, in the order of --help.
var commands = []struct {
	name, job string
	build     func(environ.Env) *cobra.Command
}{
	{"init", forAnsible, initCommand}, {"install", forAnsible, installCommand},
	{"inventory", forAnsible, inventoryCommand}, {"vars", forAnsible, varsCommand},
	{"env", forShells, envCommand}, {"exec", forShells, execCommand}, {"get", forShells, getCommand},
	{"list", forLooking, listCommand}, {"states", forLooking, statesCommand}, {"find", forLooking, findCommand},
	{"diff", forChanges, diffCommand}, {"history", forChanges, historyCommand}, {"check", forChanges, checkCommand},
	{"plugin", "", pluginCommand},
}

// NewRoot returns the tree of commands. If args start with one's name it has only that one, which is quicker to build.
func NewRoot(env environ.Env, args ...string) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "tfout",
		Short: "Hand Terraform and OpenTofu outputs to Ansible and to shells",
		Long: `tfout reads Terraform or OpenTofu state where it lives, and hands its outputs to
Ansible and to shells. It never writes to a state. To start, run
"tfout init REPOSITORY" in the folder of your playbooks.

A SOURCE is a Terraform directory, a Terragrunt unit, a state file, - for
standard input, or a URL:
  s3://BUCKET/KEY   azurerm://ACCOUNT/CONTAINER/KEY   gs://BUCKET/OBJECT
  remote://HOST/ORG/WORKSPACE   https://...
NAME=SOURCE nests that state's outputs under NAME. In a pattern such as
'live/prod/*', each match is a named state. With no source, tfout uses
TFOUT_STATE or TFOUT_CONFIG, then ./tfout.yml, then the working directory.

Exit status: 1 failure, 2 usage, 3 not found, 4 access denied,
5 not as expected, 6 locked, 7 a difference under diff --exit-code.`,
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          cobra.ArbitraryArgs,
		RunE:          func(root *cobra.Command, args []string) error { return runBare(root, args, env) },
	}
	// Not through a cobra template: text/template makes the linker keep every method of every SDK, which adds 10 MB.
	root.Flags().Bool("version", false, "print the version")
	root.SetFlagErrorFunc(flagError)
	root.SetUsageFunc(printUsage)

	for _, command := range commands {
		if len(args) > 0 && args[0] == command.name {
			root.AddCommand(command.build(env))
			return root
		}
	}
	for _, command := range commands {
		built := command.build(env)
		built.Annotations = map[string]string{topicKey: command.job}
		root.AddCommand(built)
	}
	return root
}

// runBare handles a call without a command, which is how Ansible starts a binary module.
func runBare(root *cobra.Command, args []string, env environ.Env) error {
	if asked, _ := root.Flags().GetBool("version"); asked {
		return emit([]byte("tfout " + version.Full() + "\n"))
	}
	if len(args) == 0 {
		return root.Help()
	}

	if call, ok := readModuleCall(args); ok {
		return runModule(root.Context(), call, env)
	}
	if args[0] == "version" {
		return fault.Hint(fault.Usage(`unknown command "version"`), "try `tfout --version`")
	}
	if fileio.Exists(args[0]) || strings.Contains(args[0], "://") {
		return fault.Hint(fault.Usage("a command must come before the source"), "try `tfout list SOURCE`")
	}

	var names []string
	for _, command := range root.Commands() {
		if command.IsAvailableCommand() {
			names = append(names, command.Name())
		}
	}

	hint := "the commands are " + strings.Join(names, ", ")
	if nearest := fault.Nearest(args[0], names); nearest != "" {
		hint = fmt.Sprintf("did you mean %q?", nearest)
	}
	return fault.Hint(fault.Usage("unknown command %q", fault.Argument(args[0])), hint)
}
