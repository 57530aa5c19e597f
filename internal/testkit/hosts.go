package testkit

// Fleet has every machine type and every join, with the oddities that real states have.
func Fleet() []Instance {
	return []Instance{
		Resource("aws_instance.web", `{"id":"i-0","public_ip":"192.0.2.1","private_ip":"10.0.0.1",
			"ipv6_addresses":["2001:db8::1"],"availability_zone":"eu-west-1a",
			"tags":{"Name":"web","kubernetes.io/role":"node"},"tags_all":{"Name":"web","Team":"a"},"user_data":"`+Canary+`"}`).
			At("", 0),
		Resource("aws_instance.web", `{"id":"i-1","public_ip":"192.0.2.2","tags":{"Name":"web"}}`).At("", 1),
		Resource("aws_instance.web", `{"id":"i-2","public_ip":"","private_ip":"10.0.0.3",
			"primary_network_interface_id":"eni-2","tags":{"Name":"web"}}`).At("", 2),
		Resource("aws_instance.web", `{"id":"i-old","public_ip":"192.0.2.99","tags":{"Name":"web"}}`).At("", 0).Deposed(),
		Resource("aws_eip_association.a", `{"instance_id":"i-1","public_ip":"198.51.100.2"}`),
		Resource("aws_eip.b", `{"instance":"","network_interface":"eni-2","public_ip":"198.51.100.3"}`),
		Resource("aws_eip.unattached", `{"instance":"","network_interface":"","public_ip":"198.51.100.99"}`),
		Resource("aws_instance.this", `{"id":"i-3","public_ip":null,"private_ip":"10.0.0.4","tags":null,
			"ipv6_addresses":[]}`).At("module.app.module.db", nil),
		Resource("aws_instance.spaced", `{"id":"i-4","private_ip":"10.0.0.5","tags":{"Name":"My Server: [1]"}}`),
		Resource("aws_instance.like_a_group", `{"id":"i-5","private_ip":"10.0.0.6","tags":{"Name":"tfout"}}`),
		Resource("data.aws_instance.found", `{"id":"i-data","public_ip":"192.0.2.98"}`),
		Resource("azurerm_linux_virtual_machine.a",
			`{"id":"vm-a","name":"az-linux","public_ip_address":"192.0.2.10","private_ip_addresses":["fd00::1","10.1.0.1"],
			"network_interface_ids":["/NIC/a"],"admin_username":"azureuser","location":"westeurope","tags":null}`),
		Resource("azurerm_windows_virtual_machine.b",
			`{"id":"vm-b","name":"az-windows","public_ip_address":"","private_ip_address":"10.1.0.2"}`),
		Resource("azurerm_virtual_machine.c",
			`{"id":"vm-c","name":"az-classic","network_interface_ids":["/NIC/c"],"os_profile":[{"admin_username":"admin"}]}`),
		Resource("azurerm_network_interface.c", `{"id":"/nic/c","private_ip_address":"","ip_configuration":[
			{"primary":false,"private_ip_address":"10.1.0.9","public_ip_address_id":"/ip/other"},
				{"primary":true,"private_ip_address":"10.1.0.3","public_ip_address_id":"/ip/c"}]}`),
		Resource("azurerm_public_ip.other", `{"id":"/ip/other","ip_address":"192.0.2.97"}`),
		Resource("azurerm_public_ip.c", `{"id":"/ip/c","ip_address":""}`),
		Resource("data.azurerm_public_ip.c", `{"id":"/ip/c","ip_address":"192.0.2.12"}`),
		Resource("google_compute_instance.a",
			`{"id":"g","name":"gcp","zone":"europe-west1-b","labels":{"Team":"b"},"tags":["http-server"],
			"network_interface":[{"network_ip":"10.2.0.1","access_config":[{"nat_ip":"192.0.2.20"}],"ipv6_access_config":[]}]}`),
		Resource("hcloud_server.a",
			`{"id":"41","name":"hetzner","ipv4_address":"","ipv6_address":"2001:db8::41","labels":null,"network":[]}`),
		Resource("hcloud_server_network.a", `{"server_id":41,"ip":"10.3.0.1"}`),
		Resource("hcloud_floating_ip.a", `{"id":"7","server_id":0,"ip_address":"192.0.2.30"}`),
		Resource("hcloud_floating_ip_assignment.a", `{"floating_ip_id":7,"server_id":41}`),
		Resource("digitalocean_droplet.a", `{"id":"51","name":"droplet","ipv4_address":"192.0.2.40",
			"ipv4_address_private":"10.4.0.1","ipv6":false,"tags":["web","eu-1"],"region":"ams3"}`),
		Resource("digitalocean_reserved_ip.a", `{"droplet_id":51,"ip_address":"198.51.100.40"}`),
		Resource("openstack_compute_instance_v2.a",
			`{"id":"os-a","name":"os-compute","access_ip_v4":"10.5.0.1","access_ip_v6":"[2001:db8::5]"}`),
		Resource("openstack_compute_floatingip_associate_v2.a", `{"instance_id":"os-a","floating_ip":"172.24.0.1"}`),
		Resource("openstack_compute_instance_v2.b",
			`{"id":"os-b","name":"os-port","network":[{"port":"p-b","fixed_ip_v4":"10.5.0.2"}]}`),
		Resource("openstack_networking_floatingip_associate_v2.b", `{"port_id":"p-b","floating_ip":"172.24.0.2"}`),
		Resource("openstack_compute_instance_v2.c",
			`{"id":"os-c","name":"os-fixed","network":[{"port":"","fixed_ip_v4":"10.5.0.3"}]}`),
		Resource("openstack_networking_floatingip_v2.c", `{"port_id":"p-c","fixed_ip":"10.5.0.3","address":"172.24.0.3"}`),
		Resource("openstack_compute_instance_v2.twin",
			`{"id":"os-d","name":"os-twin0","network":[{"fixed_ip_v4":"10.5.0.4"}]}`).At("", 0),
		Resource("openstack_compute_instance_v2.twin",
			`{"id":"os-e","name":"os-twin1","network":[{"fixed_ip_v4":"10.5.0.4"}]}`).At("", 1),
		Resource("openstack_networking_floatingip_v2.ambiguous", `{"fixed_ip":"10.5.0.4","address":"172.24.0.4"}`),
		Resource("vsphere_virtual_machine.a",
			`{"id":"v-a","name":"vsphere","default_ip_address":"169.254.1.1","guest_ip_addresses":["fe80::1"],"tags":["urn:1"],
			"clone":[{"customize":[{"network_interface":[{"ipv4_address":"10.6.0.1"}]}]}]}`),
		Resource("data.vsphere_tag.a", `{"id":"urn:1","name":"gold tier"}`),
		Resource("vsphere_virtual_machine.no_tools",
			`{"id":"v-b","name":"silent","default_ip_address":null,"guest_ip_addresses":[]}`),
		Resource("proxmox_vm_qemu.a", `{"id":"q","name":"telmate","default_ipv4_address":"","default_ipv6_address":"10.9.9.9",
			"ipconfig0":"gw=10.7.0.254,ip=10.7.0.1/24",
			"tags":"a;b","target_node":"pve","ciuser":"debian"}`),
		Resource("proxmox_lxc.a", `{"id":"l","hostname":"lxc","network":[{"ip":"dhcp"},{"ip":"10.7.0.2/24"}]}`),
		Resource("proxmox_virtual_environment_vm.a",
			`{"id":"100","name":"bpg","ipv4_addresses":[["127.0.0.1"],["10.7.0.3"]],"ipv6_addresses":[["::1"],["fe80::2"]]}`),
		Resource("proxmox_virtual_environment_container.a", `{"id":"101","initialization":[{"hostname":"bpg-ct"}],
			"ipv4":{"docker0":"172.17.0.1","eth0":"10.7.0.4"},"tags":null}`),
		Resource("libvirt_domain.old",
			`{"id":"u-1","name":"libvirt8","network_interface":[{"addresses":["fe80::3","10.8.0.1"]}]}`),
		Resource("libvirt_domain.new", `{"id":2,"uuid":"u-2","name":"libvirt9"}`),
		Resource("data.libvirt_domain_interface_addresses.new",
			`{"domain":"u-2","interfaces":[{"addrs":[{"addr":"127.0.0.1"}]},{"addrs":[{"addr":"10.8.0.2"}]}]}`),
	}
}

