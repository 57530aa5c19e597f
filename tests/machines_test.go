//go:build linux

package tests

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// instance is one resource instance, which stateIn can write in each format.
type instance struct {
	module, address string
	index           any
	attributes      object
	deposed         bool
	sensitive       [][]string
}

func resource(address, attributes string) instance {
	return instance{address: address, attributes: decodeObject(attributes)}
}

func (i instance) at(module string, index any) instance {
	i.module, i.index = module, index
	return i
}

func (i instance) marking(path ...string) instance {
	i.sensitive = append(i.sensitive, path)
	return i
}

func (i instance) parts() (mode, kind, name string) {
	rest, isData := strings.CutPrefix(i.address, "data.")
	kind, name, _ = strings.Cut(rest, ".")
	return map[bool]string{true: "data", false: "managed"}[isData], kind, name
}

func (i instance) version4() object {
	mode, kind, name := i.parts()
	var paths [][]object
	for _, path := range i.sensitive {
		steps := []object{{"type": "get_attr", "value": path[0]}}
		for _, key := range path[1:] {
			steps = append(steps, object{"type": "index", "value": object{"value": key, "type": "string"}})
		}
		paths = append(paths, steps)
	}
	return object{
		"module": i.module, "mode": mode, "type": kind, "name": name, "provider": `provider["registry.opentofu.org/any/any"]`,
		"instances": []object{{"index_key": i.index, "attributes": i.attributes, "sensitive_attributes": paths, "deposed": map[bool]string{true: "00000001"}[i.deposed]}},
	}
}

func flatten(prefix string, value any, flat map[string]string) {
	switch value := value.(type) {
	case nil:
	case []any:
		flat[prefix+".#"] = strconv.Itoa(len(value))
		for i, element := range value {
			flatten(prefix+"."+strconv.Itoa(i), element, flat)
		}
	case object:
		if _, err := strconv.Atoi(prefix[strings.LastIndex(prefix, ".")+1:]); err != nil && prefix != "" {
			flat[prefix+".%"] = strconv.Itoa(len(value))
		}
		for key, member := range value {
			flatten(strings.TrimPrefix(prefix+"."+key, "."), member, flat)
		}
	default:
		flat[prefix] = fmt.Sprint(value)
	}
}

func stateIn(format string, instances ...instance) string {
	var resources, modules []object
	for _, i := range instances {
		mode, kind, name := i.parts()
		switch format {
		case "4":
			resources = append(resources, i.version4())
		case "3":
			flat, key := map[string]string{}, i.address
			if flatten("", i.attributes, flat); i.index != nil {
				key += fmt.Sprint(".", i.index)
			}
			stored := object{"primary": object{"attributes": flat}}
			if i.deposed {
				stored = object{"deposed": []any{stored["primary"]}}
			}
			path := slices.DeleteFunc(strings.Split("root."+i.module, "."), func(part string) bool { return part == "module" || part == "" })
			modules = append(modules, object{"path": path, "resources": object{key: stored}})
		default:
			modules = append(modules, object{"address": i.module, "resources": []object{{
				"mode": mode, "type": kind, "name": name, "index": i.index, "values": i.attributes, "deposed_key": map[bool]string{true: "00000001"}[i.deposed],
			}}})
		}
	}
	switch format {
	case "3":
		return encode(object{"version": 3, "modules": modules})
	case "show":
		return encode(object{"format_version": "1.0", "values": object{"root_module": object{"child_modules": modules}}})
	}
	return stateOf(nil, resources...)
}

