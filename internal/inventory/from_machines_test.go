package inventory_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/outputs"
)

func TestEveryMachineType(t *testing.T) {
	for _, format := range []string{"4", "3", "show"} {
		t.Run(format, func(t *testing.T) {
			reversed := testkit.Fleet()
			slices.Reverse(reversed)
			fleet := newEstate(t, map[string]string{
				"s": testkit.StateIn(format, testkit.Fleet()...), "reversed": testkit.StateIn(format, reversed...),
			}).allowing("renamed", "find silent unreachable")

			found := fleet.list("source: lab=s\ngroup_by: 'tags.Team,zone,attributes.tags[]'")
			equal(t, found.Addresses(), testkit.FleetAddresses)
			checkFleetVariables(t, found)
			checkFleetGroups(t, found)

			private := fleet.list("source: s\naddress: private").Addresses()
			equal(t, []any{private["az-classic"], private["web_aws_instance_web_1"]}, []any{"10.1.0.3", "198.51.100.2"})
			equal(t, fleet.list("source: reversed").Addresses(), testkit.FleetAddresses)
			testkit.Has(t, fmt.Sprint(testkit.Must(fleet.build("source: s")).PassedOver),
				"a data source", "a deposed object")
		})
	}
}

func checkFleetVariables(t *testing.T, found testkit.Inventory) {
	equal(t, found.AllVars(), object{})
	equal(t, found.Host("web_aws_instance_web_0"), testkit.DecodeObject(`{
		"ansible_host":"192.0.2.1","tfout_public_ip":"192.0.2.1","tfout_private_ip":"10.0.0.1",
		"tfout_ipv6":"2001:db8::1","tfout_id":"i-0","tfout_zone":"eu-west-1a","tfout_resource":"aws_instance.web[0]",
		"tfout_state":"lab","tfout_tags":{"Name":"web","Team":"a","kubernetes.io/role":"node"}}`))

	for host, want := range map[string]object{
		"az-linux":   {"tfout_private_ip": "10.1.0.1", "tfout_ipv6": "fd00::1", "ansible_user": "azureuser"},
		"az-classic": {"tfout_private_ip": "10.1.0.3", "ansible_user": "admin"},
		"hetzner":    {"tfout_private_ip": "10.3.0.1"},
		"os-compute": {"tfout_ipv6": "2001:db8::5"},
		"vsphere":    {"tfout_tags": []any{"gold tier"}, "tfout_ipv6": nil},
		"telmate":    {"tfout_tags": []any{"a", "b"}, "tfout_ipv6": nil, "ansible_user": "debian"},
		"bpg":        {"tfout_ipv6": nil},
	} {
		for name, value := range want {
			equal(t, found.Host(host)[name], value)
		}
	}
}

func checkFleetGroups(t *testing.T, found testkit.Inventory) {
	everyHost := strings.Join(testkit.KeysOf(testkit.FleetAddresses), " ")
	for group, want := range map[string]string{
		"tags_Team_a": "web_aws_instance_web_0", "tags_Team_b": "gcp", "zone_eu_west_1a": "web_aws_instance_web_0",
		"attributes_tags_http_server": "gcp", "type_libvirt_domain": "libvirt8 libvirt9",
		"tfout": everyHost, "state_lab": everyHost,
	} {
		equal(t, found.Group(group), want)
	}
}

func webServer(address string) testkit.Instance {
	tags := `{"Name":"web","Token":"` + canary + `"}`
	return resource("aws_instance.web", `{"id":"i-`+address+`","private_ip":"`+address+`","instance_type":"t3.small",
		"user_data":"`+canary+`","tags":`+tags+`,"tags_all":`+tags+`}`).Marking("user_data").Marking("tags", "Token")
}

func TestResourceRules(t *testing.T) {
	const rules = `
source: s
group_by: [instance_type, tags.Name]
hosts:
  - {resources: "aws_*", group: cloud, vars: {size: instance_type, script: user_data}}
  - {resources: acme_vm, name: label, address: "nics[].ip"}
  - {resources: terraform_data, address: input.ip}
`
	machines := oneState(t, webServer("10.0.0.1"),
		resource("acme_vm.a", `{"id":"1","label":"custom","nics":[{"ip":"127.0.0.1"},{"ip":"10.0.0.2"}]}`).
			At(`module.m["a-b"]`, nil),
		resource("acme_vm.a", `{"id":"2","label":"custom","nics":[{"ip":"10.0.0.3"}]}`).At(`module.m["a_b"]`, nil),
		resource("terraform_data.d",
			`{"id":"3","input":{"value":{"ip":"host.example.com"},"type":["object",{"ip":"string"}]}}`)).allowing("renamed")
	found := machines.list(rules)

	t.Run("names that still collide gain a hash", func(t *testing.T) {
		hashed := func(address string) string {
			return fmt.Sprintf("custom_module_m_a_b_acme_vm_a_%.3x", sha256.Sum256([]byte(address)))
		}
		equal(t, found.Addresses(), object{
			"web": "10.0.0.1", "terraform_data_d": "host.example.com",
			hashed(`module.m["a-b"].acme_vm.a`): "10.0.0.2", hashed(`module.m["a_b"].acme_vm.a`): "10.0.0.3",
		})
	})
	t.Run("variables and groups", func(t *testing.T) {
		equal(t, found.Host("web")["size"], "t3.small")
		equal(t, found.Group("instance_type_t3_small"), "web")
		equal(t, found.Group("tags_Name_web"), "web")
	})
	t.Run("secrets", func(t *testing.T) {
		equal(t, found.AllVars()["tfout_withheld"], []any{"web.script", "web.tfout_tags"})
		equal(t, machines.list(rules + "sensitive: true").Host("web")["script"], canary)
	})
}

