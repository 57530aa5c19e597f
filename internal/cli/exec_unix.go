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

	"github.com/tfout/tfout/internal/app"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/sshagent"
)

// replaceProcess returns only on failure. With tfout gone, there is nothing to forward signals through.
func replaceProcess(program string, args, environment []string) error {
	return syscall.Exec(program, args, environment) //nolint:gosec // Running the user's command is the point.
}

// runAsParent stays as the command's parent, since the agent is in this process and the files must be removed. It ends
// as the command did.
func runAsParent(program string, args []string, env environ.Env, given app.ForCommand, fileNames []string) error {
	// From here a signal is the command's, so none can end tfout before the socket and the files are removed.
	signals := catchSignals()
	childRunning.Store(true)

	release, err := provide(env, given, fileNames)
	if err != nil {
		release()
		return exitError{err, statusFailure}
	}
	ended, err := runAsChild(&exec.Cmd{
		Path: program, Args: args, Env: env.Entries(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		SysProcAttr: endsWithParent(),
	}, signals)
	release()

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

// provide writes the files and starts the agent, and names them in env. The caller must call release, even after an
// error.
func provide(env environ.Env, given app.ForCommand, fileNames []string) (release func(), err error) {
	removeFiles, err := writeFiles(env, fileNames, given.Files)
	if err != nil || len(given.Keys) == 0 {
		return removeFiles, err
	}

	agent, err := sshagent.Start(given.Keys, env.Get(sshagent.SocketVariable))
	if err != nil {
		return removeFiles, err
	}
	env[sshagent.SocketVariable] = agent.Socket
	return func() {
		agent.Close()
		removeFiles()
	}, nil
}

// removeIfKilled starts a shell that outlives tfout just long enough to remove a folder, since tfout cannot catch
// SIGKILL.
func removeIfKilled(folder string) (dismiss func()) {
	//nolint:gosec // The folder is an argument, and not part of the script.
	watcher := exec.Command("/bin/sh", "-c", `read -r _; rm -rf -- "$0"`, folder)
	watcher.Env, watcher.SysProcAttr = []string{}, &syscall.SysProcAttr{Setsid: true}
	alive, err := watcher.StdinPipe()
	if err != nil || watcher.Start() != nil {
		return func() {}
	}

	return func() {
		_ = alive.Close()
		_ = watcher.Wait()
	}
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