// FleetAddresses is the address of each host in Fleet.
var FleetAddresses = Object{
	"web_aws_instance_web_0": "192.0.2.1", "web_aws_instance_web_1": "198.51.100.2",
	"web_aws_instance_web_2":                 "198.51.100.3",
	"module_app_module_db_aws_instance_this": "10.0.0.4", "My_Server_1": "10.0.0.5",
	"tfout_aws_instance_like_a_group": "10.0.0.6",
	"az-linux":                        "192.0.2.10", "az-windows": "10.1.0.2", "az-classic": "192.0.2.12",
	"gcp":     "192.0.2.20",
	"hetzner": "192.0.2.30", "droplet": "198.51.100.40",
	"os-compute": "172.24.0.1", "os-port": "172.24.0.2", "os-fixed": "172.24.0.3", "os-twin0": "10.5.0.4",
	"os-twin1": "10.5.0.4", "vsphere": "10.6.0.1",
	"telmate": "10.7.0.1", "lxc": "10.7.0.2", "bpg": "10.7.0.3", "bpg-ct": "10.7.0.4", "libvirt8": "10.8.0.1",
	"libvirt9": "10.8.0.2", "silent": "silent.no-address.invalid",
}

// HostOutputs has hosts in every shape, and some outputs that only look like hosts.
func HostOutputs() Object {
	return DecodeObject(`{
		"bastion": "192.0.2.1", "web_ips": ["192.0.2.2", "", null, "192.0.2.3"],
			"dbs": {"db1": "db1.example.com:2222", "db2": "10.0.0.9/24"},
		"nodes": {"n1": {"public_ip": "192.0.2.4", "private_ip": "10.0.0.4", "cpus": 2, "spot": true, "ansible_user": "admin",
			"environment": "e", "ansible_group": "blue"}},
		"app": {"list": [{"name": "l1", "ip": "192.0.2.5", "note": "{{ 6 * 7 }}"}, {"name": "twin", "ip": "192.0.2.6"},
			{"name": "twin", "ip": "192.0.2.7"}]},
		"odd": [{"label": "o1", "net": {"v4": "192.0.2.8"}}], "one": {"ip": "192.0.2.9", "role": "cache"},
		"worker_public": ["192.0.2.10"], "worker_private": ["10.0.0.10"], "worker_names": ["w1"],
		"none": [], "url": "https://example.com/", "ini": "[web]\nhost\n", "secret_hosts": ["192.0.2.11"]}`)
}

