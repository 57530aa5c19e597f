package app

import (
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

// resourcesOf takes addresses and attributes in turn, with VERSION in the attributes standing for version.
func resourcesOf(version string, pairs ...string) (resources []object) {
	for i := 0; i < len(pairs); i += 2 {
		kind, name, _ := strings.Cut(pairs[i], ".")
		attributes := testkit.DecodeObject(strings.ReplaceAll(pairs[i+1], "VERSION", version))
		resources = append(resources, object{"type": kind, "name": name, "instances": []object{{"attributes": attributes}}})
	}
	return resources
}

func TestAHostThatKeepsItsAddressIsUpdatedWhenItsMachineIsReplaced(t *testing.T) {
	const kept = `{"id":"i-1","private_ip":"192.0.2.1"}`
	for name, test := range map[string]struct {
		resources []string
		want      string
	}{
		"a known type": {[]string{"aws_instance.a", `{"id":"i-VERSION","private_ip":"192.0.2.1"}`}, "updated: web"},
		"one whose id survives": {
			[]string{
				"google_compute_instance.a", `{"id":"a","instance_id":"VERSION","network_interface":[{"network_ip":"192.0.2.1"}]}`,
			}, "updated: web",
		},
		"behind an Elastic IP": {
			[]string{
				"aws_instance.a", `{"id":"i-VERSION","private_ip":"10.0.0.VERSION"}`,
				"aws_eip.a", `{"id":"e","instance":"i-VERSION","public_ip":"192.0.2.1"}`,
			}, "updated: web",
		},
		"known by its name": {[]string{"aws_instance.a", `{"id":"i-VERSION","tags":{"Name":"web"}}`}, "updated: web"},
		"an unknown type":   {[]string{"acme_server.a", `{"id":"VERSION","nics":[{"ip":"192.0.2.1/24"}]}`}, "updated: web"},
		"a stand-in":        {[]string{"terraform_data.a", `{"id":"VERSION","input":{"ip":"192.0.2.1"}}`}, "updated: web"},
		"one of two with that address": {
			[]string{"aws_instance.a", kept, "aws_instance.b", `{"id":"j-VERSION","private_ip":"192.0.2.1"}`}, "updated: web",
		},

		"another machine": {
			[]string{"aws_instance.a", kept, "aws_instance.b", `{"id":"j-VERSION","private_ip":"10.0.0.2"}`}, "",
		},
		"its provisioner": {[]string{"aws_instance.a", kept, "terraform_data.a", `{"id":"VERSION","input":"192.0.2.1"}`}, ""},
		"its DNS record":  {[]string{"aws_route53_record.a", `{"id":"VERSION","records":["192.0.2.1"]}`}, ""},
		"a machine that has it as gateway": {
			[]string{"acme_server.a", `{"id":"VERSION","ip":"192.0.2.2","gateway":"192.0.2.1"}`}, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			resources := append(test.resources, "ansible_host.a", `{"name":"web","variables":{"ansible_host":"192.0.2.1"}}`)
			state := func(version string) string {
				return testkit.StateOf(object{"nodes": object{"web": "192.0.2.1"}}, resourcesOf(version, resources...)...)
			}
			inFolder(t, map[string]string{"old": state("1"), "new": state("2")})

			for _, rules := range []string{"", "hosts: [output: nodes]", "hosts: [resources: ansible_host]"} {
				saveBaseline(t, "source: old\n"+rules)
				for _, base := range []string{"old", "baseline.json"} {
					equal(t, changesOf(t, "source: new\nsince: "+base+"\n"+rules), test.want)
					equal(t, changesOf(t, "source: old\nsince: "+base+"\n"+rules), "")
				}
			}
		})
	}
}

func TestAHostLeavesWithItsMachineThoughThePlanKnowsItsAddress(t *testing.T) {
	for kind, want := range map[string]string{"proxmox_lxc": "leaving: web", "terraform_data": ""} {
		// Proxmox gives the new machine the old one's number, so only the plan shows the replacement.
		attributes := object{"id": "100", "vmid": 100, "network": []object{{"ip": "192.0.2.1/24"}}}
		nodes := object{"web": "192.0.2.1"}
		instance := object{"address": kind + ".a", "mode": "managed", "type": kind, "name": "a", "values": attributes}
		plan := object{
			"format_version": "1.2", "planned_values": object{},
			"prior_state": object{"values": object{
				"outputs": object{"nodes": object{"value": nodes}}, "root_module": object{"resources": []object{instance}},
			}},
			"resource_changes": []object{{
				"address": kind + ".a", "mode": "managed", "type": kind, "name": "a",
				"change": object{"actions": []string{"delete", "create"}, "before": attributes, "after": attributes},
			}},
		}
		state := func() string {
			return testkit.StateOf(object{"nodes": nodes}, resourcesOf("", kind+".a", testkit.Encode(attributes))...)
		}
		files := map[string]string{"plan.json": testkit.Encode(plan), "before": state()}
		attributes["id"] = "101"
		files["after"] = state()
		inFolder(t, files)

		const rules = "\nhosts: [output: nodes]"
		equal(t, changesOf(t, "source: before\nplan: plan.json"+rules), want)
		equal(t, changesOf(t, "source: after\nsince: plan.json"+rules), "updated: web")
	}
}

func TestASecretIdentityOfTheMachineBehindAHostIsInNoBaseline(t *testing.T) {
	resources := resourcesOf(testkit.Canary, "acme_server.a", `{"id":"VERSION","ip":"192.0.2.1"}`,
		"aws_instance.b", `{"id":"VERSION","private_ip":"192.0.2.2"}`)
	outputs := object{"nodes": []string{"192.0.2.1", "192.0.2.2"}, "secret": testkit.Canary}
	inFolder(t, map[string]string{"state": testkit.StateOf(outputs, resources...)})

	text := saveBaseline(t, "source: state\nsensitive: true\nhosts: [output: nodes]")
	equal(t, strings.Count(text, `"machine"`), 2)
	equal(t, strings.Contains(text, testkit.Canary), false)
}

func TestAHostAtADNSNameIsUpdatedWhenTheMachineWithThatNameIsReplaced(t *testing.T) {
	state := func(version string) string {
		resources := resourcesOf(version,
			"acme_server.a", `{"id":"VERSION","fqdn":"web.example.com"}`, "acme_server.b", `{"id":"b","fqdn":"db.example.com"}`)
		return testkit.StateOf(object{"nodes": object{"web": "web.example.com", "db": "db.example.com"}}, resources...)
	}
	inFolder(t, map[string]string{"old": state("1"), "new": state("2")})

	equal(t, changesOf(t, "source: new\nsince: old\nhosts: [output: nodes]"), "updated: web")
}
