package inventory_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

func TestAddressesThatWereOnceWrong(t *testing.T) {
	for _, c := range []struct {
		state, config string
		want          object
	}{
		{"vsphere-docker-first", "", object{"w1": "10.10.1.100"}},
		{"bpg-docker-first", "", object{"ct": "192.168.1.60"}},
		{"telmate-lease", "", object{"node1": "192.0.2.21"}},
		{"telmate-lease", "hosts: [{resources: proxmox_vm_qemu, address: ipconfig0}]", object{"node1": "192.0.2.21"}},
		{"elastic-ip-moved", "", object{"blue": "198.51.100.10", "green": "203.0.113.50"}},
		{"vultr-ipv6-only", "", object{"web": "2001:db8::5"}},
		{"oci-reserved-ip", "", object{"a": "203.0.113.20"}},
		{"linode-vpc", "address: private", object{
			"new-interfaces": "10.0.0.2", "config-block": "10.0.0.3", "shared-private-and-vpc": "10.9.0.4",
		}},
	} {
		t.Run(c.state, func(t *testing.T) {
			equal(t, awkward(t, c.state).list("source: s\n"+c.config).Addresses(), c.want)
		})
	}
}

func TestTheAddressThatWasNotChosenIsNoted(t *testing.T) {
	for state, want := range map[string]string{
		"telmate-lease":    "also reported 192.0.2.199, in default_ipv4_address",
		"elastic-ip-moved": "has lost the public address 203.0.113.50",
	} {
		t.Run(state, func(t *testing.T) {
			testkit.Has(t, fmt.Sprint(testkit.Must(awkward(t, state).build("source: s")).Origins[0].Notes), want)
		})
	}
}

func TestLibvirtsLastingID(t *testing.T) {
	found, warnings := awkward(t, "libvirt-0.9").listWithWarnings("source: s")
	equal(t, found.Addresses(), object{"a": "192.168.122.5", "b": "b.no-address.invalid"})
	equal(t, found.Host("a")["tfout_id"], "u-a")
	testkit.Has(t, warnings, `add data "libvirt_domain_interface_addresses"`)
}

func TestAGuestsBridgesAreNotItsAddress(t *testing.T) {
	const none = "a.no-address.invalid"
	const bpg = `"network_device":[{"mac_address":"BC:24:11:00:00:01"}],
		"mac_addresses":["02:42","bc:24:11:00:00:01","9a"],`
	for name, c := range map[string]struct{ resourceType, attributes, want string }{
		"vSphere by DHCP": {
			"vsphere_virtual_machine",
			`"default_ip_address":"10.88.0.1","guest_ip_addresses":["10.88.0.1","172.18.0.1","10.1.0.7"]`, "10.1.0.7",
		},
		"a router":      {"vsphere_virtual_machine", `"default_ip_address":"192.168.1.1"`, "192.168.1.1"},
		"only Docker's": {"proxmox_vm_qemu", `"default_ipv4_address":"172.17.0.1","ipconfig0":"ip=dhcp"`, none},
		"a static address that looks like Docker's": {"proxmox_vm_qemu", `"ipconfig0":"ip=172.20.0.1/24"`, "172.20.0.1"},
		"bpg's VM, by MAC": {
			"proxmox_virtual_environment_vm", bpg + `"ipv4_addresses":[["10.9.8.7"],["10.1.0.1"],[]]`, "10.1.0.1",
		},
		"a bond above the card": {
			"proxmox_virtual_environment_vm", bpg + `"ipv4_addresses":[["192.168.16.1"],[],["10.1.0.7"]]`, "10.1.0.7",
		},
		"a card with no lease yet": {
			"proxmox_virtual_environment_vm", bpg + `"ipv4_addresses":[["192.168.16.1"],[],[]]`, none,
		},
		"bpg's container, by name": {
			"proxmox_virtual_environment_container",
			`"network_interface":[{"name":"veth0"}],"ipv4":{"br-x":"10.9.8.7","veth0":"10.1.0.7"}`, "10.1.0.7",
		},
		"Incus, by device": {
			"incus_instance",
			`"ipv4_address":"10.9.8.7","interfaces":{"eth0":{"ip_addresses":[{"address":"10.1.0.7"}]}}`, "10.1.0.7",
		},
		"Incus, as its user chose": {
			"incus_instance", `"ipv4_address":"10.9.8.7","config":{"user.access_interface":"wg0"},
			"interfaces":{"eth0":{"ip_addresses":[{"address":"10.1.0.7"}]}}`, "10.9.8.7",
		},
		"libvirt, by MAC":      {"libvirt_domain", `"devices":{"interfaces":[{"mac":{"address":"52:54"}}]}`, "10.1.0.7"},
		"libvirt, with no MAC": {"libvirt_domain", `"devices":{}`, "10.9.8.7"},
	} {
		t.Run(name, func(t *testing.T) {
			found, _ := oneState(t,
				resource(c.resourceType+".a", `{"name":"a","initialization":[{"hostname":"a"}],`+c.attributes+`}`),
				resource("data.libvirt_domain_interface_addresses.a", `{"domain":"a","interfaces":[
					{"hwaddr":"02:42","addrs":[{"addr":"172.17.0.1"}]},{"hwaddr":"9a:00","addrs":[{"addr":"10.9.8.7"}]},
					{"hwaddr":"52:54","addrs":[{"addr":"10.1.0.7"}]}]}`),
			).listWithWarnings("source: s")
			equal(t, found.Addresses(), object{"a": c.want})
		})
	}
}

