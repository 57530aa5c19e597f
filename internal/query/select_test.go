package query

import (
	"testing"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/secrets"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/internal/testkit/estatekit"
	"github.com/tfout/tfout/outputs"
)

var named, with, names = estatekit.Named, estatekit.With, estatekit.Names

func selectFrom(call estate.Filter, states ...*estate.State) (Selection, error) {
	gathered, err := Gather(estatekit.Numbered(states...), call)
	if err != nil {
		return Selection{}, err
	}
	return gathered.Select(call)
}

func selectAndMerge(call estate.Filter, states ...*estate.State) (Merged, error) {
	selection, err := selectFrom(call, states...)
	if err != nil {
		return Merged{}, err
	}
	return selection.Merge(secrets.Shown)
}

func only(names ...string) estate.Filter { return estate.Filter{Only: names} }

func TestSelect(t *testing.T) {
	for _, c := range []struct {
		name                string
		policy              estate.Policy
		call                estate.Filter
		delivered, withheld string
	}{
		{name: "everything but secrets", delivered: "a b", withheld: "secret"},
		{name: "sensitive releases them", policy: estate.Policy{Sensitive: estate.ReleaseAll}, delivered: "a b secret"},
		{name: "release selects nothing", call: estate.Filter{Release: []string{"secret"}}, delivered: "a b secret"},
		{name: "a glob selects a secret, which stays one", call: only("a", "sec*"), delivered: "a", withheld: "secret"},
		{name: "exclude beats only", call: estate.Filter{Only: []string{"a", "b"}, Exclude: []string{"b"}}, delivered: "a"},
		{
			name:   "the state's filter sees its own names, and the call's sees them prefixed",
			policy: estate.Policy{Filter: estate.Filter{Exclude: []string{"a"}}, Prefix: "p_"}, call: only("p_b"),
			delivered: "p_b",
		},
		{
			name:   "a secret that the state's filter names and the call's leaves out is no error",
			policy: estate.Policy{Filter: only("a", "secret")}, call: only("a"), delivered: "a",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			merged := testkit.Must(selectAndMerge(c.call, with(estate.Entry{Policy: c.policy}, "a=1", "b=2", "!secret=3")))

			testkit.Equal(t, names(merged.Delivered), c.delivered)
			testkit.Equal(t, names(merged.Withheld), c.withheld)
		})
	}

	t.Run("a name that nothing has", func(t *testing.T) {
		_, err := selectAndMerge(only("vpc_di"), named("", "vpc_id=1"))
		testkit.Fails(t, err, outputs.ErrNoOutput, `did you mean "vpc_id"`)
	})
}

func TestSelectingNeverReleases(t *testing.T) {
	for _, name := range []string{"token", "net.token", "*.token"} {
		_, err := selectAndMerge(only(name), named("net", "!token=1"))
		testkit.Fails(t, err, fault.ErrUsage, "net.token is marked sensitive", "--release net.token")
	}

	_, err := selectAndMerge(estate.Filter{}, with(estate.Entry{Policy: estate.Policy{Filter: only("token")}}, "!token=1"))
	testkit.Fails(t, err, fault.ErrUsage, "--release token")

	selection := testkit.Must(selectFrom(only("token"), named("", "!token=1")))
	testkit.Equal(t, names(testkit.Must(selection.Merge(secrets.Used)).Delivered), "token")
}

func TestAPatternsFilterNeedFitOnlyOneMatch(t *testing.T) {
	entry := estate.Entry{IsMatch: true, Policy: estate.Policy{Filter: only("a")}}
	first, second := entry, entry
	first.Name, second.Name = "x", "y"

	gathered := testkit.Must(Gather([]*estate.State{with(first, "b=1"), with(second, "a=1")}, estate.Filter{}))
	testkit.Equal(t, names(testkit.Must(gathered.Select(estate.Filter{})).Chosen), "y.a")
}

