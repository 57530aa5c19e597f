package main

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"tfout": main}) }

func TestScripts(t *testing.T) {
	states, err := filepath.Abs("../../testdata/states")
	if err != nil {
		t.Fatal(err)
	}

	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "STATES="+states, "GORACE=atexit_sleep_ms=0", "AWS_EC2_METADATA_DISABLED=true",
				"HTTPS_PROXY=http://127.0.0.1:1", "HOME="+filepath.Join(env.WorkDir, ".home"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"fails": fails},
	})
}

// fails runs `fails STATUS ARG...`: tfout must exit with that status, nothing on stdout, and one line and at most a
// hint.
func fails(script *testscript.TestScript, _ bool, args []string) {
	exit, ok := errors.AsType[*exec.ExitError](script.Exec("tfout", args[1:]...))
	if !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		script.Fatalf("got %v, want exit status %s", exit, args[0])
	}
	message, hint, _ := strings.Cut(strings.TrimSpace(script.ReadFile("stderr")), "\n")
	if script.ReadFile("stdout") != "" || !strings.HasPrefix(message, "tfout: ") ||
		hint != "" && !strings.HasPrefix(hint, "hint: ") || strings.Contains(hint, "\n") {
		script.Fatalf("want no stdout, and one line with at most a hint")
	}
}
