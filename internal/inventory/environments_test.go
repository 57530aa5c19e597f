package inventory_test

import (
	"encoding/json"
	"testing"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
)

func TestAHostMayNotJoinAnotherEnvironment(t *testing.T) {
	e := newEstate(t, map[string]string{
		"prod": testkit.StateOf(object{"url": "prod"}),
		"dev":  testkit.StateOf(object{"nodes": []object{{"name": "d1", "ip": "10.0.0.1", "groups": []string{"prod"}}}}),
	})
	const states = "states: [{source: prod, group: prod}, {source: dev, group: dev}]\n"

	e.refuses(states+"hosts: [output: nodes]", nil, `host "d1" is of the group dev`, "puts it in prod too")
	equal(t, e.list(states+"hosts: [{output: nodes, group: prod}]").Group("prod"), "d1")
	equal(t, e.list("states: [{source: prod, group: prod}, dev]\nhosts: [output: nodes]").Group("prod"), "d1")

	e.refuses("states: [{source: eu_app=prod, group: prod}, {source: app=dev, group: prod_eu}]", fault.ErrUsage,
		"prod.eu_app and prod_eu.app would share the group state_prod_eu_app")
}

func TestSettingsForAllGoToTheStatesOwnHosts(t *testing.T) {
	e := newEstate(t, map[string]string{
		"a": testkit.StateIn("4", resource("ansible_host.a", `{"name":"a"}`),
			resource("ansible_group.all", `{"name":"all","variables":{"ansible_user":"ann","zone":"z"}}`)),
		"b": testkit.StateIn("4", resource("ansible_host.b", `{"name":"b"}`)),
	})

	found := e.list("states: [b, a]")
	equal(t, found.AllVars(), object{"zone": "z"})
	equal(t, found["tfout_all_2"], object{
		"hosts": []any{"a"}, "vars": object{"ansible_user": "ann", "ansible_group_priority": json.Number("0")},
	})
}