func TestMerge(t *testing.T) {
	t.Run("equal values are one", func(t *testing.T) {
		merged := testkit.Must(selectAndMerge(estate.Filter{}, named("", "a=1"), named("", "a=1")))
		testkit.Equal(t, names(merged.Delivered), "a")
	})

	t.Run("different values are an error", func(t *testing.T) {
		_, err := selectAndMerge(estate.Filter{}, named("", "a=1"), named("", `a="`+testkit.Canary+`"`))
		testkit.Fails(t, err, ErrClash, `"a"`)
	})

	t.Run("named states stay apart", func(t *testing.T) {
		merged := testkit.Must(selectAndMerge(estate.Filter{}, named("x", "a=1"), named("y", "a=2")))
		testkit.Equal(t, names(merged.Delivered), "x.a y.a")
	})

	releasing := estate.Entry{Policy: estate.Policy{Sensitive: estate.ReleaseAll}}
	t.Run("the state that marks a secret decides", func(t *testing.T) {
		merged := testkit.Must(selectAndMerge(estate.Filter{}, named("", "a=1"), with(releasing, "!a=1")))
		testkit.Equal(t, names(merged.Delivered), "a")

		merged = testkit.Must(selectAndMerge(estate.Filter{}, with(releasing, "a=1"), named("", "!a=1")))
		testkit.Equal(t, names(merged.Withheld), "a")
	})

	t.Run("of two that mark it, the one that withholds does", func(t *testing.T) {
		merged := testkit.Must(selectAndMerge(estate.Filter{}, with(releasing, "!a=1"), named("", "!a=1")))
		testkit.Equal(t, names(merged.Withheld), "a")
	})

	t.Run("a marked twin counts though it is excluded", func(t *testing.T) {
		call := estate.Filter{Exclude: []string{"x"}}
		merged := testkit.Must(selectAndMerge(call, named("x", "!a=1"), named("y", "a=1")))
		testkit.Equal(t, names(merged.Withheld), "y.a")
	})
}

func TestSplitting(t *testing.T) {
	selection := testkit.Must(selectFrom(estate.Filter{},
		with(estate.Entry{Group: "prod", Name: "app"}, "a=1"), named("", "b=1"), with(estate.Entry{Group: "prod"}, "c=1")))

	chosenIn := func(parts []Selection) (chosen []string) {
		for _, part := range parts {
			chosen = append(chosen, names(part.Chosen))
		}
		return chosen
	}
	testkit.Equal(t, chosenIn(selection.ByGroup()), []string{"b", "prod.c prod.app.a"})
	testkit.Equal(t, chosenIn(selection.ByState()), []string{"prod.app.a", "b", "prod.c"})
}

func TestAnEmptyAnswerIsRefused(t *testing.T) {
	testkit.Fails(t, CheckNotEmpty(named("")), outputs.ErrNoOutput, "no outputs", "--allow-empty")
	testkit.Equal(t, CheckNotEmpty(with(estate.Entry{Policy: estate.Policy{AllowEmpty: true}})), nil)

	matches := testkit.Must(selectFrom(estate.Filter{}, with(estate.Entry{Name: "x", IsMatch: true})))
	testkit.Fails(t, matches.CheckSomethingLeft(), outputs.ErrNoOutput, "nothing is left")

	excluded := testkit.Must(selectFrom(estate.Filter{Exclude: []string{"*"}}, named("", "a=1")))
	testkit.Fails(t, excluded.CheckNotAllExcluded(), outputs.ErrNoOutput, "every output is excluded")
}

func TestOnlyAnInventoryKeepsGroupsApart(t *testing.T) {
	selection := testkit.Must(selectFrom(estate.Filter{}, with(estate.Entry{Group: "prod", Name: "app"}), named("app")))
	testkit.Fails(t, selection.CheckNamesAcrossGroups(), fault.ErrUsage, "one in group prod and one in no group")
}
