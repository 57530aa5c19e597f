package plugin

import (
	"fmt"
	"testing"

	"github.com/tfout/tfout/internal/app"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/testkit"
)

func newServer(t *testing.T) *Server {
	t.Chdir(t.TempDir())
	machine := testkit.Resource("aws_instance.web", `{"id":"i","public_ip":"192.0.2.1"}`)
	testkit.Write("s.tfstate", testkit.StateOf(testkit.Object{"plain": "a", "groups": "g", "secret": testkit.Canary}))
	testkit.Write("machines.tfstate", testkit.StateIn("4", machine))
	testkit.Write("empty.tfstate", testkit.StateOf(nil))
	testkit.Write("tfout.yml", "source: machines.tfstate")
	return NewServer(app.New(environ.Env{}))
}

// fromAnsible adds what Ansible puts beside a task's arguments.
func fromAnsible(arguments string) []byte {
	return []byte(
		testkit.Encode(testkit.With(testkit.DecodeObject(arguments), testkit.Object{"_ansible_version": "2.20.0"})))
}

func ask(t *testing.T, kind, request string) (testkit.Object, error) {
	answer, err := newServer(t).Answer(t.Context(), kind, Protocol, fromAnsible(request))
	if err != nil {
		return nil, err
	}
	return testkit.DecodeObject(string(answer)), nil
}

func TestAction(t *testing.T) {
	t.Run("delivers a secret and hides the result", func(t *testing.T) {
		answer := testkit.Must(ask(t, "action", `{"source": "s.tfstate"}`))

		testkit.Equal(t, answer["ansible_facts"], testkit.Object{"plain": "a", "tf_groups": "g", "secret": testkit.Canary})
		testkit.Equal(t, answer["_ansible_no_log"], true)
		testkit.Equal(t, answer["secrets"], []any{testkit.Canary})
		testkit.Has(t, fmt.Sprint(answer["warnings"]), "groups arrives as tf_groups")
	})

	t.Run("keeps a secret from the fact cache", func(t *testing.T) {
		answer := testkit.Must(ask(t, "action", `{"source": "s.tfstate", "cacheable": true}`))

		testkit.Equal(t, answer["ansible_facts"], testkit.Object{"plain": "a", "tf_groups": "g"})
		testkit.Equal(t, answer["_ansible_no_log"], false)
	})

	t.Run("takes object in place of source", func(t *testing.T) {
		answer := testkit.Must(
			ask(t, "action", `{"states": [{"name": "n", "object": "s.tfstate"}], "only": "plain"}`))
		testkit.Equal(t, answer["ansible_facts"], testkit.Object{"n": testkit.Object{"plain": "a"}})
	})
}

func TestLookup(t *testing.T) {
	answer := testkit.Must(ask(t, "lookup", `{"source": "s.tfstate", "_terms": ["secret", "plain"]}`))

	testkit.Equal(t, answer["values"], []any{testkit.Canary, "a"})
	testkit.Equal(t, answer["secrets"], []any{testkit.Canary})
}

func TestLookupDefault(t *testing.T) {
	for _, c := range []struct{ kind, request, want string }{
		{"lookup", `{"source": "s.tfstate", "_terms": ["plain", "absent", "plain.key"], "default": null}`, `["a",null,null]`},
		{
			"resource", `{"source": "machines.tfstate", "_terms": ["aws_instance.web.id", "t.n"], "default": [1.50]}`,
			`["i",[1.50]]`,
		},
	} {
		t.Run(c.kind, func(t *testing.T) {
			testkit.Equal(t, testkit.Encode(testkit.Must(ask(t, c.kind, c.request))["values"]), c.want)
		})
	}
}

func TestInventory(t *testing.T) {
	answer := testkit.Must(ask(t, "inventory", `{"config": "tfout.yml"}`))

	listed := testkit.Inventory(answer["inventory"].(testkit.Object))
	testkit.Equal(t, listed.Addresses(), testkit.Object{"aws_instance_web": "192.0.2.1"})
}

func TestFailures(t *testing.T) {
	for _, c := range []struct{ name, kind, protocol, request, message string }{
		{"a newer plugin", "lookup", "99", `{}`, "run `tfout install` again"},
		{"a plugin of 0.1.0", "action", "1", `{"source": "s.tfstate"}`, "run `tfout install` again"},
		{"a plugin of 0.2.0", "inventory", "2", `{"config": "tfout.yml"}`, "run `tfout install` again"},
		{"no output named", "lookup", Protocol, `{"source": "s.tfstate", "_terms": []}`, "output"},
		{
			"a withheld secret", "lookup", Protocol, `{"source": "s.tfstate", "_terms": "secret", "sensitive": false}`,
			"is sensitive",
		},
		{"a default and no state", "lookup", Protocol, `{"source": "x", "_terms": "a", "default": 1}`, "no such file"},
		{"an address", "lookup", Protocol, `{"source": "s.tfstate", "_terms": "aws_vpc.a.id"}`, "tfout.state.resource"},
		{"standard input", "action", Protocol, `{"source": "-"}`, "no standard input"},
		{"a hint names an argument and no flag", "action", Protocol, `{"source": "empty.tfstate"}`, "`allow_empty: true`"},
	} {
		t.Run(c.name, func(t *testing.T) {
			server := newServer(t)
			_, err := server.Answer(t.Context(), c.kind, c.protocol, fromAnsible(c.request))
			testkit.Fails(t, err, nil)

			message := testkit.DecodeObject(string(server.Failure(err)))["msg"].(string)
			testkit.Has(t, message, c.message)
		})
	}
}
