package inventory_test

import (
	"slices"
	"testing"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/outputs"
)

// furtherMachines has types that testkit.Fleet lacks. Host N has 192.0.2.N and 10.0.0.N.
func furtherMachines() []testkit.Instance {
	const google = `"network_interface":[{"network_ip":"10.0.0.`
	return []testkit.Instance{
		resource("aws_spot_instance_request.a", `{"id":"sir-1","spot_instance_id":"i-1","tags":{"Name":"spot"},
			"public_ip":"198.51.100.1","private_ip":"10.0.0.1"}`),
		resource("aws_eip.a", `{"instance":"i-1","public_ip":"192.0.2.1"}`),
		resource("aws_lightsail_instance.a", `{"name":"lightsail","public_ip_address":"198.51.100.2",
			"private_ip_address":"10.0.0.2","username":"bitnami"}`),
		resource("aws_lightsail_static_ip_attachment.a", `{"instance_name":"lightsail","ip_address":"192.0.2.2"}`),
		resource("google_compute_instance_from_template.a",
			`{"name":"template",`+google+`3","access_config":[{"nat_ip":"192.0.2.3"}]}]}`),
		resource("google_compute_instance_from_machine_image.a",
			`{"name":"image",`+google+`4","access_config":[{"nat_ip":"192.0.2.4"}]}]}`),
		resource("linode_instance.a", `{"label":"linode","ip_address":"192.0.2.5","private_ip_address":"",
			"interface":[{"ipv4":[{"vpc":"10.0.0.5"}]}],"ipv6":"2001:db8::5/128"}`),
		resource("vultr_instance.a", `{"label":"","hostname":"vultr","main_ip":"192.0.2.6","internal_ip":"10.0.0.6"}`),
		resource("vultr_bare_metal_server.a", `{"id":"m","label":"metal","main_ip":"0.0.0.0","internal_ip":"10.0.0.7"}`),
		resource("vultr_reserved_ip.a", `{"instance_id":"m","subnet":"192.0.2.7"}`),
		resource("oci_core_instance.a", `{"display_name":"oci","public_ip":"192.0.2.8","private_ip":"10.0.0.8"}`),
		resource("scaleway_instance_server.a", `{"id":"fr-par-1/9","name":"scaleway",
			"public_ips":[{"address":"2001:db8::9"},{"address":"192.0.2.9"}]}`),
		resource("scaleway_instance_private_nic.a", `{"server_id":"fr-par-1/9","private_ips":[{"address":"10.0.0.9"}]}`),
		resource("scaleway_server.a", `{"id":"10","name":"scaleway-old","private_ip":"10.0.0.10"}`),
		resource("scaleway_ip.a", `{"server":"10","ip":"192.0.2.10"}`),
		resource("yandex_compute_instance.a",
			`{"name":"yandex","network_interface":[{"ip_address":"10.0.0.11","nat_ip_address":"192.0.2.11"}]}`),
		resource("exoscale_compute_instance.a",
			`{"name":"exoscale","public_ip_address":"192.0.2.12","network_interface":[{"ip_address":"10.0.0.12"}]}`),
		resource("upcloud_server.a", `{"hostname":"upcloud","login":[{"user":"me"}],"network_interface":[
			{"type":"utility","ip_address":"10.9.9.9"},{"type":"private","ip_address":"10.0.0.13"},
			{"type":"public","ip_address":"192.0.2.13"}]}`),
		resource("incus_instance.a", `{"name":"incus","ipv4_address":"10.0.0.14"}`),
	}
}

func TestFurtherTypes(t *testing.T) {
	public, private := object{}, object{"incus": "10.0.0.14"}
	for i, name := range []string{
		"spot", "lightsail", "template", "image", "linode", "vultr", "metal", "oci", "scaleway", "scaleway-old", "yandex",
		"exoscale", "upcloud",
	} {
		public[name], private[name] = "192.0.2."+testkit.Encode(i+1), "10.0.0."+testkit.Encode(i+1)
	}
	public["incus"] = private["incus"]

	machines := oneState(t, furtherMachines()...)
	found := machines.list("source: s")
	equal(t, found.Addresses(), public)
	equal(t, machines.list("source: s\naddress: private").Addresses(), private)

	equal(t, found.Host("spot")["tfout_id"], "i-1")
	equal(t, found.Host("linode")["tfout_ipv6"], "2001:db8::5")
	equal(t, []any{found.Host("lightsail")["ansible_user"], found.Host("upcloud")["ansible_user"]}, []any{"bitnami", "me"})
}

