package query

import (
	"strings"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/secrets"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/outputs"
)

func resolveIn(text string, states ...*estate.State) (*estate.Value, error) {
	selection := testkit.Must(selectFrom(estate.Filter{}, states...))
	return selection.Resolver(selection.Chosen, secrets.Used).Resolve(text)
}

func absent(name string) *estate.State {
	return &estate.State{Entry: estate.Entry{Name: name, Optional: true}, Location: "gone", Err: backends.ErrNotFound}
}

func TestResolve(t *testing.T) {
	net, unnamed := with(estate.Entry{Group: "prod", Name: "net"}, `ids=["a","b"]`), named("", `db={"port":5432,"a.b":1}`)

	for text, want := range map[string]string{
		"db.port": "5432", `db["a.b"]`: "1", "net.ids[1]": `"b"`, "net": `{"ids":["a","b"]}`, "net[*][0]": `["a"]`,
		"prod.net.ids[0]": `"a"`, "*.ids[0]": `"a"`, "*.db.port": "5432",
	} {
		t.Run(text, func(t *testing.T) { testkit.Equal(t, string(testkit.Must(resolveIn(text, net, unnamed)).JSON), want) })
	}

	for text, message := range map[string]string{
		"db.prot": `did you mean "port"`, "net.ids[2]": "is a list of 2", "net.absent": `no output named "net.absent"`,
		"ids": "written STATE.OUTPUT", "absent.key": `no output named "absent"`,
	} {
		t.Run(text, func(t *testing.T) {
			_, err := resolveIn(text, net, unnamed)
			testkit.Fails(t, err, outputs.ErrNoOutput, message)
			testkit.Equal(t, IsMissingName(err), true)
		})
	}

	t.Run("an output with a state's name", func(t *testing.T) {
		_, err := resolveIn("net", net, named("", "net=1"))
		testkit.Fails(t, err, nil, "both an output of s and the name of a state")
	})
}

func TestAMissingStateIsNotAMissingName(t *testing.T) {
	for name, c := range map[string]struct {
		text   string
		states []*estate.State
	}{
		"a typo, where all are named":   {"other.vpc", []*estate.State{named("net", "vpc=1")}},
		"a typo, beside one that isn't": {"nte.vpc", []*estate.State{named("net", "vpc=1"), named("", "a=1")}},
		"an absent state by name":       {"db.port", []*estate.State{named("", "a=1"), absent("db")}},
		"an absent state with no name":  {"port", []*estate.State{named("", "a=1"), absent("")}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := resolveIn(c.text, c.states...)
			testkit.Fails(t, err, ErrNoSuchState)
			testkit.Equal(t, IsMissingName(err), false)
		})
	}

	_, err := resolveIn("net.absent", named("net", "vpc=1"), absent("db"), absent(""))
	testkit.Equal(t, IsMissingName(err), true)
}

func TestAPartOfASecret(t *testing.T) {
	state := named("", `!keys={"`+testkit.Canary+`":1}`, `web={"ip":"10.0.0.1","ansible_password":"p"}`)

	_, err := resolveIn("keys.typo", state)
	testkit.Fails(t, err, outputs.ErrNoOutput, "keys.typo does not exist")

	names := map[string]bool{"web": true, "web.ip": false, "web.ansible_password": true, "web[*]": true}
	for text, isSecret := range names {
		testkit.Equal(t, testkit.Must(resolveIn(text, state)).IsSecret(), isSecret)
	}
}

func TestAWholeStateIsAllowedOnlyIfEachOutputIs(t *testing.T) {
	for release, isAllowed := range map[string]bool{"a": false, "b": false, "a b": true} {
		selection := testkit.Must(
			selectFrom(estate.Filter{Release: strings.Fields(release)}, named("net", "!a=1", "!b=2", "c=3")),
		)
		whole := testkit.Must(selection.Resolver(selection.Chosen, secrets.Shown).Resolve("net"))
		testkit.Equal(t, selection.Gate.Allows(whole, secrets.Shown), isAllowed)
	}
}

func TestStateNamed(t *testing.T) {
	selection := testkit.Must(selectFrom(estate.Filter{},
		with(estate.Entry{Group: "prod", Name: "app"}), with(estate.Entry{Group: "dev", Name: "app"}), absent("db")))

	testkit.Equal(t, testkit.Must(selection.StateNamed("dev.app")).Location, "dev.app")
	testkit.Equal(t, testkit.Must(selection.StateNamed("db")).Location, "gone")
	for text, kind := range map[string]error{"app": ErrSeveralStates, "": ErrSeveralStates, "a*": fault.ErrUsage} {
		_, err := selection.StateNamed(text)
		testkit.Fails(t, err, kind)
	}
}
