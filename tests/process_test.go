//go:build linux

package tests

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/rivo/uniseg"
)

// onTerminal returns what tfout shows on a terminal of that width.
func (b *box) onTerminal(width uint16, args ...string) result {
	command := b.command(b.t.Context(), binary, args...)
	terminal := must(pty.StartWithSize(command, &pty.Winsize{Cols: width, Rows: 24}))
	defer terminal.Close()
	shown, _ := io.ReadAll(terminal)
	_ = command.Wait()
	return result{
		t: b.t, what: strings.Join(args, " "), stdout: strings.ReplaceAll(string(shown), "\r\n", "\n"),
		status: command.ProcessState.ExitCode(),
	}
}

func TestListFitsTheTerminal(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	b.write("s", stateOf(object{"wide": strings.Repeat("世界", 60), "long": noise(300), "名前": "x",
		"evil": "\x1b]0;title\a\u009b2J\u202e", "secret": canary}))
	for _, width := range []uint16{40, 80} {
		r := b.onTerminal(width, "list", "s").ok().has("<sensitive>", "…", `\u001b`).lacks(canary, "\x1b", "\u009b", "\u202e")
		_, rows, _ := strings.Cut(r.stdout, "\n\n")
		for row := range strings.Lines(rows) {
			before, _, _ := strings.Cut(strings.Replace(row, "TYPE", "string", 1), "string")
			if uniseg.StringWidth(row) > int(width) || uniseg.StringWidth(before) != len("secret  ") {
				t.Errorf("not aligned within %d cells: %q", width, row)
			}
		}
	}

	b.tfout("list", "s").ok().has(noise(300)).lacks("\x1b", "…")
	for _, args := range [][]string{{"get", "evil", "s"}, {"vars", "s"}, {"env", "s"}, {"inventory", "s"}} {
		b.onTerminal(80, args...).ok().lacks("\x1b", "\u009b", "\u202e")
	}
	b.onTerminal(80, "get", "名前", "s").prints("x\n")
	b.onTerminal(80, "list", "-").has("standard input is a terminal")
}

func TestProgressOnlyOnATerminal(t *testing.T) {
	t.Parallel()
	slow := serve(t, "http", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(time.Second)
		fmt.Fprint(w, stateOf(object{"a": "b"}))
	})
	b := newBox(t)
	b.onTerminal(80, "get", "a", slow.URL).ok().has("reading state", "\r\x1b[Kb\n")
	equal(t, b.tfout("get", "a", slow.URL).prints("b").stderr, "")

	busy := serve(t, "http", status(http.StatusServiceUnavailable))
	b.onTerminal(80, "get", "a", busy.URL, "--timeout", "3s").has("a server is busy or failing, trying again")
}

func TestInventoryAdvisesOnlyAPerson(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	b.write("s", stateOf(object{"web_ips": []string{"192.0.2.1"}, "cidr": "10.0.0.0/8", "secret": canary}))
	b.onTerminal(80, "inventory", "s").ok().
		has("look like addresses: web_ips\n", "hosts: [{output: web_ips}]", "withheld as sensitive: secret")
	equal(t, b.tfout("inventory", "s").ok().lacks(canary).stderr, "")
}

func signalOf(command *exec.Cmd) syscall.Signal {
	_ = command.Wait()
	return command.ProcessState.Sys().(syscall.WaitStatus).Signal()
}

func TestInterruptEndsAtOnce(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		arrived := make(chan struct{})
		stalled := serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
			close(arrived)
			hang(w, r)
		})

		command := newBox(t).command(t.Context(), binary, "env", "-", stalled.URL)
		var output strings.Builder
		command.Stdout, command.Stderr = &output, &output
		must(command.StdinPipe())
		check(command.Start())
		<-arrived
		sent := time.Now()
		check(command.Process.Signal(signal))
		equal(t, signalOf(command), signal)
		equal(t, output.String(), "(exit 130)\n")
		if time.Since(sent) > 2*time.Second {
			t.Errorf("took %s", time.Since(sent))
		}
	}
}

func TestExecPassesSignalsAndStatus(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	b.write("s", stateOf(object{"a": "b"}))
	equal(t, b.tfout("exec", "s", "--", "sh", "-c", "exit 42").status, 42)
	b.piping("input").tfout("exec", "s", "--", "cat").prints("input")
	b.tfout("exec", "s", "--", "no-such-command").fails(127, "no-such-command")
	b.tfout("exec", "s", "--", "./s").fails(126, "permission denied")
	command := b.command(t.Context(), binary, "exec", "s", "--", "sh", "-c", "echo started; exec sleep 60")
	stdout := must(command.StdoutPipe())
	check(command.Start())
	must(bufio.NewReader(stdout).ReadString('\n'))
	check(command.Process.Signal(syscall.SIGTERM))
	equal(t, signalOf(command), syscall.SIGTERM)

	b.piping(stateOf(object{"a": "b", "huge": noise(200_000)})).tfout("exec", "-", "--", "true").
		fails(1, "too large", `"huge"`)
}

