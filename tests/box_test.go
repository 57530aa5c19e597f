//go:build linux

package tests

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tfout/tfout/internal/testkit"
)

// box is a scratch folder and a guarded environment to run programs in.
type box struct {
	t     testing.TB
	dir   string
	env   map[string]string
	stdin string
}

func newBox(t testing.TB) *box {
	return &box{t: t, dir: t.TempDir(), env: guardedEnv(t.TempDir(), testkit.RefusingProxy())}
}

// with returns a copy that has these NAME=VALUE variables too. NAME alone unsets one.
func (b *box) with(variables ...string) *box {
	copied := *b
	copied.env = maps.Clone(b.env)
	for _, variable := range variables {
		if name, value, set := strings.Cut(variable, "="); set {
			copied.env[name] = value
		} else {
			delete(copied.env, name)
		}
	}
	return &copied
}

func (b *box) withAll(variables map[string]string) *box {
	copied := b.with()
	maps.Copy(copied.env, variables)
	return copied
}

// under returns a copy that reports to a subtest.
func (b *box) under(t testing.TB) *box {
	copied := *b
	copied.t = t
	return &copied
}

func (b *box) onPath(dir string) *box { return b.with("PATH=" + dir + ":" + b.env["PATH"]) }

func (b *box) in(dir string) *box {
	copied := *b
	copied.dir = b.path(dir)
	check(os.MkdirAll(copied.dir, 0o755))
	return &copied
}

func (b *box) piping(stdin string) *box {
	copied := *b
	copied.stdin = stdin
	return &copied
}

func (b *box) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(b.dir, name)
}

// write makes a file, executable if it starts with #!, and returns its path.
func (b *box) write(name, content string) string {
	mode := fs.FileMode(0o600)
	if strings.HasPrefix(content, "#!") {
		mode = 0o700
	}
	check(os.MkdirAll(filepath.Dir(b.path(name)), 0o755))
	// A child forked by a parallel test must not inherit the open file, or running it fails with "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	check(os.WriteFile(b.path(name), []byte(content), mode))
	return b.path(name)
}

func (b *box) read(name string) string { return string(must(os.ReadFile(b.path(name)))) }

func (b *box) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.WaitDelay = b.dir, time.Second
	for name, value := range b.env {
		command.Env = append(command.Env, name+"="+value)
	}
	return command
}

type result struct {
	t              testing.TB
	what           string
	stdout, stderr string
	status         int
	took           time.Duration
}

func (b *box) run(program string, args ...string) result {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	command := b.command(ctx, program, args...)
	var stdout, stderr bytes.Buffer
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(b.stdin), &stdout, &stderr
	started := time.Now()
	err := command.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited && !errors.Is(err, exec.ErrWaitDelay) {
		b.t.Fatalf("%s: %v", program, err)
	}

	return result{
		t: b.t, what: filepath.Base(program) + " " + strings.Join(args, " "), stdout: stdout.String(),
		stderr: stderr.String(),
		status: command.ProcessState.ExitCode(), took: time.Since(started),
	}
}

func (b *box) tfout(args ...string) result {
	b.t.Helper()
	return b.run(binary, args...)
}

func (b *box) sh(script string) result {
	b.t.Helper()
	return b.run("/bin/sh", "-ec", script)
}

// values runs tfout for every output as it is stored.
func (b *box) values(args ...string) map[string]any {
	b.t.Helper()
	r := b.tfout(append([]string{"vars", "--plain", "--sensitive"}, args...)...).ok()
	if r.stderr != "" {
		b.t.Errorf("stderr is not empty:\n%s", r)
	}
	return decodeObject(r.stdout)
}

func (r result) String() string {
	shorten := func(text string) string { return text[max(0, len(text)-5000):] }
	return fmt.Sprintf("$ %.500s\nstatus %d\nstdout: %s\nstderr: %s", r.what, r.status, shorten(r.stdout),
		shorten(r.stderr))
}

func (r result) ok() result {
	r.t.Helper()
	if r.status != 0 {
		r.t.Fatalf("failed:\n%s", r)
	}
	return r
}

// fails holds tfout to its contract for errors: the status, no stdout, one line and at most a hint, and no secret.
func (r result) fails(status int, wanted ...string) result {
	r.t.Helper()
	lines := strings.Split(strings.TrimSpace(r.stderr), "\n")
	wellFormed := strings.HasPrefix(lines[0], "tfout: ") &&
		(len(lines) == 1 || len(lines) == 2 && strings.HasPrefix(lines[1], "hint: "))
	if r.status != status || r.stdout != "" || !wellFormed {
		r.t.Errorf("want status %d, no stdout, and one line with a hint:\n%s", status, r)
	}
	return r.has(wanted...).lacks(canary)
}

func (r result) has(wanted ...string) result {
	r.t.Helper()
	for _, text := range wanted {
		if !strings.Contains(r.stdout+r.stderr, text) {
			r.t.Errorf("missing %q:\n%s", text, r)
		}
	}
	return r
}

func (r result) lacks(unwanted ...string) result {
	r.t.Helper()
	for _, text := range unwanted {
		if all := r.stdout + r.stderr; strings.Contains(all, text) {
			at := strings.Index(all, text)
			r.t.Errorf("unwanted %q in $ %.200s:\n%s", text, r.what, all[max(0, at-300):min(len(all), at+600)])
		}
	}
	return r
}

func (r result) prints(stdout string) result {
	r.t.Helper()
	if r.ok().stdout != stdout {
		r.t.Errorf("want stdout %q:\n%s", stdout, r)
	}
	return r
}

// promptly holds a failure to the three seconds in which a missing credential must be reported.
func (r result) promptly() {
	const limit = 3 * time.Second
	r.t.Helper()
	if r.took > limit {
		r.t.Errorf("took %s, over %s:\n%s", r.took, limit, r)
	}
}

var counter atomic.Int64

// unique returns a name that every store accepts, so that tests can share a server.
func unique() string { return fmt.Sprintf("case%04d", counter.Add(1)) }

// treeSnapshot records each file's content and time.
func treeSnapshot(root string) string {
	var lines []string
	check(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		lines = append(lines, fmt.Sprintf("%s %x %s", path, sha256.Sum256(content), must(entry.Info()).ModTime()))
		return err
	}))
	return strings.Join(lines, "\n")
}
