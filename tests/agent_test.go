//go:build linux

package tests

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

// withKeyInState has a state s, whose output secret_key is a private key.
func withKeyInState(t *testing.T) *box {
	b := newBox(t)
	b.run(tool(t, "shells/bin/ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", "key").ok()
	b.write("s", stateOf(object{"secret_key": b.read("key"), "secret_all": object{"key": b.read("key")}, "a": "b"}))
	return b
}

func underAgent(command ...string) []string {
	return append([]string{"exec", "s", "--ssh-key", "secret_key", "--"}, command...)
}

func TestTheAgentChangesNothingForTheCommand(t *testing.T) {
	t.Parallel()
	b := withKeyInState(t)

	equal(t, b.tfout(underAgent("sh", "-c", "exit 42")...).status, 42)
	b.piping("input").tfout(underAgent("cat")...).prints("input")
	b.tfout(underAgent("no-such-command")...).fails(127, "no-such-command")
	b.tfout(underAgent("env")...).ok().has("TF_OUT_A=b", "secret_all is not in the environment").lacks("PRIVATE KEY")
	b.tfout("exec", "s", "--ssh-key", "a", "--", "true").fails(1, `"a" is not a private key`)
	b.tfout("exec", "s", "--ssh-key", "secret_kye", "--", "true").fails(3, "secret_key")
}

func TestTheAgentsSocketGoesWithTheCommand(t *testing.T) {
	t.Parallel()
	b := withKeyInState(t)
	start := func(script string) (command *exec.Cmd, socket string) {
		command = b.command(t.Context(), binary, underAgent("sh", "-c", script)...)
		stdout := must(command.StdoutPipe())
		check(command.Start())
		return command, strings.TrimSpace(must(bufio.NewReader(stdout).ReadString('\n')))
	}
	isGone := func(socket string) bool { _, err := os.Stat(socket); return os.IsNotExist(err) }

	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1} {
		command, socket := start("echo $SSH_AUTH_SOCK; exec sleep 60")
		equal(t, isGone(socket), false)
		check(command.Process.Signal(signal))
		equal(t, []any{signalOf(command), isGone(socket)}, []any{signal, true})
	}

	command, socket := start("echo $SSH_AUTH_SOCK; kill -KILL $$")
	equal(t, []any{signalOf(command), isGone(socket)}, []any{syscall.SIGKILL, true})
}

func TestCtrlCReachesTheCommandOnce(t *testing.T) {
	t.Parallel()
	const counting = `trap 'echo interrupted' INT; echo ready; for i in 1 2 3 4 5 6 7 8; do sleep 0.1 & wait; done; exit 7`
	command := withKeyInState(t).command(t.Context(), binary, underAgent("sh", "-c", counting)...)
	terminal := must(pty.Start(command))
	defer terminal.Close()

	shown := bufio.NewReader(terminal)
	for !strings.Contains(must(shown.ReadString('\n')), "ready") {
		continue
	}
	must(terminal.WriteString("\x03"))
	rest, _ := io.ReadAll(shown)
	_ = command.Wait()
	equal(t, []int{strings.Count(string(rest), "interrupted"), command.ProcessState.ExitCode()}, []int{1, 7})
}
