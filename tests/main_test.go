//go:build linux

// Package tests runs the built binary against real servers, shells and Ansible. A test whose programs are missing
// skips; `make test` installs them. -short skips the whole package.
package tests

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

var (
	repo, scratch, binary string
	// originalEnv is for the Go toolchain, which needs its own caches and proxy.
	originalEnv []string

	cleanupMutex sync.Mutex
	cleanups     []func()
)

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		return
	}

	if err := setUp(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	status := m.Run()
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
	os.Exit(status)
}

func atExit(cleanup func()) {
	cleanupMutex.Lock()
	defer cleanupMutex.Unlock()
	cleanups = append(cleanups, cleanup)
}

func setUp() (err error) {
	repo, err = filepath.Abs("..")
	if err != nil {
		return err
	}

	scratch, err = os.MkdirTemp("", "tfout-tests-")
	if err != nil {
		return err
	}

	atExit(func() { _ = os.RemoveAll(scratch) })
	originalEnv, binary = os.Environ(), filepath.Join(scratch, "bin", "tfout")
	// The tests run with no module proxy, and a release needs modules that only other systems link.
	if err := runGo("mod", "download"); err != nil {
		return err
	}
	if err := runGo("build", "-trimpath", "-ldflags=-s -w", "-o", binary, "./cmd/tfout"); err != nil {
		return err
	}

	// Under nohup or in the background, children would inherit these as ignored. A handler is not inherited.
	for _, tested := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(tested) {
			signal.Notify(make(chan os.Signal, 1), tested)
		}
	}

	writeCertificate()
	// The contract suite opens backends in this process, so it gets the same guards as a child.
	for _, entry := range originalEnv {
		if name, _, _ := strings.Cut(entry, "="); !strings.HasPrefix(name, "TFOUT_TEST_") &&
			!strings.HasPrefix(name, "RAPID_") && name != "TMPDIR" {
			_ = os.Unsetenv(name)
		}
	}

	for name, value := range guardedEnv(scratch, testkit.RefusingProxy()) {
		_ = os.Setenv(name, value)
	}
	return nil
}

func runGo(args ...string) error {
	command := exec.Command("go", args...)
	command.Dir, command.Env = repo, append(os.Environ(), "CGO_ENABLED=0")
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("go %s: %w\n%s", args[0], err, output)
	}
	return nil
}

// guardedEnv is a whole environment in which nothing looks for updates, sends telemetry or leaves loopback.
func guardedEnv(home, proxy string) map[string]string {
	return map[string]string{
		"PATH": filepath.Dir(binary) + ":/usr/bin:/bin", "HOME": home, "LC_ALL": "C.UTF-8", "SSL_CERT_FILE": certFile,
		"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "NO_PROXY": "127.0.0.1,localhost",
		"AWS_EC2_METADATA_DISABLED": "true", "GCE_METADATA_HOST": "127.0.0.1:1",
		"CHECKPOINT_DISABLE": "1", "TF_IN_AUTOMATION": "1", "TF_INPUT": "0", "MINIO_UPDATE": "off", "MC_UPDATE": "off",
		"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off", "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
		"ANSIBLE_NOCOLOR": "1", "ANSIBLE_LOCALHOST_WARNING": "0", "ANSIBLE_INVENTORY_UNPARSED_WARNING": "0",
		"ANSIBLE_HOME":       filepath.Join(home, ".ansible"),
		"ANSIBLE_REMOTE_TMP": filepath.Join(home, ".ansible", "remote"),
	}
}

// tool returns a program that scripts/tools.sh installs, such as "terraform/bin/tofu", or one of the system's.
func tool(t testing.TB, path string) string {
	t.Helper()
	if !filepath.IsAbs(path) {
		if !toolsInstalled() {
			missing(t, path)
		}
		path = filepath.Join(os.Getenv("TFOUT_TEST_TOOLS"), path)
	}

	if _, err := os.Stat(path); err != nil {
		missing(t, path)
	}
	return path
}

func toolsInstalled() bool { return os.Getenv("TFOUT_TEST_TOOLS") != "" }

func missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("TFOUT_TEST_REQUIRE") != "" {
		t.Fatalf("needs %s, and skipping is not allowed here", what)
	}
	t.Skipf("needs %s", what)
}
