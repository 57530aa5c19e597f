package inventory_test

import (
	"testing"

	"github.com/tfout/tfout/internal/inventory"
	"github.com/tfout/tfout/internal/testkit"
)

func TestIdentities(t *testing.T) {
	for name, test := range map[string]struct {
		resourceType, attributes, rule, text string
		isReliable                           bool
	}{
		"the ID":         {"aws_instance", `"id":"i-1"`, "", "i-1", true},
		"a spot request": {"aws_spot_instance_request", `"id":"sir-1","spot_instance_id":"i-2"`, "", "i-2", true},
		"Azure":          {"azurerm_linux_virtual_machine", `"id":"/vm/a","virtual_machine_id":"u-1"`, "", "u-1", true},
		"an older Azure": {"azurerm_linux_virtual_machine", `"id":"/vm/a"`, "", "/vm/a", false},
		"Google":         {"google_compute_instance", `"id":"zones/z/a","instance_id":"42"`, "", "42", true},
		"OpenStack":      {"openstack_compute_instance_v2", `"id":"u-2","image_id":"m-1"`, "", "u-2/m-1", true},
		"libvirt":        {"libvirt_domain", `"id":7,"uuid":"u-3"`, "", "u-3", true},
		"Proxmox":        {"proxmox_vm_qemu", `"id":"pve/qemu/100","vmid":100`, "", "100", false},
		"a rule's own":   {"proxmox_vm_qemu", `"vmid":100,"smbios":[{"uuid":"u-4"}]`, `id: "smbios[].uuid"`, "u-4", true},
		"another type":   {"acme_vm", `"id":"7"`, "", "7", true},
		"none":           {"acme_vm", `"id":""`, "", "", false},
	} {
		t.Run(name, func(t *testing.T) {
			state := oneState(t, resource(test.resourceType+".a", `{"ip":"10.0.0.1",`+test.attributes+`}`))
			built := testkit.Must(state.build(
				"source: s\nmachines: all\nhosts: [{resources: " + test.resourceType + ", address: ip, " + test.rule + "}]"))

			want := inventory.Identity{Type: test.resourceType, Text: test.text, Reliable: test.isReliable}
			equal(t, built.Origins[0].Identity, want)
		})
	}
}

func TestWhatHasNoIdentity(t *testing.T) {
	t.Run("a secret ID", func(t *testing.T) {
		state := oneState(t, resource("aws_instance.a", `{"id":"`+canary+`","private_ip":"10.0.0.1"}`).Marking("id"))
		equal(t, testkit.Must(state.build("source: s")).Origins[0].Identity, inventory.Identity{Type: "aws_instance"})
	})
	t.Run("a declared host", func(t *testing.T) {
		state := oneState(t, resource("ansible_host.a", `{"id":"a","name":"a"}`))
		equal(t, testkit.Must(state.build("source: s")).Origins[0].Identity, inventory.Identity{})
	})
}
