package tfout

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/testkit"
)

func TestMain(m *testing.M) { testkit.RunIsolated(m) }

func valueOf(t *testing.T, source string, options Options) string {
	t.Helper()
	state, err := Read(t.Context(), source, options)
	if err != nil {
		t.Fatal(err)
	}
	return string(state.Outputs[0].Value)
}

func TestReadsADirectory(t *testing.T) {
	dir := t.TempDir()
	testkit.Write(dir+"/main.tf", `terraform {
  backend "local" { path = "own.tfstate" }
}`)
	for path, value := range map[string]string{
		"own.tfstate": "own", "other.tfstate": "other", "terraform.tfstate.d/blue/terraform.tfstate": "blue",
	} {
		testkit.Write(filepath.Join(dir, path), testkit.StateOf(testkit.Object{"secret": value}))
	}
	file := testkit.Write(dir+"/other.tfbackend", `path = "other.tfstate"`)

	for _, c := range []struct {
		name    string
		options Options
		want    string
	}{
		{"its backend block, secrets included", Options{}, `"own"`},
		{"a workspace", Options{Workspace: "blue"}, `"blue"`},
		{"a workspace from Env", Options{Env: map[string]string{"TF_WORKSPACE": "blue"}}, `"blue"`},
		{"TFOUT_STATE has no say", Options{Env: map[string]string{"TFOUT_STATE": "absent"}}, `"own"`},
		{"a file of settings", Options{BackendConfigFiles: []string{file}}, `"other"`},
		{
			"settings beat the file",
			Options{BackendConfigFiles: []string{file}, BackendConfig: testkit.Object{"path": "own.tfstate"}}, `"own"`,
		},
	} {
		t.Run(c.name, func(t *testing.T) { testkit.Equal(t, valueOf(t, dir, c.options), c.want) })
	}
}

func TestReadsAURL(t *testing.T) {
	state := testkit.StateOf(testkit.Object{"n": json.Number("9007199254740993")})

	t.Run("after a fault that passes", func(t *testing.T) {
		var requests atomic.Int64
		server := testkit.Serve(t, "http", func(w http.ResponseWriter, _ *http.Request) {
			if requests.Add(1) == 1 {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			fmt.Fprint(w, state)
		})
		testkit.Equal(t, valueOf(t, server.URL, Options{}), "9007199254740993")
	})
	t.Run("with settings of Go's own types", func(t *testing.T) {
		server := testkit.Serve(t, "http", testkit.Text(state))
		settings := testkit.Object{"retry_max": 2, "skip_cert_verification": true, "headers": map[string]any{"A": "b"}}

		valueOf(t, server.URL, Options{BackendConfig: settings})
		testkit.Equal(t, server.Last("").Header.Get("A"), "b")
	})
	t.Run("within its timeout", func(t *testing.T) {
		_, err := Read(t.Context(), testkit.Serve(t, "http", testkit.Hang).URL, Options{Timeout: 50 * time.Millisecond})
		testkit.Fails(t, err, context.DeadlineExceeded, "timed out after 50ms")
		testkit.Has(t, Hint(err), "Options.Timeout")
	})
	t.Run("with no credential in an error", func(t *testing.T) {
		address := testkit.Serve(t, "http", testkit.Status(http.StatusForbidden)).Address
		_, err := Read(t.Context(), "http://user:"+testkit.Canary+"@"+address, Options{})
		testkit.Fails(t, err, backends.ErrDenied)
	})
}

func TestRefusals(t *testing.T) {
	path := testkit.Write(t.TempDir()+"/s.tfstate", testkit.StateOf(nil))

	t.Run("no source", func(t *testing.T) {
		_, err := Read(t.Context(), "", Options{})
		testkit.Fails(t, err, nil, "source")
	})
	t.Run("no such file", func(t *testing.T) {
		_, err := Read(t.Context(), path+".absent", Options{})
		testkit.Fails(t, err, backends.ErrNotFound)
	})
	t.Run("another lineage", func(t *testing.T) {
		_, err := Read(t.Context(), path, Options{AllowEmpty: true, Lineage: "other"})
		testkit.Fails(t, err, nil, "test-lineage")
	})
}

func TestGuards(t *testing.T) {
	file := testkit.Write(t.TempDir()+"/s", testkit.StateOf(testkit.Object{"port": 22}))
	testkit.Equal(t, valueOf(t, file, Options{Expect: map[string]string{"port": "number"}, IfLocked: "fail"}), "22")

	_, err := Read(t.Context(), file, Options{Expect: map[string]string{"port": "string"}})
	testkit.Fails(t, err, ErrBreach, "port: wanted string, found number")
	testkit.Has(t, Hint(err), "Options.Expect")

	held := backends.Driver{Name: "held", Lock: func(context.Context, backends.Config) (backends.Lock, error) {
		return backends.Lock{Held: true}, nil
	}}
	_, err = Read(t.Context(), "", Options{Backend: "held", Drivers: backends.Drivers{held}, IfLocked: "fail"})
	testkit.Fails(t, err, backends.ErrLocked)
	testkit.Has(t, Hint(err), `Options.IfLocked = "wait"`)
}
