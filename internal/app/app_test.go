package app

import (
	"testing"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/testkit"
)

type object = testkit.Object

var equal, resource = testkit.Equal, testkit.Resource

// inFolder makes a working directory that has these files.
func inFolder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		testkit.Write(name, content)
	}
}

// configured withholds secrets, as `vars` does.
func configured(t *testing.T, configText string) (App, config.Config) {
	t.Helper()
	testkit.Write("tfout.yml", configText)
	a := New(environ.Env{})
	c, err := a.Configure(t.Context(), config.Layer{}, config.Defaults{Ambient: true, Compares: true})
	if err != nil {
		t.Fatal(err)
	}
	return a, c
}