func TestMachinesNarrowsTheTypes(t *testing.T) {
	machines := oneState(t, slices.Concat(furtherMachines(), []testkit.Instance{webServer("10.1.0.1")})...)
	hostsOf := func(config string) []string { return testkit.KeysOf(machines.list("source: s\n" + config).Hosts()) }

	equal(t, len(hostsOf("")), 15)
	for _, same := range []string{"machines: all", "machines: default", `hosts: [{resources: "*"}]`} {
		equal(t, hostsOf(same), hostsOf(""))
	}
	equal(t, hostsOf("machines: [aws_*]"), []string{"lightsail", "spot", "web"})
	equal(t, hostsOf("machines: aws_instance,oci_*"), []string{"oci", "web"})
	equal(t, hostsOf("machines: aws_instance\nhosts: [resources: '*', resources: incus_instance]"),
		[]string{"incus", "web"})

	machines.refuses("source: s\nmachines: aws_instanse", fault.ErrUsage, `did you mean "aws_instance"`)
	machines.refuses("source: s\nmachines: []", fault.ErrUsage, "cannot be empty")
	machines.refuses("source: s\nmachines: aws_*\nhosts: [resources: 'vultr_*']", outputs.ErrNoOutput, "leaves out")
}

func TestTheInventoryDataSource(t *testing.T) {
	for _, tool := range []string{"terraform", "tofu"} {
		t.Run(tool, func(t *testing.T) {
			declared := newEstate(t, map[string]string{"s": testkit.Fixture(tool + "-ansible-inventory.tfstate")})
			equal(t, declared.list("source: s\nmachines: aws_*").Hosts(), object{})

			found := declared.list("source: s\nhosts: [{resources: ansible_inventory}]")
			equal(t, declared.list("source: s"), found)
			equal(t, found.Host("w1"), testkit.DecodeObject(`{"ansible_host":"192.0.2.1","ansible_port":2222,
				"ansible_become":false,"ansible_ssh_pipelining":true,"ansible_user":"u",
				"tfout_resource":"data.ansible_inventory.i","tfout_state":"s"}`))
			equal(t, found["prod"], testkit.DecodeObject(
				`{"children":["web"],"hosts":["bare"],"vars":{"on":"true","port":"8080","tier":"a"}}`))
			equal(t, []string{found.Group("edge"), found.Group("dup")}, []string{"w1", "first second"})
			equal(t, found.AllVars()["tfout_withheld"],
				[]any{"prod.token", "w1.ansible_become_password", "w1.ansible_password"})

			released := declared.list("source: s\nrelease: [ansible_password]").Host("w1")
			equal(t, []any{released["ansible_password"], released["ansible_become_password"]}, []any{"PW-schema", nil})
		})
	}
}