// fleet has every machine type and every join, with the oddities that real states have.
func fleet() []instance {
	deposed := resource("aws_instance.web", `{"id":"i-old","public_ip":"192.0.2.99","tags":{"Name":"web"}}`).at("", 0)
	deposed.deposed = true
	return []instance{
		resource("aws_instance.web", `{"id":"i-0","public_ip":"192.0.2.1","private_ip":"10.0.0.1","ipv6_addresses":["2001:db8::1"],"availability_zone":"eu-west-1a",
			"tags":{"Name":"web","kubernetes.io/role":"node"},"tags_all":{"Name":"web","Team":"a"},"user_data":"`+canary+`"}`).at("", 0),
		resource("aws_instance.web", `{"id":"i-1","public_ip":"192.0.2.2","tags":{"Name":"web"}}`).at("", 1),
		resource("aws_instance.web", `{"id":"i-2","public_ip":"","private_ip":"10.0.0.3","primary_network_interface_id":"eni-2","tags":{"Name":"web"}}`).at("", 2),
		deposed,
		resource("aws_eip_association.a", `{"instance_id":"i-1","public_ip":"198.51.100.2"}`),
		resource("aws_eip.b", `{"instance":"","network_interface":"eni-2","public_ip":"198.51.100.3"}`),
		resource("aws_eip.unattached", `{"instance":"","network_interface":"","public_ip":"198.51.100.99"}`),
		resource("aws_instance.this", `{"id":"i-3","public_ip":null,"private_ip":"10.0.0.4","tags":null,"ipv6_addresses":[]}`).at("module.app.module.db", nil),
		resource("aws_instance.spaced", `{"id":"i-4","private_ip":"10.0.0.5","tags":{"Name":"My Server: [1]"}}`),
		resource("aws_instance.like_a_group", `{"id":"i-5","private_ip":"10.0.0.6","tags":{"Name":"tfout"}}`),
		resource("data.aws_instance.found", `{"id":"i-data","public_ip":"192.0.2.98"}`),
		resource("azurerm_linux_virtual_machine.a", `{"id":"vm-a","name":"az-linux","public_ip_address":"192.0.2.10","private_ip_addresses":["fd00::1","10.1.0.1"],
			"network_interface_ids":["/NIC/a"],"admin_username":"azureuser","location":"westeurope","tags":null}`),
		resource("azurerm_windows_virtual_machine.b", `{"id":"vm-b","name":"az-windows","public_ip_address":"","private_ip_address":"10.1.0.2"}`),
		resource("azurerm_virtual_machine.c", `{"id":"vm-c","name":"az-classic","network_interface_ids":["/NIC/c"],"os_profile":[{"admin_username":"admin"}]}`),
		resource("azurerm_network_interface.c", `{"id":"/nic/c","private_ip_address":"","ip_configuration":[
			{"primary":false,"private_ip_address":"10.1.0.9","public_ip_address_id":"/ip/other"},{"primary":true,"private_ip_address":"10.1.0.3","public_ip_address_id":"/ip/c"}]}`),
		resource("azurerm_public_ip.other", `{"id":"/ip/other","ip_address":"192.0.2.97"}`),
		resource("azurerm_public_ip.c", `{"id":"/ip/c","ip_address":""}`),
		resource("data.azurerm_public_ip.c", `{"id":"/ip/c","ip_address":"192.0.2.12"}`),
		resource("google_compute_instance.a", `{"id":"g","name":"gcp","zone":"europe-west1-b","labels":{"Team":"b"},"tags":["http-server"],
			"network_interface":[{"network_ip":"10.2.0.1","access_config":[{"nat_ip":"192.0.2.20"}],"ipv6_access_config":[]}]}`),
		resource("hcloud_server.a", `{"id":"41","name":"hetzner","ipv4_address":"","ipv6_address":"2001:db8::41","labels":null,"network":[]}`),
		resource("hcloud_server_network.a", `{"server_id":41,"ip":"10.3.0.1"}`),
		resource("hcloud_floating_ip.a", `{"id":"7","server_id":0,"ip_address":"192.0.2.30"}`),
		resource("hcloud_floating_ip_assignment.a", `{"floating_ip_id":7,"server_id":41}`),
		resource("digitalocean_droplet.a", `{"id":"51","name":"droplet","ipv4_address":"192.0.2.40","ipv4_address_private":"10.4.0.1","ipv6":false,"tags":["web","eu-1"],"region":"ams3"}`),
		resource("digitalocean_reserved_ip.a", `{"droplet_id":51,"ip_address":"198.51.100.40"}`),
		resource("openstack_compute_instance_v2.a", `{"id":"os-a","name":"os-compute","access_ip_v4":"10.5.0.1","access_ip_v6":"[2001:db8::5]"}`),
		resource("openstack_compute_floatingip_associate_v2.a", `{"instance_id":"os-a","floating_ip":"172.24.0.1"}`),
		resource("openstack_compute_instance_v2.b", `{"id":"os-b","name":"os-port","network":[{"port":"p-b","fixed_ip_v4":"10.5.0.2"}]}`),
		resource("openstack_networking_floatingip_associate_v2.b", `{"port_id":"p-b","floating_ip":"172.24.0.2"}`),
		resource("openstack_compute_instance_v2.c", `{"id":"os-c","name":"os-fixed","network":[{"port":"","fixed_ip_v4":"10.5.0.3"}]}`),
		resource("openstack_networking_floatingip_v2.c", `{"port_id":"p-c","fixed_ip":"10.5.0.3","address":"172.24.0.3"}`),
		resource("openstack_compute_instance_v2.twin", `{"id":"os-d","name":"os-twin0","network":[{"fixed_ip_v4":"10.5.0.4"}]}`).at("", 0),
		resource("openstack_compute_instance_v2.twin", `{"id":"os-e","name":"os-twin1","network":[{"fixed_ip_v4":"10.5.0.4"}]}`).at("", 1),
		resource("openstack_networking_floatingip_v2.ambiguous", `{"fixed_ip":"10.5.0.4","address":"172.24.0.4"}`),
		resource("vsphere_virtual_machine.a", `{"id":"v-a","name":"vsphere","default_ip_address":"169.254.1.1","guest_ip_addresses":["fe80::1"],"tags":["urn:1"],
			"clone":[{"customize":[{"network_interface":[{"ipv4_address":"10.6.0.1"}]}]}]}`),
		resource("data.vsphere_tag.a", `{"id":"urn:1","name":"gold tier"}`),
		resource("vsphere_virtual_machine.no_tools", `{"id":"v-b","name":"silent","default_ip_address":null,"guest_ip_addresses":[]}`),
		resource("proxmox_vm_qemu.a", `{"id":"q","name":"telmate","default_ipv4_address":"","default_ipv6_address":"10.9.9.9","ipconfig0":"gw=10.7.0.254,ip=10.7.0.1/24",
			"tags":"a;b","target_node":"pve","ciuser":"debian"}`),
		resource("proxmox_lxc.a", `{"id":"l","hostname":"lxc","network":[{"ip":"dhcp"},{"ip":"10.7.0.2/24"}]}`),
		resource("proxmox_virtual_environment_vm.a", `{"id":"100","name":"bpg","ipv4_addresses":[["127.0.0.1"],["10.7.0.3"]],"ipv6_addresses":[["::1"],["fe80::2"]]}`),
		resource("proxmox_virtual_environment_container.a", `{"id":"101","initialization":[{"hostname":"bpg-ct"}],"ipv4":{"docker0":"172.17.0.1","eth0":"10.7.0.4"},"tags":null}`),
		resource("libvirt_domain.old", `{"id":"u-1","name":"libvirt8","network_interface":[{"addresses":["fe80::3","10.8.0.1"]}]}`),
		resource("libvirt_domain.new", `{"id":2,"uuid":"u-2","name":"libvirt9"}`),
		resource("data.libvirt_domain_interface_addresses.new", `{"domain":"u-2","interfaces":[{"addrs":[{"addr":"127.0.0.1"}]},{"addrs":[{"addr":"10.8.0.2"}]}]}`),
	}
}

