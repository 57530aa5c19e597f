package load

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/backends/local"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/terraform/workdir"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/outputs"
)

// memory is a store of states by key. It lists them, and counts its reads.
type memory struct {
	objects map[string]string
	reads   atomic.Int64
}

func (m *memory) driver() backends.Driver {
	return backends.Driver{
		Name:     "mem",
		Settings: []backends.Setting{{Name: "key"}},
		Locate:   func(c backends.Config) string { return "mem://" + c.Text("key") },
		ParseURL: func(url string) (map[string]any, error) {
			return map[string]any{"key": strings.TrimPrefix(url, "mem://")}, nil
		},
		Open: m.open,
		List: func(context.Context, backends.Config) (listed []backends.Listed, _ error) {
			for key := range m.objects {
				listed = append(listed, backends.Listed{Location: "mem://" + key, Settings: map[string]any{"key": key}})
			}
			return listed, nil
		},
	}
}

func (m *memory) open(_ context.Context, c backends.Config) (*backends.Stream, error) {
	m.reads.Add(1)
	text, exists := m.objects[c.Text("key")]
	switch {
	case !exists:
		return nil, backends.ErrNotFound
	case text == "denied":
		return nil, backends.ErrDenied
	}
	return &backends.Stream{ReadCloser: io.NopCloser(strings.NewReader(text))}, nil
}

func (m *memory) read(t *testing.T, request Request) ([]*estate.State, error) {
	request.Started, request.Timeout = time.Now(), time.Minute
	loader := Loader{Drivers: backends.Drivers{local.Driver(), m.driver()}, Env: environ.Env{}}
	return loader.Read(t.Context(), request)
}

func sources(texts ...string) (request Request) {
	for _, text := range texts {
		request.Specs = append(request.Specs, Spec{Source: text})
	}
	return request
}

func stateFrom(place string) string { return testkit.StateOf(testkit.Object{"from": place}) }

// describeRows gives each row as NAME=VALUE, or NAME!ERROR.
func describeRows(states []*estate.State) string {
	var rows []string
	for _, state := range states {
		switch {
		case state.Err != nil:
			rows = append(rows, state.Name+"!"+state.Err.Error())
		case len(state.Values) > 0:
			rows = append(rows, state.Name+"="+jsonvalue.Text(state.Values[0].JSON))
		default:
			rows = append(rows, state.Name)
		}
	}
	return strings.Join(rows, ", ")
}

func TestAFailureIsARow(t *testing.T) {
	store := &memory{objects: map[string]string{"a": stateFrom("a"), "b": "denied"}}
	states := testkit.Must(store.read(t, sources("mem://absent", "mem://a", "mem://b")))

	testkit.Equal(t, describeRows(states), "!not found, =a, !access denied")
	testkit.Fails(t, Failure(states), backends.ErrDenied, "mem://b: access denied; mem://absent: not found")

	states[0].Optional = true
	testkit.Equal(t, Failure(states[:2]), nil)
}

func TestNothingIsReadUnlessEveryStateIsFound(t *testing.T) {
	store := &memory{objects: map[string]string{"a": stateFrom("a")}}
	request := sources("mem://a", "mem://none/*")
	request.Specs[1].Optional = true

	testkit.Fails(t, Failure(testkit.Must(store.read(t, request))), backends.ErrNotFound, "no state matches mem://none/*")
	testkit.Equal(t, store.reads.Load(), int64(0))

	request.Purpose = Survey
	testkit.Has(t, describeRows(testkit.Must(store.read(t, request))), "=a, !no state matches")
}

func TestAPatternInAStore(t *testing.T) {
	store := &memory{objects: map[string]string{
		"live/db-1/s": stateFrom(
			"db",
		),
		"live/app/s":   stateFrom("app"),
		"live/notes/s": "no state at all",
		"other/s":      "denied",
	}}
	request := sources("mem://live/*/s")
	request.Specs[0].Name = "prod"

	states := testkit.Must(store.read(t, request))
	testkit.Equal(t, describeRows(states), "prod_app=app, prod_db_1=db")
	testkit.Equal(t, []any{states[0].IsMatch, states[0].Values[0].String()}, []any{true, "prod_app.from"})

	_, err := store.read(t, sources("mem://live/*/s", "mem://live/*/s"))
	testkit.Fails(t, err, fault.ErrUsage, `two states are named "app"`)
}

