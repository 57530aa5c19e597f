package inventory_test

import (
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

func TestHostsFromTheAnsibleProviders(t *testing.T) {
	declared := testkit.DeclaredHosts()

	t.Run("hosts, groups and variables", func(t *testing.T) {
		found := oneState(t, declared...).list("source: s")

		equal(t, found.Addresses(), object{"a": "192.0.2.1", "b": nil, "bare": nil})
		equal(t, found.Host("a")["port_text"], "8080")
		equal(t, found.Host("b")["tfout_resource"], "ansible_host.b")
		equal(t, found["web"], testkit.DecodeObject(
			`{"hosts":["a"],"children":["edge"],"vars":{"tier":{"__ansible_unsafe":"{{ 1 }}"}}}`))
		equal(t, found["edge"], testkit.DecodeObject(`{"hosts":["b"],"vars":{"z":"1"}}`))
		equal(t, found.AllVars(), object{"everywhere": "yes", "tfout_withheld": []any{"a.pw"}})
	})
	for _, format := range []string{"4", "3"} {
		t.Run("priorities in format "+format, func(t *testing.T) {
			host := newEstate(t, map[string]string{"s": testkit.StateIn(format, declared[1:]...)}).list("source: s").Host("b")
			equal(t, []any{host["x"], host["y"]}, []any{"strong", "own"})
		})
	}
	t.Run("a released secret", func(t *testing.T) {
		equal(t, oneState(t, declared...).list("source: s\nsensitive: true").Host("a")["pw"], canary)
	})

	t.Run("two states that disagree", func(t *testing.T) {
		other := resource("ansible_host.x", `{"name":"a","variables":{"ansible_host":"192.0.2.2"}}`)
		newEstate(t, map[string]string{"s": testkit.StateIn("4", declared...), "other": testkit.StateIn("4", other)}).
			refuses("states: [s, other]", nil, "ansible_host.a in s", "ansible_host.x in other", "ansible_host differs")
	})
	t.Run("a cycle of groups", func(t *testing.T) {
		cycle := resource("ansible_group.edge", `{"name":"edge","children":["web"]}`)
		oneState(t, append(declared, cycle)...).refuses("source: s", nil, "its own descendants")
	})
}
