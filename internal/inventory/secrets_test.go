package inventory_test

import (
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

func TestAMarkedValueIsNotShownThroughItsTwin(t *testing.T) {
	const quoted = `"` + canary + `"`
	for name, c := range map[string]struct {
		machine  testkit.Instance
		withheld []any
	}{
		"OpenStack tags": {
			resource("openstack_compute_instance_v2.a",
				`{"name":"a","access_ip_v4":"10.0.0.1","tags":[`+quoted+`],"all_tags":["x",`+quoted+`]}`).Marking("tags"),
			[]any{"a.tfout_tags"},
		},
		"Proxmox user": {
			resource("proxmox_vm_qemu.a", `{"name":"a","ssh_host":"10.0.0.1","ciuser":`+quoted+`,"ssh_user":`+quoted+`}`).
				Marking("ciuser"),
			[]any{"a.ansible_user"},
		},
		"Azure name and ID": {
			resource("azurerm_linux_virtual_machine.a",
				`{"name":`+quoted+`,"computer_name":`+quoted+`,"id":"/virtualMachines/`+canary+`",
				"network_interface_ids":["/nic/`+canary+`-nic"]}`).Marking("name"),
			[]any{"azurerm_linux_virtual_machine_a.tfout_id"},
		},
		"terraform_data": {
			resource("terraform_data.a", `{"input":`+quoted+`,"output":`+quoted+`,"triggers_replace":"10.0.0.1"}`).
				Marking("input"),
			[]any{"terraform_data_a.copy"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			nic := resource("azurerm_network_interface.a", `{"id":"/nic/`+canary+`-nic","private_ip_address":"10.0.0.1"}`)
			rules := "source: s\nhosts: [resources: '*']\n"
			if name == "terraform_data" {
				rules = "source: s\nhosts: [{resources: terraform_data, address: triggers_replace, vars: {copy: output}}]\n"
			}
			machine := oneState(t, c.machine, nic)

			found := machine.list(rules)
			equal(t, found.AllVars()["tfout_withheld"], c.withheld)
			equal(t, found.Host(found.Group("tfout"))["ansible_host"], "10.0.0.1")
			testkit.Has(t, testkit.Encode(machine.list(rules+"sensitive: true")), canary)
		})
	}
}

func TestMarkedNamesAndAddresses(t *testing.T) {
	t.Run("marked tags give no name and no group", func(t *testing.T) {
		found := oneState(t, webServer("10.0.0.1").Marking("tags")).list("source: s\ngroup_by: tags_all")
		equal(t, found.Addresses(), object{"aws_instance_web": "10.0.0.1"})
	})

	t.Run("a marked address", func(t *testing.T) {
		oneState(t, webServer("10.0.0.1").Marking("private_ip")).refuses("source: s", nil, "marked sensitive")
	})
	t.Run("an address that another resource marks", func(t *testing.T) {
		machine := oneState(t, resource("aws_instance.a", `{"id":"i","public_ip":"192.0.2.1","private_ip":"10.0.0.1"}`),
			resource("aws_eip.a", `{"instance":"i","public_ip":"192.0.2.1"}`).Marking("public_ip"))
		machine.refuses("source: s", nil, "marked sensitive")

		found := machine.list("source: s\naddress: private")
		equal(t, found.AllVars()["tfout_withheld"], []any{"aws_instance_a.tfout_public_ip"})
		equal(t, strings.Contains(testkit.Encode(found), "192.0.2.1"), false)
	})
}
