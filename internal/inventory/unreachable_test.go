package inventory_test

import (
	"fmt"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

func TestAMachineWithNoAddressStaysAHost(t *testing.T) {
	state := oneState(t, webServer("10.0.0.1"),
		resource("aws_instance.lost", `{"tags":{"Name":"lost"},"instance_state":"running"}`),
		resource("aws_instance.off", `{"tags":{"Name":"off"},"instance_state":"stopped"}`))

	found, warnings := state.listWithWarnings("source: s")
	equal(t, found.Addresses(), object{"web": "10.0.0.1", "lost": "lost.no-address.invalid"})
	equal(t, found.AllVars()["tfout_passed_over"], []any{"aws_instance.off"})
	testkit.Has(t, warnings, "find lost unreachable", "--address name", "`where`")

	t.Run("DNS may know it", func(t *testing.T) {
		want := object{"web": "web", "lost": "lost", "off": "off"}
		equal(t, state.list("source: s\naddress: name").Addresses(), want)
		equal(t, state.list("source: s\nhosts: [{resources: aws_instance, address: name}]").Addresses(), want)
	})
	t.Run("a rule may reach it otherwise", func(t *testing.T) {
		const rule = "source: s\nhosts: [{resources: aws_instance.lost, set: %s}]"
		equal(t, state.list(fmt.Sprintf(rule, "{ansible_host: a.example}")).Addresses(), object{"lost": "a.example"})
		equal(t, state.list(fmt.Sprintf(rule, "{ansible_connection: amazon.aws.aws_ssm}")).Addresses(), object{"lost": nil})
	})
}

func TestAGlobTakesNoUnknownResourceThatLacksAnAddress(t *testing.T) {
	state := oneState(t, resource("acme_vm.a", `{"ip":"10.0.0.1"}`), resource("acme_disk.b", `{}`))
	equal(t, state.list("source: s\nhosts: [{resources: 'acme_*', address: ip}]").Addresses(),
		object{"acme_vm_a": "10.0.0.1"})
}

func TestAnOutputsEntryWithNoAddress(t *testing.T) {
	state := newEstate(t, map[string]string{"s": testkit.StateOf(testkit.DecodeObject(
		`{"named":{"a":"10.0.0.1","b":""},"objects":[{"name":"c","ip":null}],"bare":["10.0.0.2",""]}`))})

	found, warnings := state.listWithWarnings("source: s\nhosts: [output: named, output: objects, output: bare]")
	equal(t, found.Addresses(),
		object{"a": "10.0.0.1", "b": "b.no-address.invalid", "c": "c.no-address.invalid", "10.0.0.2": "10.0.0.2"})
	testkit.Has(t, warnings, "find b, c unreachable", "no host for output.bare[1]")
	equal(t, len(state.list("source: s\nhosts: [{output: bare, optional: true}]").Hosts()), 1)
}

func TestEachRenamedHostIsNamed(t *testing.T) {
	state := oneState(t, server("aws_instance.a", "db", "}"), server("aws_instance.b", "db", "}"))
	_, warnings := state.listWithWarnings("source: s")
	testkit.Has(t, warnings, "db to db_aws_instance_a, db to db_aws_instance_b", "host_vars")

	state.warn = func(string) {}
	testkit.Has(t, testkit.Must(state.build("source: s")).Origins[0].Notes[0], "renamed from db")
}

func TestAnOutputsGroupIsNeverRenamedForAHost(t *testing.T) {
	newEstate(t, map[string]string{"s": testkit.StateOf(object{"cache": object{"cache": "10.0.0.1", "b": "10.0.0.2"}})}).
		refuses("source: s\nhosts: [output: cache]", nil, "`hosts: cache` would select it")
}
