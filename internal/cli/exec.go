package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/format"
)

// The statuses that a shell gives for a command that it cannot run, or cannot find.
const (
	statusCannotRun = 126
	statusNoCommand = 127
)

var childRunning atomic.Bool

// ChildHasSignals is true while `tfout exec` waits for a command that receives the same signals, as on Windows.
func ChildHasSignals() bool { return childRunning.Load() }

func execCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "exec [SOURCE...] -- COMMAND [ARG...]",
		Short: "Run a command with the outputs, secrets included, in its environment",
		Long: `Run a command with the outputs in its environment, named as by "tfout env".
Sensitive outputs are included. The command's signals and exit status pass through.`,
		Example: "  tfout exec infra -- ./deploy.sh\n  tfout exec --prefix TF_VAR_ ../network -- tofu apply",
	}
	r := newReader(command, 0)
	command.RunE = func(command *cobra.Command, args []string) error {
		dash := command.ArgsLenAtDash()
		if dash < 0 || dash == len(args) {
			return fault.Hint(fault.Usage("exec needs a command after --"), "write `tfout exec [SOURCE...] -- COMMAND`")
		}
		program, err := exec.LookPath(args[dash])
		if err != nil {
			return cannotRun(args[dash], errors.Unwrap(err))
		}
		variables, withheld, err := r.variables(command, args[:dash], true)
		if err != nil {
			return err
		}
		notifyWithheld(withheld)
		err = replaceProcess(program, args[dash:], environment(variables))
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
	return exitError{fmt.Errorf("cannot run %s: %w", name, fault.WithoutPath(cause)), status}
}

// environment drops inherited values of the same names, since programs differ on which of two they see.
func environment(variables []format.Variable) []string {
	ours := map[string]bool{}
	var added []string
	for _, variable := range variables {
		if ours[variable.Name] = true; !variable.Withheld {
			added = append(added, variable.Name+"="+variable.Value)
		}
	}
	return append(slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return ours[name]
	}), added...)
}

func tooLarge(variables []format.Variable) error {
	largest := slices.MaxFunc(variables, func(a, b format.Variable) int { return cmp.Compare(len(a.Value), len(b.Value)) })
	return fault.Hint(fmt.Errorf("the environment is too large for this system; the largest output is %q, at %d bytes", largest.Output, len(largest.Value)),
		"leave it out with --exclude, and read it with `tfout get`")
}

// fitsInEnvironment is false if a shell that had these variables could start no program.
func fitsInEnvironment(variables []format.Variable) bool {
	// Each entry ends in a NUL and has a pointer. Some room is left for a command's own arguments.
	const pointerSize, argumentRoom = 8, 4 << 10
	maxEntry, maxTotal := environmentLimits()

	total := argumentRoom
	for _, entry := range environment(variables) {
		if len(entry)+1 > maxEntry {
			return false
		}
		total += len(entry) + 1 + pointerSize
	}
	return total <= maxTotal || len(variables) == 0
}
