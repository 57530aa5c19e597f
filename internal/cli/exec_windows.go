package cli

import (
	"errors"
	"os"
	"os/exec"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/sshagent"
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

func runWithAgent(string, []string, environ.Env, []sshagent.Key) error {
	return exitError{errors.New("--ssh-key needs a Unix socket, which ssh on Windows cannot use"), statusUsage}
}
