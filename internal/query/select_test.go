package query

import (
	"cmp"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/outputs"
)

// stateWith has an output for each NAME=JSON. One whose name starts with "secret" is sensitive.
func stateWith(name string, policy Policy, values ...string) *State {
	state := &State{Name: name, Location: cmp.Or(name, "unnamed") + ".tfstate", Policy: policy}
	for _, text := range values {
		name, value, _ := strings.Cut(text, "=")
		state.Outputs = append(state.Outputs,
			outputs.Output{Name: name, Value: []byte(value), Sensitive: strings.HasPrefix(name, "secret")})
	}
	return state
}

func selectAndMerge(call Filter, states ...*State) (Merged, error) {
	selection, err := Select(states, call)
	if err != nil {
		return Merged{}, err
	}
	return selection.Merge()
}

func TestSelect(t *testing.T) {
	for _, c := range []struct {
		name                string
		policy              Policy
		call                Filter
		delivered, withheld string
	}{
		{name: "everything but secrets", delivered: "a b", withheld: "secret"},
		{name: "sensitive releases them", policy: Policy{Sensitive: true}, delivered: "a b secret"},
		{name: "an exact name releases one", call: Filter{Only: []string{"secret"}}, delivered: "secret"},
		{name: "a glob does not", call: Filter{Only: []string{"a", "sec*"}}, delivered: "a", withheld: "secret"},
		{name: "exclude beats only", call: Filter{Only: []string{"a", "b"}, Exclude: []string{"b"}}, delivered: "a"},
		{
			name:   "the state's filter sees its own names, and the call's sees them prefixed",
			policy: Policy{Filter: Filter{Exclude: []string{"a"}}, Prefix: "p_"}, call: Filter{Only: []string{"p_b"}},
			delivered: "p_b",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			merged := testkit.Must(selectAndMerge(c.call, stateWith("", c.policy, "a=1", "b=2", "secret=3")))

			testkit.Equal(t, strings.Join(FullNames(merged.Delivered), " "), c.delivered)
			testkit.Equal(t, strings.Join(FullNames(merged.Withheld), " "), c.withheld)
		})
	}

	t.Run("a name that nothing has", func(t *testing.T) {
		_, err := selectAndMerge(Filter{Only: []string{"vpc_di"}}, stateWith("", Policy{}, "vpc_id=1"))
		testkit.Fails(t, err, outputs.ErrNoOutput, `did you mean "vpc_id"`)
	})
}

func TestMerge(t *testing.T) {
	t.Run("equal values are one", func(t *testing.T) {
		merged := testkit.Must(selectAndMerge(Filter{}, stateWith("", Policy{}, "a=1"), stateWith("", Policy{}, "a=1")))
		testkit.Equal(t, FullNames(merged.Delivered), []string{"a"})
	})

	t.Run("different values are an error", func(t *testing.T) {
		_, err := selectAndMerge(Filter{}, stateWith("", Policy{}, "a=1"), stateWith("", Policy{}, `a="`+testkit.Canary+`"`))
		testkit.Fails(t, err, nil, `"a"`)
	})

	t.Run("named states stay apart", func(t *testing.T) {
		merged := testkit.Must(selectAndMerge(Filter{}, stateWith("x", Policy{}, "a=1"), stateWith("y", Policy{}, "a=2")))
		testkit.Equal(t, FullNames(merged.Delivered), []string{"x.a", "y.a"})
	})
}

func TestFind(t *testing.T) {
	selection := testkit.Must(Select([]*State{
		stateWith("net", Policy{}, `ids=["a","b"]`), stateWith("", Policy{}, `db={"port":5432}`),
	}, Filter{}))
	index := selection.Index(selection.Chosen)

	for path, want := range map[string]string{"db.port": "5432", "net.ids[1]": `"b"`, "net.ids": `["a","b"]`} {
		t.Run(path, func(t *testing.T) { testkit.Equal(t, string(testkit.Must(index.Find(path)).Value), want) })
	}
	for _, path := range []string{"db.prot", "net.ids[2]", "net.absent", "absent"} {
		t.Run(path, func(t *testing.T) {
			_, err := index.Find(path)
			testkit.Fails(t, err, outputs.ErrNoOutput)
		})
	}
}
