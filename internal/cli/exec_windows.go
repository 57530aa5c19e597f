package cli

import (
	"errors"
	"os"
	"os/exec"

	"github.com/tfout/tfout/internal/app"
	"github.com/tfout/tfout/internal/environ"
)

// replaceProcess waits for the command, since Windows cannot replace a process. The console sends it Ctrl-C directly.
func replaceProcess(program string, args, environment []string) error {
	command := &exec.Cmd{Path: program, Args: args, Env: environment, Stdin: os.Stdin, Stdout: os.Stdout,
		Stderr: os.Stderr}
	childRunning.Store(true)
	err := command.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exitError{status: exit.ExitCode()}
	}
	return err
}

func runAsParent(program string, args []string, env environ.Env, given app.ForCommand, fileNames []string) error {
	if len(given.Keys) > 0 {
		return exitError{errors.New("--ssh-key needs a Unix socket, which ssh on Windows cannot use"), statusUsage}
	}

	childRunning.Store(true)
	remove, err := writeFiles(env, fileNames, given.Files)
	defer remove()
	if err != nil {
		return exitError{err, statusFailure}
	}
	return replaceProcess(program, args, env.Entries())
}

// removeIfKilled has no way to here.
func removeIfKilled(string) (dismiss func()) { return func() {} }
