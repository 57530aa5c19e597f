package terragrunt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// AllowCommandsVariable lets run_cmd run, as the option does.
const AllowCommandsVariable = "TFOUT_ALLOW_COMMANDS"

var errCommandsOff = fault.HintWith(errors.New("it would run a program that the repository names"),
	"if you trust the repository, allow that with %s or "+AllowCommandsVariable+"=1", fault.TurnOn("allow_commands"))

var errNotGenerated = fault.Hint(errors.New("it would run in a folder that has not been generated"), generateHint)

// runCommand runs a program once for each folder, or with --terragrunt-global-cache once in all.
func (f *file) runCommand(args []string) (string, error) {
	if !f.unit.run.AllowCommands {
		return "", unknownError{hcleval.QuotesNothing(errCommandsOff)}
	}

	dir := f.config.dir()
	if !fileio.IsDir(dir) {
		return "", unknownError{hcleval.QuotesNothing(errNotGenerated)}
	}

	scope := dir
	for len(args) > 0 && strings.HasPrefix(args[0], "--terragrunt-") {
		if args[0] == "--terragrunt-global-cache" {
			scope = ""
		}
		args = args[1:]
	}
	if len(args) == 0 {
		return "", errors.New("it names no program")
	}

	return f.unit.run.commands.get(fmt.Sprintf("%q %q", scope, args), func() (string, error) {
		return run(f.unit.ctx, dir, f.unit.query.Env, args)
	})
}

// run drops the program's stderr, which may hold a secret.
func run(ctx context.Context, dir string, env environ.Env, args []string) (string, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	command := exec.CommandContext(ctx, args[0], args[1:]...) //nolint:gosec // The user has allowed it.
	command.Dir, command.Env, command.WaitDelay = dir, env.Entries(), time.Second
	stdout, err := command.StdoutPipe()
	if err != nil {
		return "", err
	}
	if command.Start() != nil {
		return "", unknownError{fmt.Errorf("%s could not be started", filepath.Base(args[0]))}
	}

	printed, readErr := fileio.ReadAll(stdout, fileio.MaxEvaluated)
	if readErr != nil {
		stop()
	}
	err = command.Wait()
	switch {
	case ctx.Err() != nil:
		return "", unknownError{cmp.Or(readErr, ctx.Err())}
	case err != nil:
		return "", fmt.Errorf("%s failed: %w", filepath.Base(args[0]), err)
	}
	return strings.TrimSuffix(string(printed), "\n"), nil
}