// In each case 192.0.2.1 has moved from a to b.
func TestAMachineLosesAnAddressThatMoved(t *testing.T) {
	const a, b = `{"id":"1","name":"a","label":"a","display_name":"a","tags":{"Name":"a"},`,
		`{"id":"2","name":"b","label":"b","display_name":"b","tags":{"Name":"b"},`
	for name, resources := range map[string][]string{
		"an association that is ahead of its address": {
			"aws_instance", a + `"public_ip":"192.0.2.1","private_ip":"10.0.0.1","primary_network_interface_id":"e1"}`,
			"aws_instance", b + `"private_ip":"10.0.0.2","primary_network_interface_id":"e2"}`,
			"aws_eip", `{"instance":"1","network_interface":"e1","public_ip":"192.0.2.1"}`,
			"aws_eip_association", `{"network_interface_id":"e2","public_ip":"192.0.2.1"}`,
		},
		"Lightsail": {
			"aws_lightsail_instance", a + `"public_ip_address":"192.0.2.1","private_ip_address":"10.0.0.1"}`,
			"aws_lightsail_instance", b + `"public_ip_address":"192.0.2.9"}`,
			"aws_lightsail_static_ip_attachment", `{"instance_name":"b","ip_address":"192.0.2.1"}`,
		},
		"Azure": {
			"azurerm_linux_virtual_machine", a + `"public_ip_address":"192.0.2.1","network_interface_ids":["n1"]}`,
			"azurerm_linux_virtual_machine", b + `"public_ip_address":"192.0.2.9","network_interface_ids":["n2"]}`,
			"azurerm_network_interface", `{"id":"n1","private_ip_address":"10.0.0.1"}`,
			"azurerm_network_interface", `{"id":"n2","ip_configuration":[{"public_ip_address_id":"p"}]}`,
			"azurerm_public_ip", `{"id":"p","ip_address":"192.0.2.1","allocation_method":"Static"}`,
		},
		"Hetzner": {
			"hcloud_server", a + `"network":[{"ip":"10.0.0.1"}]}`, "hcloud_server", b + `"network":[]}`,
			"hcloud_floating_ip", `{"id":"f","server_id":1,"ip_address":"192.0.2.1"}`,
			"hcloud_floating_ip_assignment", `{"floating_ip_id":"f","server_id":2}`,
		},
		"DigitalOcean": {
			"digitalocean_droplet", a + `"ipv4_address_private":"10.0.0.1"}`,
			"digitalocean_droplet", b + `"ipv4_address":"192.0.2.9"}`,
			"digitalocean_reserved_ip", `{"droplet_id":1,"ip_address":"192.0.2.1"}`,
			"digitalocean_reserved_ip_assignment", `{"droplet_id":2,"ip_address":"192.0.2.1"}`,
		},
		"OpenStack": {
			"openstack_compute_instance_v2", a + `"network":[{"port":"p1","fixed_ip_v4":"10.0.0.1"}]}`,
			"openstack_compute_instance_v2", b + `"network":[{"port":"p2","fixed_ip_v4":"10.0.0.2"}]}`,
			"openstack_networking_floatingip_v2", `{"port_id":"p1","fixed_ip":"10.0.0.1","address":"192.0.2.1"}`,
			"openstack_networking_floatingip_associate_v2", `{"port_id":"p2","floating_ip":"192.0.2.1"}`,
		},
		"OCI, through a list of a whole subnet": {
			"oci_core_instance", a + `"public_ip":"192.0.2.1","private_ip":"10.0.0.1"}`,
			"oci_core_instance", b + `"private_ip":"10.0.0.2"}`,
			"data.oci_core_private_ips", `{"private_ips":[{"id":"p1","ip_address":"10.0.0.1"},
				{"id":"p2","ip_address":"10.0.0.2"}]}`,
			"oci_core_public_ip", `{"private_ip_id":"p2","ip_address":"192.0.2.1"}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			var instances []testkit.Instance
			for pair := range slices.Chunk(resources, 2) {
				instances = append(instances, resource(fmt.Sprint(pair[0], ".r", len(instances)), pair[1]))
			}

			found := oneState(t, instances...).list("source: s")
			equal(t, found.Addresses(), object{"a": "10.0.0.1", "b": "192.0.2.1"})
			equal(t, found.Host("a")["tfout_public_ip"], nil)
		})
	}
}

func TestAMachineKeepsAnAddressThatNothingElseHas(t *testing.T) {
	found := oneState(t,
		resource("aws_instance.a", `{"id":"1","public_ip":"192.0.2.1"}`),
		resource("aws_eip.not_yet_refreshed", `{"instance":"","public_ip":"192.0.2.1"}`),
		resource("aws_eip_association.by_interface", `{"network_interface_id":"e1","public_ip":"192.0.2.1"}`),
	).list("source: s")
	equal(t, found.Addresses(), object{"aws_instance_a": "192.0.2.1"})
}