// Each machine is called a, and has 10.0.0.7. Where there is a public address, it is 192.0.2.7.
func TestTypesFromTheirProvidersDocumentation(t *testing.T) {
	const public, privateOnly = "192.0.2.7", "10.0.0.7"
	for _, c := range []struct {
		want      string
		resources []string
	}{
		{privateOnly, []string{
			"lxd_instance", `{"name":"a","ipv4_address":"172.17.0.1","interfaces":{"eth0":{"ips":[{"address":"10.0.0.7"}]}}}`,
		}},
		{privateOnly, []string{
			"proxmox_lxc_guest", `{"name":"a","networks":[{"net0":[{"name":"eth0","ipv4":[{"address":"10.0.0.7/24"}]}]}]}`,
		}},
		{public, []string{
			"alicloud_instance", `{"id":"i","instance_name":"a","private_ip":"10.0.0.7","public_ip":""}`,
			"alicloud_eip_association", `{"instance_id":"i","allocation_id":"e"}`,
			"alicloud_eip_address", `{"id":"e","ip_address":"192.0.2.7"}`,
		}},
		{public, []string{
			"tencentcloud_instance", `{"id":"i","instance_name":"a","private_ip":"10.0.0.7"}`,
			"tencentcloud_eip_association", `{"instance_id":"i","eip_id":"e"}`,
			"tencentcloud_eip", `{"id":"e","public_ip":"192.0.2.7"}`,
		}},
		{public, []string{
			"huaweicloud_compute_instance", `{"id":"i","name":"a","network":[{"fixed_ip_v4":"10.0.0.7"}]}`,
			"huaweicloud_compute_eip_associate", `{"instance_id":"i","public_ip":"192.0.2.7"}`,
		}},
		{public, []string{
			"huaweicloud_compute_instance", `{"name":"a","network":[{"port":"p","fixed_ip_v4":"10.0.0.7"}]}`,
			"huaweicloud_vpc_eip_associate", `{"port_id":"p","public_ip":"192.0.2.7"}`,
		}},
		{public, []string{
			"ibm_is_instance", `{"name":"a","primary_network_interface":[{"id":"n","primary_ip":[{"address":"10.0.0.7"}]}]}`,
			"ibm_is_floating_ip", `{"target":"n","address":"192.0.2.7"}`,
		}},
		{public, []string{
			"ibm_is_instance", `{"name":"a","primary_network_interface":[{"id":"n","primary_ip":[{"address":"10.0.0.7"}]}]}`,
			"ibm_is_instance_network_interface_floating_ip", `{"network_interface":"n","floating_ip":"f"}`,
			"ibm_is_floating_ip", `{"id":"f","address":"192.0.2.7"}`,
		}},
		{public, []string{
			"ibm_is_instance", `{"name":"a","primary_network_attachment":[{"virtual_network_interface":[{"id":"n"}],
				"primary_ip":[{"address":"10.0.0.7"}]}]}`,
			"ibm_is_virtual_network_interface_floating_ip", `{"virtual_network_interface":"n","address":"192.0.2.7"}`,
		}},
		{public, []string{
			"ovh_cloud_project_instance", `{"name":"a","addresses":[{"ip":"10.0.0.7"},{"ip":"2001:db8::7"},{"ip":"192.0.2.7"}]}`,
		}},
		{public, []string{
			"equinix_metal_device", `{"hostname":"a","access_public_ipv4":"192.0.2.7","access_private_ipv4":"10.0.0.7"}`,
		}},
		{privateOnly, []string{
			"nutanix_virtual_machine",
			`{"name":"a","nic_list_status":[{"ip_endpoint_list":[{"ip":"172.17.0.1"},{"ip":"10.0.0.7"}]}]}`,
		}},
		{privateOnly, []string{
			"nutanix_virtual_machine_v2",
			`{"name":"a","nics":[{"network_info":[{"ipv4_info":[{"learned_ip_addresses":[{"value":"10.0.0.7"}]}]}]}]}`,
		}},
		{privateOnly, []string{
			"nutanix_virtual_machine_v2", `{"name":"a","nics":[{"network_info":[],"nic_network_info":[{
				"dp_offload_nic_network_info":[],"virtual_ethernet_nic_network_info":[{"ipv4_info":[{
				"learned_ip_addresses":[{"value":"172.17.0.1"},{"value":"10.0.0.7"}]}]}]}]}]}`,
		}},
		{privateOnly, []string{"harvester_virtualmachine", `{"name":"a","network_interface":[{"ip_address":"10.0.0.7"}]}`}},
		{public, []string{
			"cloudstack_instance", `{"id":"i","name":"a","ip_address":"10.0.0.7"}`,
			"cloudstack_static_nat", `{"virtual_machine_id":"i","ip_address_id":"p"}`,
			"cloudstack_ipaddress", `{"id":"p","ip_address":"192.0.2.7"}`,
		}},
		{public, []string{"civo_instance", `{"hostname":"a","public_ip":"192.0.2.7","private_ip":"10.0.0.7"}`}},
		{public, []string{
			"civo_instance", `{"id":"i","hostname":"a","public_ip":"198.51.100.7","private_ip":"10.0.0.7"}`,
			"civo_instance_reserved_ip_assignment", `{"instance_id":"i","reserved_ip_id":"r"}`,
			"civo_reserved_ip", `{"id":"r","ip":"192.0.2.7"}`,
		}},
		{public, []string{
			"linode_instance", `{"id":"1","label":"a","ip_address":"192.0.2.7"}`,
			"linode_instance_config", `{"linode_id":1,"interface":[{"ipv4":[{"vpc":"10.0.0.7"}]}]}`,
		}},
		{public, []string{
			"linode_instance",
			`{"label":"a","ip_address":"192.0.2.7","linode_interfaces":[{"vlan":[{"ipam_address":"10.0.0.7/24"}]}]}`,
		}},
		{privateOnly, []string{"xenorchestra_vm", `{"name_label":"a","network":[{"ipv4_addresses":["10.0.0.7"]}]}`}},
	} {
		t.Run(c.resources[0], func(t *testing.T) {
			var instances []testkit.Instance
			for pair := range slices.Chunk(c.resources, 2) {
				instances = append(instances, resource(pair[0]+".a", pair[1]))
			}

			found := oneState(t, instances...).list("source: s")
			equal(t, found.Addresses(), object{"a": c.want})
			equal(t, found.Host("a")["tfout_private_ip"], privateOnly)
		})
	}
}