func inRepository(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		testkit.Write(filepath.Join(dir, name), content)
	}
	return dir
}

func backendAt(key string) string {
	return "terraform {\n backend \"mem\" {\n key = \"" + key + "\"\n }\n}"
}

func TestFoldersAndSurveys(t *testing.T) {
	store := &memory{objects: map[string]string{"a": stateFrom("a")}}
	dir := inRepository(t, map[string]string{
		"live/app/main.tf": backendAt("a"), "live/new/main.tf": backendAt("new"), "live/old.tfstate": stateFrom("file"),
		"live/modules/vm/main.tf": "",
	})

	states := testkit.Must(store.read(t, sources(dir+"/live/*")))
	testkit.Equal(t, describeRows(states), "app=a, new!not found, old_tfstate=file")
	testkit.Fails(t, Failure(states), backends.ErrNotFound, "never applied: new (mem://new)", "--optional")

	request := sources(dir)
	request.Purpose = SurveyOffline
	before := store.reads.Load()
	testkit.Equal(t, describeRows(testkit.Must(store.read(t, request))), "live_app, live_new, live_old_tfstate")
	testkit.Equal(t, store.reads.Load(), before)
}

func TestSharedSettingsMayNotMakeTwoSourcesOneState(t *testing.T) {
	store := &memory{objects: map[string]string{"a": stateFrom("a")}}
	dir := inRepository(t, map[string]string{"a/main.tf": backendAt("a"), "b/main.tf": backendAt("b")})

	request := sources(dir+"/a", dir+"/b")
	for i := range request.Specs {
		request.Specs[i].Overrides = []workdir.Override{{Name: "key", Value: "a", Shared: true}}
	}
	_, err := store.read(t, request)
	testkit.Fails(t, err, fault.ErrUsage, "shared settings make both of them mem://a")

	twice := testkit.Must(store.read(t, sources(dir+"/a", "mem://a")))
	testkit.Equal(t, twice[0].Identity, twice[1].Identity)
}

func TestAStateThatIsRefused(t *testing.T) {
	store := &memory{objects: map[string]string{"a": stateFrom("a")}}
	file := filepath.Join(inRepository(t, map[string]string{"s": stateFrom("file")}), "s")

	for message, spec := range map[string]Spec{
		"its lineage is test-lineage, not other": {Source: "mem://a", Lineage: "other"},
		`workspace "prod" cannot apply`:          {Source: file, Workspace: Workspace{Asked: "prod"}},
		"may hold a password":                    {Source: "u:" + testkit.Canary + "@host"},
	} {
		states := testkit.Must(store.read(t, Request{Specs: []Spec{spec}}))
		testkit.Fails(t, Failure(states), nil, message)
		testkit.Equal(t, len(states[0].Values), 0)
	}
}

// counter wants one type, and has enough after its first resource.
type counter struct {
	resourceType string
	seen         int
}

func (c *counter) Want(resourceType, _ string) bool { return resourceType == c.resourceType }
func (c *counter) Passed(string) bool               { return c.seen > 0 }

func (c *counter) Visit(outputs.Resource) error {
	c.seen++
	return nil
}

func TestAStoreIsReadOnlyAsFarAsIsNeeded(t *testing.T) {
	instances := []testkit.Instance{testkit.Resource("first.a", `{}`)}
	for i := range 2000 {
		instances = append(instances, testkit.Resource(fmt.Sprint("filler.n", i), `{"id":"`+testkit.Noise(600)+`"}`))
	}
	damaged := strings.Replace(testkit.StateIn("4", instances...), `"n1900"`, "damage", 1)
	store := &memory{objects: map[string]string{"a": damaged}}

	readFor := func(types ...string) *estate.State {
		request := sources("mem://a")
		request.NewVisitors = func(estate.Entry) (all []estate.Visitor) {
			for _, resourceType := range types {
				all = append(all, &counter{resourceType: resourceType})
			}
			return all
		}
		return testkit.Must(store.read(t, request))[0]
	}

	testkit.Equal(t, readFor().Err, nil)
	testkit.Equal(t, estate.VisitorOf[*counter](readFor("first", "filler")).seen, 1)
	testkit.Fails(t, readFor("first", "absent").Err, nil, "invalid JSON")
}