func TestTwoRulesReadOneMachineEachByItsOwnFields(t *testing.T) {
	machine := resource("acme_vm.a", `{"id":"1","label":"web","card":"web-bmc","ip":"10.0.0.1","bmc":"10.9.0.1"}`)
	found := oneState(t, machine).list(`
source: s
hosts:
  - {resources: acme_vm, name: label, address: ip}
  - {resources: acme_vm, name: card, address: bmc}
`)
	equal(t, found.Addresses(), object{"web": "10.0.0.1", "web-bmc": "10.9.0.1"})
}

func TestSeveralStates(t *testing.T) {
	regions := func(t *testing.T) estate {
		return newEstate(t, map[string]string{
			"eu": testkit.StateIn("4", webServer("10.0.0.1")), "us": testkit.StateIn("4", webServer("10.1.0.1")),
			"net": testkit.StateIn("4", resource("aws_eip.a", `{"instance":"i-10.1.0.1","public_ip":"192.0.2.1"}`)),
		}).allowing("renamed")
	}

	t.Run("twins need named states", func(t *testing.T) {
		regions(t).refuses("states: [eu, us]", nil, "aws_instance.web in eu", "aws_instance.web in us", "name the states")
	})
	t.Run("a join crosses states", func(t *testing.T) {
		equal(t, regions(t).list("states: [eu=eu, us=us, net]").Addresses(),
			object{"web_aws_instance_web_eu": "10.0.0.1", "web_aws_instance_web_us": "192.0.2.1"})
	})
	t.Run("one state given twice", func(t *testing.T) {
		equal(t, regions(t).list("states: [us, ./us]").Addresses(), object{"web": "10.1.0.1"})
	})
	t.Run("a rule with its own join, state and preference", func(t *testing.T) {
		states := map[string]string{}
		for i, name := range []string{"one", "two"} {
			states[name] = testkit.StateIn("4",
				resource("acme_server.a", `{"id":"1","label":"`+name+`","nics":[{"ip":"10.0.0.1"}]}`),
				resource("acme_floating_ip.a", fmt.Sprintf(`{"server_id":1,"ip":"192.0.2.%d"}`, i+1)))
		}

		found := newEstate(t, states).list(`
states: [one=one, two=two]
hosts:
  - &rule
    resources: acme_server
    state: one
    name: label
    private_ip: nics[].ip
    joins: [{resources: acme_floating_ip, key: server_id, equals: id, public_ip: ip, prefer: true}]
  - {<<: *rule, state: two, address: private}`)
		equal(t, found.Addresses(), object{"one": "192.0.2.1", "two": "10.0.0.1"})
		equal(t, found.Host("two")["tfout_public_ip"], "192.0.2.2")
	})
}

func TestMistakesAboutMachines(t *testing.T) {
	t.Run("a mistyped tag", func(t *testing.T) {
		oneState(t, webServer("10.0.0.1")).refuses("source: s\ngroup_by: tags.Nmae", nil, `did you mean "Name"`)
	})
	t.Run("a constant in place of a path", func(t *testing.T) {
		oneState(t, webServer("10.0.0.1")).
			refuses("source: s\nhosts: [{resources: aws_instance, user: root}]", nil, "set: {ansible_user: root}")
	})
	t.Run("a mistyped attribute", func(t *testing.T) {
		oneState(t, webServer("10.0.0.1")).refuses("source: s\ngroup_by: instance_typ", nil, `did you mean "instance_type"`)
	})
	t.Run("only a stopped machine", func(t *testing.T) {
		oneState(t, resource("aws_instance.a", `{"id":"i","instance_state":"stopped"}`)).
			refuses("source: s", outputs.ErrNoOutput, "no outputs, and no host", "aws_instance.a")
	})
}