func TestAPipeIsDrained(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	b.write("s", stateOf(object{"a": "b"}, slicesOf(5000, object{"padding": noise(1000)})...))
	b.run(tool(t, "/bin/bash"), "-c", `set -eo pipefail; cat s | tfout get a -; cat s | tfout get a /dev/stdin`).
		prints("bb")
}

func slicesOf(count int, item object) []object {
	items := make([]object, count)
	for i := range items {
		items[i] = item
	}
	return items
}

func TestFullDiskLeavesTheOldFile(t *testing.T) {
	t.Parallel()
	b := newBox(t).withNamespaces()
	b.write("s", stateOf(object{"a": noise(100_000)}))
	b.sh(`mkdir disk; unshare -rm sh -ec 'mount -t tmpfs -o size=64k none disk; echo old > disk/vars.json
		! tfout vars s -o disk/vars.json; ls -A disk; cat disk/vars.json'`).prints("vars.json\nold\n").
		has("no space left on device")
}

// withNamespaces is for a test that mounts something where only it can see.
func (b *box) withNamespaces() *box {
	if b.sh("unshare -rm true").status != 0 {
		missing(b.t, "user and mount namespaces")
	}
	return b
}

func TestFailedWriteLeavesTheOldFile(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	b.write("s", stateOf(object{"a": noise(100_000)}))
	b.write("out/vars.json", "old")
	b.sh("trap '' XFSZ; ulimit -f 16; tfout vars s -o out/vars.json").fails(1, "writing out/vars.json")
	equal(t, b.read("out/vars.json"), "old")
	equal(t, len(must(os.ReadDir(b.path("out")))), 1)
	b.sh("tfout vars s > /dev/full").fails(1, "no space left")

	b.sh("chmod 644 out/vars.json; ln -s out/vars.json link; tfout vars s -o link; test -L link").ok()
	equal(t, must(os.Stat(b.path("out/vars.json"))).Mode().Perm(), os.FileMode(0o600))
	b.sh("mkfifo fifo; tfout vars s -o fifo & cmp fifo out/vars.json").ok()
}

func TestEnvNeverLeavesAShellThatCannotStartAProgram(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	const largest = 128<<10 - len("TF_OUT_A=") - 1
	load := `ulimit -s 8192; eval "$(tfout env s)"; /bin/echo started`

	b.write("s", stateOf(object{"a": strings.Repeat("x", largest)}))
	b.sh(load).prints("started\n")
	b.write("s", stateOf(object{"a": strings.Repeat("x", largest+1)}))
	b.sh(load).fails(1, "the environment is too large", `"a"`, "--exclude")
	b.tfout("env", "s", "--format", "github").fails(1, "too large")
	b.tfout("env", "s", "--format", "dotenv").ok()

	many := object{}
	for i := range 30 {
		many[fmt.Sprint("v", i)] = strings.Repeat("x", 100_000)
	}
	b.write("s", stateOf(many))
	b.sh(load).fails(1, "the environment is too large")
}

// TestManyRulesAndStates allows a second of processor time for what takes a tenth, and would take many if quadratic.
func TestManyRulesAndStates(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	values, nested, rules := object{}, object{}, "source: s\nhosts:\n"
	for i := range 4000 {
		name := fmt.Sprint("h", i)
		values[name], nested[name] = fmt.Sprintf("10.0.%d.%d", i/256, i%256),
			[]string{fmt.Sprintf("10.1.%d.%d", i/256, i%256)}
		rules += fmt.Sprintf("- output: %s\n- {output: nested.%[1]s, group: g}\n- {output: absent%[1]s, optional: true}\n",
			name)
	}
	values["nested"] = nested
	b.write("s", stateOf(values))
	b.write("tfout.yml", rules)
	equal(t, len(inventory(decodeObject(b.sh("ulimit -t 1; tfout inventory").ok().stdout)).Hosts()), 8000)

	values, states := object{}, "states:\n"
	for i := range 40 {
		values[fmt.Sprint("o", i)] = i
	}
	for i := range 3000 {
		states += "- " + b.write(fmt.Sprint("states/", i), stateOf(values)) + "\n"
	}
	b.write("tfout.yml", states)
	equal(t, strings.Count(b.sh("ulimit -t 2; tfout list").ok().stdout, "\no39 "), 3000)
}
