package inventory_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/app"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/note"
	"github.com/tfout/tfout/internal/testkit"
)

type object = testkit.Object

const canary = testkit.Canary

var equal, resource = testkit.Equal, testkit.Resource

// estate is a working directory of states.
type estate struct {
	t    *testing.T
	warn func(string)
	env  environ.Env
}

// newEstate takes each state by its file's name.
func newEstate(t *testing.T, states map[string]string) estate {
	t.Chdir(t.TempDir())
	for name, state := range states {
		testkit.Write(name, state)
	}
	return estate{t: t, warn: func(warning string) { t.Errorf("unexpected warning: %s", warning) }}
}

// oneState has a state called s.
func oneState(t *testing.T, instances ...testkit.Instance) estate {
	return newEstate(t, map[string]string{"s": testkit.StateIn("4", instances...)})
}

// allowing returns the estate for a test that is not about the warnings which have one of these texts.
func (e estate) allowing(texts ...string) estate {
	others := e.warn
	e.warn = func(warning string) {
		if !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(warning, text) }) {
			others(warning)
		}
	}
	return e
}

// build runs every stage, from a config file's text.
func (e estate) build(configText string) (app.Inventory, error) {
	testkit.Write("tfout.yml", configText)
	reader := app.New(e.env)
	reader.Notes = func(given note.Note) {
		if given.Kind == note.Warning {
			e.warn(given.Words(fault.AsFlag))
		}
	}

	c, err := reader.Configure(e.t.Context(), config.Layer{}, config.Defaults{Ambient: true})
	if err != nil {
		return app.Inventory{}, err
	}
	built, err := reader.Inventory(e.t.Context(), c)
	return built, cmp.Or(err, built.Empty)
}

// list also checks that no secret is in the result, unless they were released.
func (e estate) list(configText string) testkit.Inventory {
	e.t.Helper()
	built, err := e.build(configText)
	if err != nil {
		e.t.Fatal(err)
	}

	listed := string(testkit.Must(built.Inventory.JSON()))
	if strings.Contains(listed, canary) && !strings.Contains(configText, "sensitive: true") {
		e.t.Errorf("the secret is in %s", listed)
	}
	return testkit.DecodeObject(listed)
}

func (e estate) listWithWarnings(configText string) (found testkit.Inventory, warnings string) {
	e.warn = func(warning string) { warnings += warning + "\n" }
	found = e.list(configText)
	return found, warnings
}

func (e estate) refuses(configText string, kind error, wanted ...string) {
	e.t.Helper()
	_, err := e.build(configText)
	testkit.Fails(e.t, err, kind, wanted...)
}
