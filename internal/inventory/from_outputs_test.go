package inventory_test

import (
	"encoding/json"
	"testing"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/outputs"
)

func withHostOutputs(t *testing.T) estate {
	return newEstate(t, map[string]string{"s": testkit.StateOf(testkit.HostOutputs())}).
		allowing("renamed", "output.web_ips[1]")
}

func TestHostsFromOutputs(t *testing.T) {
	const rules = "source: s\ngroup_by: role" + testkit.OutputRules
	found := withHostOutputs(t).list(rules)

	t.Run("every shape gives its hosts", func(t *testing.T) {
		equal(t, found.Addresses(), object{
			"bastion_output_bastion": "192.0.2.1", "192.0.2.2": "192.0.2.2", "192.0.2.3": "192.0.2.3",
			"db1": "db1.example.com", "db2": "10.0.0.9", "n1": "192.0.2.4", "l1": "192.0.2.5",
			"twin_output_app_list_1": "192.0.2.6", "twin_output_app_list_2": "192.0.2.7",
			"o1": "192.0.2.8", "one": "192.0.2.9", "w1": "192.0.2.10",
		})
	})
	t.Run("fields become variables", func(t *testing.T) {
		equal(t, found.Host("n1"), testkit.DecodeObject(`{
			"ansible_host":"192.0.2.4","public_ip":"192.0.2.4","private_ip":"10.0.0.4","cpus":2,"spot":true,
			"ansible_user":"admin","tf_environment":"e","ansible_group":"blue","tfout_public_ip":"192.0.2.4",
			"tfout_private_ip":"10.0.0.4","tfout_resource":"output.nodes[\"n1\"]","tfout_state":"s"}`))
		equal(t, found.Host("db1")["ansible_port"], json.Number("2222"))
	})
	t.Run("groups", func(t *testing.T) {
		for group, want := range map[string]string{
			"frontend": "192.0.2.2 192.0.2.3", "dbs": "db1 db2", "nodes": "n1", "blue": "n1",
			"role_cache": "one", "empty": "",
		} {
			equal(t, found.Group(group), want)
		}
	})
	t.Run("what is left out is named", func(t *testing.T) {
		equal(t, found.AllVars()["tfout_passed_over"], []any{"output.web_ips[1]", "output.web_ips[2]"})
		equal(t, found.AllVars()["tfout_withheld"], []any{"secret_hosts"})
	})
	t.Run("the private address", func(t *testing.T) {
		equal(t, withHostOutputs(t).list(rules + "address: private").Addresses()["w1"], "10.0.0.10")
	})
	t.Run("no output gives hosts without a rule", func(t *testing.T) {
		equal(t, withHostOutputs(t).list("source: s").Addresses(), object{})
	})
	t.Run("a rule sees an output that only leaves out", func(t *testing.T) {
		found := withHostOutputs(t).list("source: s\nonly: url\nhosts: [{output: web_ips, group: web}]")
		equal(t, found.Group("web"), "192.0.2.2 192.0.2.3")
	})
	t.Run("release gives a sensitive output to a rule", func(t *testing.T) {
		found := withHostOutputs(t).list("source: s\nrelease: secret_hosts\nhosts: [output: secret_hosts]")
		equal(t, found.Group("secret_hosts"), "192.0.2.11")
	})
	t.Run("nested lists", func(t *testing.T) {
		state := testkit.StateOf(object{"zones": [][]any{{"192.0.2.1"}, {object{"ip": "192.0.2.2", "groups": "a, b"}}}})
		found := newEstate(t, map[string]string{"s": state}).list("source: s\nhosts: [output: zones]")

		equal(t, found.Group("zones"), "192.0.2.1 192.0.2.2")
		equal(t, found.Group("b"), "192.0.2.2")
	})
}

func TestWrongRules(t *testing.T) {
	for _, c := range []struct {
		rule    string
		kind    error
		message string
	}{
		{"output: web_ip", outputs.ErrNoOutput, `did you mean "web_ips"`},
		{"output: app.lst", outputs.ErrNoOutput, `did you mean "list"`},
		{"{output: nodes, address: privat_ip}", nil, `did you mean "private_ip"`},
		{"{output: app.list, name: nme}", nil, `did you mean "name"`},
		{"output: none", nil, "holds no host"},
		{"output: one", nil, "shape: host"},
		{"output: odd", nil, "no field that looks like an address"},
		{"output: url", nil, "does not hold an address"},
		{"output: ini", nil, "tfout get ini"},
		{"output: secret_hosts", nil, "--release secret_hosts"},
		{"{output: web_ips, zip: {name: worker_names}}", nil, "same length"},
		{"resources: aws_instance", nil, "no aws_instance resource"},
		{"resources: aws_instanse", fault.ErrUsage, `did you mean "aws_instance"`},
		{"{outpt: nodes}", fault.ErrUsage, `tfout.yml:2: hosts[0]: unknown key "outpt"`},
		{"{output: nodes, group: }", fault.ErrUsage, "group: cannot be empty"},
		{"{output: nodes, resources: x}", fault.ErrUsage, "either output or resources"},
	} {
		t.Run(c.rule, func(t *testing.T) {
			withHostOutputs(t).refuses("source: s\nhosts: ["+c.rule+"]", c.kind, c.message)
		})
	}
}