// OutputRules is the `hosts:` key for HostOutputs.
const OutputRules = `
hosts:
  - {output: bastion, group: bastion}
  - {output: web_ips, group: [web, frontend]}
  - output: dbs
  - output: nodes
  - output: app.list
  - {output: odd, name: label, address: net.v4}
  - {output: one, shape: host}
  - {output: worker_public, zip: {private_ip: worker_private, name: worker_names}}
  - {output: none, optional: true, group: empty}
`

// DeclaredHosts has each resource of the Ansible providers.
func DeclaredHosts() []Instance {
	return []Instance{
		Resource("ansible_host.a", `{"name":"a","groups":["web","undeclared"],"variables":{"ansible_host":"192.0.2.1","pw":"`+
			Canary+`","port_text":"8080"}}`).Marking("variables", "pw"),
		Resource("ansible_host.bare", `{"name":"bare","groups":null,"variables":null}`),
		Resource("ansible_group.web", `{"name":"web","children":["edge"],"variables":{"tier":"{{ 1 }}"}}`),
		Resource("ansible_group.all", `{"name":"all","children":null,"variables":{"everywhere":"yes"}}`),
		Resource("ansible_host_var.strong", `{"inventory_hostname":"b","key":"x","value":"strong"}`),
		Resource("ansible_host_var.weak", `{"inventory_hostname":"b","key":"y","value":"weak","variable_priority":10}`),
		Resource("ansible_host.b",
			`{"inventory_hostname":"b","groups":["edge"],"vars":{"x":"own","y":"own"},"variable_priority":50}`),
		Resource("ansible_group_var.edge", `{"inventory_group_name":"edge","key":"z","value":"1"}`),
		Resource("aws_instance.a", `{"id":"i","public_ip":"192.0.2.1"}`),
	}
}