var fleetAddresses = object{
	"web_aws_instance_web_0": "192.0.2.1", "web_aws_instance_web_1": "198.51.100.2", "web_aws_instance_web_2": "198.51.100.3",
	"module_app_module_db_aws_instance_this": "10.0.0.4", "My_Server_1": "10.0.0.5", "tfout_aws_instance_like_a_group": "10.0.0.6",
	"az-linux": "192.0.2.10", "az-windows": "10.1.0.2", "az-classic": "192.0.2.12", "gcp": "192.0.2.20", "hetzner": "192.0.2.30", "droplet": "198.51.100.40",
	"os-compute": "172.24.0.1", "os-port": "172.24.0.2", "os-fixed": "172.24.0.3", "os-twin0": "10.5.0.4", "os-twin1": "10.5.0.4", "vsphere": "10.6.0.1",
	"telmate": "10.7.0.1", "lxc": "10.7.0.2", "bpg": "10.7.0.3", "bpg-ct": "10.7.0.4", "libvirt8": "10.8.0.1", "libvirt9": "10.8.0.2",
}

func TestEveryMachineType(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"4", "3", "show"} {
		t.Run(format, func(t *testing.T) {
			b := newBox(t)
			b.write("s", stateIn(format, fleet()...))
			found := b.inventory("lab=s", "--group-by", "tags.Team,zone,attributes.tags[]")
			equal(t, found.addresses(), fleetAddresses)
			equal(t, found.host("web_aws_instance_web_0"), decodeObject(`{"ansible_host":"192.0.2.1","tfout_public_ip":"192.0.2.1","tfout_private_ip":"10.0.0.1",
				"tfout_ipv6":"2001:db8::1","tfout_id":"i-0","tfout_zone":"eu-west-1a","tfout_resource":"aws_instance.web[0]","tfout_state":"lab",
				"tfout_tags":{"Name":"web","Team":"a","kubernetes.io/role":"node"}}`))
			for host, want := range map[string]object{
				"az-linux": {"tfout_private_ip": "10.1.0.1", "tfout_ipv6": "fd00::1", "ansible_user": "azureuser"}, "az-classic": {"tfout_private_ip": "10.1.0.3", "ansible_user": "admin"},
				"hetzner": {"tfout_private_ip": "10.3.0.1"}, "os-compute": {"tfout_ipv6": "2001:db8::5"}, "vsphere": {"tfout_tags": []any{"gold tier"}, "tfout_ipv6": nil},
				"telmate": {"tfout_tags": []any{"a", "b"}, "tfout_ipv6": nil, "ansible_user": "debian"}, "bpg": {"tfout_ipv6": nil},
			} {
				for name, value := range want {
					equal(t, found.host(host)[name], value)
				}
			}
			for group, want := range map[string]string{
				"tags_Team_a": "web_aws_instance_web_0", "tags_Team_b": "gcp", "zone_eu_west_1a": "web_aws_instance_web_0", "attributes_tags_http_server": "gcp",
				"type_libvirt_domain": "libvirt8 libvirt9", "tfout": strings.Join(keysOf(fleetAddresses), " "), "state_lab": strings.Join(keysOf(fleetAddresses), " "),
			} {
				equal(t, found.group(group), want)
			}
			equal(t, found.allVars(), object{"tfout_passed_over": []any{"vsphere_virtual_machine.no_tools"}})
			b.tfout("inventory", "s", "--explain").ok().has("a data source", "a deposed object", "vsphere_virtual_machine.no_tools  it has no address")

			private := b.inventory("s", "--address", "private").addresses()
			equal(t, []any{private["az-classic"], private["web_aws_instance_web_1"]}, []any{"10.1.0.3", "198.51.100.2"})
			reversed := fleet()
			slices.Reverse(reversed)
			b.write("s", stateIn(format, reversed...))
			equal(t, b.inventory("s").addresses(), fleetAddresses)
		})
	}
}