// The values are spelled as each provider's source or documentation has them.
func TestStoppedMachinesWithNoAddressArePassedOver(t *testing.T) {
	for resourceType, attributes := range map[string]string{
		"alicloud_instance":              `{"status":"Stopped"}`,
		"aws_instance":                   `{"instance_state":"shutting-down"}`,
		"google_compute_instance":        `{"current_status":"SUSPENDING"}`,
		"harvester_virtualmachine":       `{"run_strategy":"Manual","state":"Off"}`,
		"huaweicloud_compute_instance":   `{"status":"SHUTOFF"}`,
		"ibm_is_instance":                `{"status":"stopped"}`,
		"incus_instance":                 `{"status":"Stopped"}`,
		"libvirt_domain":                 `{"running":false}`,
		"nutanix_virtual_machine":        `{"power_state":"OFF"}`,
		"oci_core_instance":              `{"state":"STOPPED"}`,
		"openstack_compute_instance_v2":  `{"power_state":"shelved"}`,
		"proxmox_lxc_guest":              `{"power_state":"stopped"}`,
		"proxmox_virtual_environment_vm": `{"started":false}`,
		"proxmox_vm_qemu":                `{"vm_state":"stopped"}`,
		"scaleway_instance_server":       `{"state":"standby"}`,
		"tencentcloud_instance":          `{"running_flag":false}`,
		"vsphere_virtual_machine":        `{"power_state":"off"}`,
		"xenorchestra_vm":                `{"power_state":"Paused"}`,
	} {
		t.Run(resourceType, func(t *testing.T) {
			found := oneState(t, webServer("10.1.0.1"), resource(resourceType+".off", attributes)).list("source: s")
			equal(t, testkit.KeysOf(found.Hosts()), []string{"web"})
			equal(t, found.AllVars()["tfout_passed_over"], []any{resourceType + ".off"})
		})
	}
}

func TestAClusterMemberIsTheZone(t *testing.T) {
	found := oneState(t,
		resource("lxd_instance.a", `{"name":"a","ipv4_address":"10.0.0.7","target":"@group","location":"node1"}`),
		resource("proxmox_lxc.b", `{"hostname":"b","network":[{"ip":"10.0.0.8/24"}],"target_node":"x","current_node":"y"}`),
	).list("source: s")
	equal(t, []any{found.Host("a")["tfout_zone"], found.Host("b")["tfout_zone"]}, []any{"node1", "y"})
}
