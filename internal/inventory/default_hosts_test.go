package inventory_test

import (
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/outputs"
)

func TestOnlyADeclaredHostReplacesMachines(t *testing.T) {
	machine := resource("aws_instance.a", `{"private_ip":"10.0.0.1","tags":{"Name":"a"}}`)
	group := resource("ansible_group.all", `{"name":"all","variables":{"tier":"front"}}`)

	found := oneState(t, machine, group).list("source: s")
	equal(t, []any{found.Addresses(), found.AllVars()["tier"]}, []any{object{"a": "10.0.0.1"}, "front"})

	declared := oneState(t, machine, group, resource("ansible_host.b", `{"name":"b"}`),
		resource("acme_server.c", `{"ip":"10.0.0.3"}`))
	equal(t, testkit.KeysOf(declared.list("source: s").Hosts()), []string{"b"})
}

func TestARuleTakesDeclaredHostsByModule(t *testing.T) {
	for _, resources := range []string{"module.prod", "module.prod.ansible_host.h"} {
		t.Run(resources, func(t *testing.T) {
			found := awkward(t, "ansible-host-by-module").list("source: s\nhosts: [resources: " + resources + "]")
			equal(t, found.Addresses(), object{"web-prod": "192.0.2.1"})
			equal(t, found["web"], testkit.DecodeObject(`{"hosts":["web-prod"],"vars":{"tier":"prod"}}`))
		})
	}

	t.Run("with the root's groups, and in place of the module's machines", func(t *testing.T) {
		found := oneState(t,
			resource("ansible_group.all", `{"name":"all","variables":{"site":"north"}}`),
			resource("ansible_host.h", `{"name":"declared"}`).At("module.prod", nil),
			resource("aws_instance.m", `{"private_ip":"10.0.0.1"}`).At("module.prod", nil),
		).list("source: s\nhosts: [resources: module.prod]")
		equal(t, []any{testkit.KeysOf(found.Hosts()), found.AllVars()["site"]}, []any{[]string{"declared"}, "north"})
	})
}

func TestADataSourceIsAHostOnlyIfARuleNamesIt(t *testing.T) {
	state := awkward(t, "data-source-rule")
	for _, resources := range []string{"data.aws_instance.m", "data.aws_instance", `'data.aws_instance.m["i-1"]'`} {
		equal(t, state.list("source: s\nhosts: [resources: "+resources+"]").Addresses(), object{"w1": "10.0.0.1"})
	}

	byDefault, _ := state.listWithWarnings("source: s")
	equal(t, byDefault.Hosts(), object{})
	state.refuses("source: s\nhosts: [resources: '*.m']", outputs.ErrNoOutput, "a host only if a rule names it")
}

func TestAPoolsMachinesAreNotInTheState(t *testing.T) {
	state := awkward(t, "autoscaling-group")
	found, warnings := state.listWithWarnings("source: s")
	testkit.Has(t, warnings, "aws_autoscaling_group.web are not in the state", "aws_instances")
	equal(t, found.AllVars()["tfout_passed_over"], []any{"aws_autoscaling_group.web"})

	// Whoever has chosen their hosts is not warned.
	equal(t, len(state.list("source: s\nmachines: aws_instance").Hosts()), 1)
	equal(t, len(state.list("source: s\nhosts: [resources: aws_instance]").Hosts()), 1)
	state.refuses("source: s\nhosts: [resources: aws_autoscaling_group]", fault.ErrUsage, "not in the state", "aws_ec2")

	for _, pool := range []string{
		"azurerm_linux_virtual_machine_scale_set", "google_compute_instance_group_manager", "google_container_node_pool",
	} {
		_, warnings := oneState(t, webServer("10.0.0.1"), resource(pool+".a", `{}`)).listWithWarnings("source: s")
		testkit.Has(t, warnings, pool+".a are not in the state")
	}
}

func TestAnUnknownTypeIsKnownByAnAddressWithItsPrefixLength(t *testing.T) {
	_, warnings := oneState(t, webServer("10.0.0.1"),
		resource("acme_guest.a", `{"name":"a","net":[{"cidr":"10.1.0.0/24","ipv4":"10.1.0.5/24"}]}`),
		resource("acme_container_cluster.a", `{"endpoint":"192.0.2.1"}`),
	).listWithWarnings("source: s")

	testkit.Has(t, warnings, `{resources: acme_guest, address: "net[].ipv4", name: name}`)
	equal(t, strings.Count(warnings, "\n"), 1)
}

func TestAnotherTypeIsNoSlip(t *testing.T) {
	_, err := oneState(t, webServer("10.0.0.1")).build("source: s\nhosts: [resources: aws_db_instance]")
	equal(t, fault.HintOf(err, fault.AsKey), "add `address:` and `name:` with the paths of those attributes")
}

func TestATaintedMachineIsMarked(t *testing.T) {
	const head, attributes = `"mode":"managed","type":"aws_instance","name":"a"`, `{"id":"i","private_ip":"10.0.0.1"}`
	for name, state := range map[string]string{
		"4": `{"version":4,"resources":[{` + head + `,"instances":[{"status":"tainted","attributes":` + attributes + `}]}]}`,
		"3": `{"version":3,"modules":[{"path":["root"],"resources":{"aws_instance.a":{"type":"aws_instance",
			"primary":{"id":"i","tainted":true,"attributes":` + attributes + `}}}}]}`,
		"show": `{"format_version":"1.0","terraform_version":"1.9.8","values":{"root_module":{"resources":[
			{"address":"aws_instance.a",` + head + `,"tainted":true,"values":` + attributes + `}]}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			built := testkit.Must(newEstate(t, map[string]string{"s": state}).build("source: s"))
			testkit.Has(t, strings.Join(built.Origins[0].Notes, ""), "tainted")
		})
	}
}
