//go:build unix

package cli

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/sshagent"
)

// replaceProcess returns only on failure. With tfout gone, there is nothing to forward signals through.
func replaceProcess(program string, args, environment []string) error {
	return syscall.Exec(program, args, environment) //nolint:gosec // Running the user's command is the point.
}

// runWithAgent stays as the command's parent, since the agent is in this process, and ends as the command did.
func runWithAgent(program string, args []string, env environ.Env, keys []sshagent.Key) error {
	// From here a signal is the command's, so none can end tfout before the socket is removed.
	signals := catchSignals()
	childRunning.Store(true)

	agent, err := sshagent.Start(keys, env.Get(sshagent.SocketVariable))
	if err != nil {
		return exitError{err, statusFailure}
	}
	env[sshagent.SocketVariable] = agent.Socket

	ended, err := runAsChild(&exec.Cmd{
		Path: program, Args: args, Env: env.Entries(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		SysProcAttr: endsWithParent(),
	}, signals)
	agent.Close()

	switch {
	case err != nil:
		return err
	case ended.Signaled():
		return dieAsChildDid(ended.Signal())
	case ended.ExitStatus() != 0:
		return exitError{status: ended.ExitStatus()}
	}
	return nil
}

// catchSignals leaves alone those that were ignored, so that the command inherits that.
func catchSignals() <-chan os.Signal {
	forwarded := []os.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2,
		syscall.SIGALRM, syscall.SIGABRT, syscall.SIGWINCH,
	}

	signals := make(chan os.Signal, len(forwarded))
	for _, wanted := range forwarded {
		if !signal.Ignored(wanted) {
			signal.Notify(signals, wanted)
		}
	}
	return signals
}

func runAsChild(child *exec.Cmd, signals <-chan os.Signal) (syscall.WaitStatus, error) {
	// To Linux, the parent whose end a child follows is the thread that started it.
	runtime.LockOSThread()
	if err := child.Start(); err != nil {
		return 0, err
	}

	go func() {
		for received := range signals {
			// A terminal sends its keys' signals to the command too, and many take a second Ctrl-C as "stop at once".
			isFromKeys := received == syscall.SIGINT || received == syscall.SIGQUIT
			if !isFromKeys || !isInForeground() {
				_ = child.Process.Signal(received)
			}
		}
	}()

	if err := child.Wait(); child.ProcessState == nil {
		return 0, err
	}
	return child.ProcessState.Sys().(syscall.WaitStatus), nil
}

func isInForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()

	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground == syscall.Getpgrp()
}

// dieAsChildDid has a shell raise the signal, since the Go runtime ignores some and prints a stack for others.
func dieAsChildDid(fatal syscall.Signal) error {
	const signalled = 128
	_ = replaceProcess("/bin/sh", []string{"sh", "-c", fmt.Sprintf("ulimit -c 0; kill -%d $$", fatal)}, nil)
	return exitError{status: signalled + int(fatal)}
}
