package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"slices"
	"sync/atomic"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/format"
)

// The statuses that a shell gives for a command that it cannot run, or cannot find.
const (
	statusCannotRun = 126
	statusNoCommand = 127
)

var childRunning atomic.Bool

// ChildHasSignals is true while `tfout exec` waits for a command that gets its signals.
func ChildHasSignals() bool { return childRunning.Load() }

func execCommand(env environ.Env) *cobra.Command {
	command := &cobra.Command{
		Use:   "exec [SOURCE...] -- COMMAND [ARG...]",
		Short: "Run a command with the outputs, secrets included, in its environment",
		Long: `Run a command with the outputs in its environment, named as by "tfout env".
Sensitive outputs are included; with --ssh-key, only those that are released.
The command's signals and exit status pass through.`,
		Example: `  tfout exec infra -- ./deploy.sh
  tfout exec --prefix TF_VAR_ ../network -- tofu apply
  tfout exec infra --file KUBECONFIG=kubeconfig -- kubectl get nodes
  tfout exec infra --ssh-key ssh_key -- ansible-playbook -i tfout.yml site.yml`,
	}

	keyPaths := command.Flags().StringArray("ssh-key", nil,
		"serve the private key in `OUTPUT` from an SSH agent, and not in a variable; it can be repeated")
	files := command.Flags().StringArray("file", nil,
		"as `NAME=OUTPUT`, set NAME to the path of a private file that holds the output; it can be repeated")
	r := newReader(command, env, config.Flag)
	command.RunE = func(command *cobra.Command, args []string) error {
		dash := command.ArgsLenAtDash()
		if dash < 0 || dash == len(args) {
			return fault.Hint(fault.Usage("exec needs a command after --"), "write `tfout exec [SOURCE...] -- COMMAND`")
		}
		program, err := exec.LookPath(args[dash])
		if err != nil {
			return cannotRun(args[dash], errors.Unwrap(err))
		}

		fileNames, filePaths, err := parseFiles(*files)
		if err != nil {
			return err
		}
		a, c, err := r.configure(args[:dash], delivering)
		if err != nil {
			return err
		}
		given, err := a.Exec(command.Context(), c, *keyPaths, filePaths)
		if err != nil {
			return err
		}
		variables := a.AfterEarlierLoads(given.Environment, c, maxRecordSize())
		r.showRemarks()

		if len(given.Keys)+len(given.Files) == 0 {
			err = replaceProcess(program, args[dash:], format.Apply(variables, env).Entries())
		} else {
			err = runAsParent(program, args[dash:], format.Apply(variables, env), given, fileNames)
		}
		if _, finished := errors.AsType[exitError](err); finished || err == nil {
			return err
		}
		if errors.Is(err, syscall.E2BIG) && len(variables) > 0 {
			return tooLarge(variables)
		}
		return cannotRun(args[dash], err)
	}
	return command
}

func cannotRun(name string, cause error) error {
	status := statusCannotRun
	if errors.Is(cause, exec.ErrNotFound) || errors.Is(cause, fs.ErrNotExist) {
		status = statusNoCommand
	}
	return exitError{fmt.Errorf("cannot run %s: %w", fault.Argument(name), fault.WithoutPath(cause)), status}
}

func tooLarge(variables []format.Variable) error {
	isRecord := func(v format.Variable) bool { return v.Name == format.LoadsVariable && len(variables) > 1 }
	largest := slices.MaxFunc(slices.DeleteFunc(slices.Clone(variables), isRecord),
		func(a, b format.Variable) int { return len(a.Value) - len(b.Value) })
	return fault.Hint(
		fmt.Errorf("the environment is too large for this system; the largest output is %q, at %d bytes",
			largest.Output, len(largest.Value)),
		"leave it out with --exclude, and read it with `tfout get`")
}
