package cli

import (
	"errors"
	"os"
	"os/exec"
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