func TestAMarkedValueIsNotShownThroughItsTwin(t *testing.T) {
	t.Parallel()
	const quoted = `"` + canary + `"`
	for name, c := range map[string]struct {
		machine  instance
		withheld []any
	}{
		"OpenStack tags": {
			resource("openstack_compute_instance_v2.a", `{"name":"a","access_ip_v4":"10.0.0.1","tags":[`+quoted+`],"all_tags":["x",`+quoted+`]}`).marking("tags"),
			[]any{"a.tfout_tags"},
		},
		"Proxmox user": {
			resource("proxmox_vm_qemu.a", `{"name":"a","ssh_host":"10.0.0.1","ciuser":`+quoted+`,"ssh_user":`+quoted+`}`).marking("ciuser"),
			[]any{"a.ansible_user"},
		},
		"Azure name and ID": {
			resource("azurerm_linux_virtual_machine.a", `{"name":`+quoted+`,"computer_name":`+quoted+`,"id":"/virtualMachines/`+canary+`",
				"network_interface_ids":["/nic/`+canary+`-nic"]}`).marking("name"),
			[]any{"azurerm_linux_virtual_machine_a.tfout_id"},
		},
		"terraform_data": {
			resource("terraform_data.a", `{"input":`+quoted+`,"output":`+quoted+`,"triggers_replace":"10.0.0.1"}`).marking("input"),
			[]any{"terraform_data_a.copy"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t)
			nic := resource("azurerm_network_interface.a", `{"id":"/nic/`+canary+`-nic","private_ip_address":"10.0.0.1"}`)
			b.write("s", stateIn("4", c.machine, nic))
			b.write("tfout.yml", "source: s\nhosts: [resources: '*', {resources: terraform_data, address: triggers_replace, vars: {copy: output}, optional: true}]")
			if name == "terraform_data" {
				b.write("tfout.yml", strings.Replace(b.read("tfout.yml"), "resources: '*', ", "", 1))
			}

			found := b.inventory()
			equal(t, found.allVars()["tfout_withheld"], c.withheld)
			equal(t, found.host(found.group("tfout"))["ansible_host"], "10.0.0.1")
			b.tfout("inventory", "--sensitive").ok().has(canary)
		})
	}

	t.Run("an address that another resource marks", func(t *testing.T) {
		b := newBox(t)
		b.write("s", stateIn("4", resource("aws_instance.a", `{"id":"i","public_ip":"192.0.2.1","private_ip":"10.0.0.1"}`),
			resource("aws_eip.a", `{"instance":"i","public_ip":"192.0.2.1"}`).marking("public_ip")))
		b.tfout("inventory", "s").fails(1, "marked sensitive")
		b.tfout("inventory", "s", "--address", "private").ok().has("aws_instance_a.tfout_public_ip").lacks("192.0.2.1")
	})
}
