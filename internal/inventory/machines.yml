# The machine types that tfout knows, each written as a user's `resources:` rule. `id` defaults to the attribute id.
# Where a provider does not tell public from private, its addresses count as private. Among joins, an association comes
# before the address's own resource, since the first type that speaks of an address decides whose it is.
#
# A machine's identity is its `id`, unless the row has one of these keys, which a user's rule cannot:
#   identity    the attribute to use instead, where a replacement keeps the ID
#   disk        what changes when the machine is wiped in place
#   reuses_id   true where nothing in the state is sure to show a replacement
#
# These too are only for this table:
#   mixed       addresses that only their range shows to be public or private
#   reported    those of its paths whose addresses the guest reports, which may be a bridge's
#   cards       how the state shows which of those are on its own network cards, as guest.go lists
#   stopped     conditions, of which any one shows that it is off. If it then has no address, it is passed over
#   no_address  why a running one may have no address

- &aws
  resources: aws_instance
  stopped: {instance_state: [stopped, stopping, shutting-down, terminated]}
  name: [tags.Name, tags_all.Name]
  public_ip: public_ip
  private_ip: [private_ip, secondary_private_ips]
  ipv6: ipv6_addresses
  tags: [tags, tags_all]
  zone: availability_zone
  # An instance's own public_ip is out of date until the refresh after an Elastic IP is attached.
  joins:
    - {resources: aws_eip_association, key: instance_id, equals: id, public_ip: public_ip, prefer: true, any_state: true}
    - {resources: aws_eip, key: instance, equals: id, public_ip: public_ip, prefer: true, any_state: true}
    - resources: aws_eip_association
      key: network_interface_id
      equals: &aws_interfaces
        - primary_network_interface_id
        - primary_network_interface[].network_interface_id
        - network_interface[].network_interface_id
      public_ip: public_ip
      prefer: true
      any_state: true
    - {resources: aws_eip, key: network_interface, equals: *aws_interfaces, public_ip: public_ip, prefer: true, any_state: true}

- <<: *aws
  resources: aws_spot_instance_request
  # The resource's own id is that of the request.
  id: spot_instance_id
  joins:
    - {resources: aws_eip_association, key: instance_id, equals: spot_instance_id, public_ip: public_ip, prefer: true, any_state: true}
    - {resources: aws_eip, key: instance, equals: spot_instance_id, public_ip: public_ip, prefer: true, any_state: true}
    - {resources: aws_eip_association, key: network_interface_id, equals: *aws_interfaces, public_ip: public_ip, prefer: true, any_state: true}
    - {resources: aws_eip, key: network_interface, equals: *aws_interfaces, public_ip: public_ip, prefer: true, any_state: true}

- resources: aws_lightsail_instance
  # The ID is the name.
  identity: arn
  name: name
  public_ip: public_ip_address
  private_ip: private_ip_address
  ipv6: ipv6_addresses
  tags: [tags, tags_all]
  zone: availability_zone
  user: username
  # A name is unique only within one account and region, so this stays in one state.
  joins:
    - {resources: aws_lightsail_static_ip_attachment, key: instance_name, equals: name, public_ip: ip_address, prefer: true}

- &azure
  resources: azurerm_linux_virtual_machine
  # The ID is a path made of names.
  identity: virtual_machine_id
  name: [name, computer_name]
  public_ip: [public_ip_address, public_ip_addresses]
  private_ip: [private_ip_address, private_ip_addresses]
  tags: tags
  zone: location
  user: admin_username
  # The machine's own copies lag behind its interface. Only a dynamic public IP is the other way round.
  joins: &azure_joins
    - &azure_interface
      resources: azurerm_network_interface
      key: id
      equals: [primary_network_interface_id, network_interface_ids]
      any_state: true
      prefer: true
      private_ip: [private_ip_address, "ip_configuration[?primary].private_ip_address", "ip_configuration[].private_ip_address"]
      joins:
        - &azure_public_ip
          resources: azurerm_public_ip
          where: {allocation_method: Static}
          key: id
          equals: ["ip_configuration[?primary].public_ip_address_id", "ip_configuration[].public_ip_address_id"]
          any_state: true
          public_ip: ip_address
    - {<<: *azure_interface, prefer: false, joins: [{<<: *azure_public_ip, where: {}}]}

- <<: *azure
  resources: azurerm_windows_virtual_machine

- resources: azurerm_virtual_machine
  reuses_id: true
  name: [name, "os_profile[].computer_name"]
  tags: tags
  zone: location
  user: os_profile[].admin_username
  joins: *azure_joins

- &google
  resources: google_compute_instance
  stopped: {current_status: [TERMINATED, STOPPED, STOPPING, SUSPENDED, SUSPENDING], desired_status: [TERMINATED, SUSPENDED]}
  # The ID is a path made of names.
  identity: instance_id
  name: name
  public_ip: network_interface[].access_config[].nat_ip
  private_ip: network_interface[].network_ip
  ipv6: ["network_interface[].ipv6_access_config[].external_ipv6", "network_interface[].ipv6_address"]
  tags: [labels, terraform_labels]
  zone: zone

- {<<: *google, resources: google_compute_instance_from_template}
- {<<: *google, resources: google_compute_instance_from_machine_image}

- resources: hcloud_server
  name: name
  public_ip: ipv4_address
  private_ip: network[].ip
  ipv6: ipv6_address
  tags: labels
  zone: [location, datacenter]
  # A floating IP answers only once the guest is configured for it, so the server's own address comes first.
  joins:
    - {resources: hcloud_server_network, key: server_id, equals: id, private_ip: ip, any_state: true}
    - resources: hcloud_floating_ip_assignment
      key: server_id
      equals: id
      any_state: true
      joins: [{resources: hcloud_floating_ip, key: id, equals: floating_ip_id, public_ip: ip_address, any_state: true}]
    - {resources: hcloud_floating_ip, key: server_id, equals: id, public_ip: ip_address, any_state: true}

- resources: digitalocean_droplet
  name: name
  public_ip: ipv4_address
  private_ip: ipv4_address_private
  ipv6: ipv6_address
  tags: tags
  zone: region
  joins:
    - &droplet {resources: digitalocean_reserved_ip_assignment, key: droplet_id, equals: id, public_ip: ip_address, prefer: true, any_state: true}
    - {<<: *droplet, resources: digitalocean_floating_ip_assignment}
    - {<<: *droplet, resources: digitalocean_reserved_ip}
    - {<<: *droplet, resources: digitalocean_floating_ip}

- resources: openstack_compute_instance_v2
  stopped: {power_state: [shutoff, paused, shelved, shelved_offloaded]}
  disk: image_id
  name: name
  public_ip: network[].floating_ip
  private_ip: [access_ip_v4, "network[].fixed_ip_v4"]
  ipv6: [access_ip_v6, "network[].fixed_ip_v6"]
  tags: [tags, all_tags, metadata]
  zone: [availability_zone, region]
  joins:
    - {resources: openstack_compute_floatingip_associate_v2, key: instance_id, equals: id, public_ip: floating_ip, prefer: true, any_state: true}
    - {resources: openstack_networking_floatingip_associate_v2, key: port_id, equals: "network[].port", public_ip: floating_ip, prefer: true, any_state: true}
    - {resources: openstack_networking_floatingip_v2, key: port_id, equals: "network[].port", public_ip: address, prefer: true, any_state: true}
    # The port is often blank. A fixed address is unique only within one network, so these stay in one state.
    - {resources: openstack_networking_floatingip_associate_v2, key: fixed_ip, equals: "network[].fixed_ip_v4", public_ip: floating_ip}
    - {resources: openstack_networking_floatingip_v2, key: fixed_ip, equals: "network[].fixed_ip_v4", public_ip: address}

- resources: vsphere_virtual_machine
  stopped: {power_state: ["off", suspended]}
  no_address: vSphere learns it from the guest's VMware Tools, and then at the next refresh
  name: [name, "clone[].customize[].linux_options[].host_name"]
  reported: [default_ip_address, guest_ip_addresses]
  private_ip:
    - clone[].customize[].network_interface[0].ipv4_address
    - default_ip_address
    - guest_ip_addresses
    - clone[].customize[].network_interface[].ipv4_address
    # Before version 1.0 of the provider.
    - network_interface[].ipv4_address
    - network_interface[].ip_address
  ipv6: ["clone[].customize[].network_interface[].ipv6_address", "network_interface[].ipv6_address"]
  joins:
    - {resources: vsphere_tag, key: id, equals: tags, tags: name, any_state: true}

- resources: proxmox_vm_qemu
  stopped: {vm_state: stopped, power_state: stopped}
  no_address: &agent Proxmox learns a DHCP address from the QEMU guest agent, and then at the next refresh
  # The ID has the node in it, which a migration changes.
  identity: vmid
  reuses_id: true
  name: name
  # What the guest reported may be the DHCP lease of its first seconds, so a static address comes first.
  reported: [default_ipv4_address, ssh_host, default_ipv6_address]
  private_ip: [ipconfig0, default_ipv4_address, ssh_host, ipconfig1, ipconfig2, ipconfig3, ipconfig4, ipconfig5,
    ipconfig6, ipconfig7, ipconfig8, ipconfig9, ipconfig10, ipconfig11, ipconfig12, ipconfig13, ipconfig14, ipconfig15]
  ipv6: default_ipv6_address
  tags: tags
  zone: [current_node, target_node]
  user: [ciuser, ssh_user]

- resources: proxmox_lxc
  identity: vmid
  reuses_id: true
  name: hostname
  private_ip: network[].ip
  ipv6: network[].ip6
  tags: tags
  zone: [current_node, target_node]

- resources: proxmox_virtual_environment_vm
  stopped: {started: false}
  no_address: *agent
  reuses_id: true
  name: name
  reported: [ipv4_addresses, ipv6_addresses]
  cards: by_mac
  private_ip: ["initialization[].ip_config[0].ipv4[].address", ipv4_addresses, "initialization[].ip_config[].ipv4[].address"]
  ipv6: ["initialization[].ip_config[0].ipv6[].address", ipv6_addresses, "initialization[].ip_config[].ipv6[].address"]
  tags: tags
  zone: node_name
  user: initialization[].user_account[].username

- resources: proxmox_virtual_environment_container
  stopped: {started: false}
  reuses_id: true
  name: initialization[].hostname
  reported: [ipv4, ipv6, ipv4.eth0, ipv6.eth0]
  cards: by_name
  private_ip: ["initialization[].ip_config[0].ipv4[].address", ipv4.eth0, ipv4, "initialization[].ip_config[].ipv4[].address"]
  ipv6: ["initialization[].ip_config[0].ipv6[].address", ipv6.eth0, ipv6, "initialization[].ip_config[].ipv6[].address"]
  tags: tags
  zone: node_name

- resources: libvirt_domain
  stopped: {running: false}
  no_address: add data "libvirt_domain_interface_addresses" for it, or before version 0.9 of the provider, wait_for_lease
  # From version 0.9 of the provider, id need not be the UUID.
  id: [uuid, id]
  name: name
  # Before version 0.9 these are each card's own. The data source may have all that the guest reports.
  private_ip: network_interface[].addresses
  reported: interfaces
  cards: by_libvirt
  joins:
    - {resources: libvirt_domain_interface_addresses, key: domain, equals: [uuid, id, name], private_ip: "interfaces[].addrs[].addr"}

- resources: linode_instance
  name: label
  public_ip: ip_address
  mixed: ipv4
  private_ip:
    - private_ip_address
    - interface[].ipv4[].vpc
    - config[].interface[].ipv4[].vpc
    - interface[].ipam_address
    - config[].interface[].ipam_address
    - linode_interfaces[].vpc[].ipv4[].addresses[].address
    - linode_interfaces[].vlan[].ipam_address
  joins:
    - resources: linode_interface
      key: linode_id
      equals: id
      any_state: true
      public_ip:
        - public.ipv4.assigned_addresses[?primary].address
        - public.ipv4.assigned_addresses[].address
        - vpc.ipv4.assigned_addresses[].nat_1_1_address
      private_ip: ["vpc.ipv4.assigned_addresses[?primary].address", "vpc.ipv4.assigned_addresses[].address", vlan.ipam_address]
    - resources: linode_instance_config
      key: linode_id
      equals: id
      any_state: true
      private_ip: ["interface[].ipv4[].vpc", "interface[].ipam_address"]
  ipv6: ipv6
  tags: tags
  zone: region

- &vultr
  resources: vultr_instance
  name: [label, hostname]
  # Without public IPv4, this is an address behind Vultr's NAT.
  mixed: main_ip
  private_ip: internal_ip
  ipv6: v6_main_ip
  tags: [tags, tag]
  zone: region
  # As at Hetzner, a reserved IP answers only once the guest is configured for it.
  joins:
    - {resources: vultr_reserved_ip, key: instance_id, equals: id, public_ip: subnet, any_state: true}

- {<<: *vultr, resources: vultr_bare_metal_server}

- resources: oci_core_instance
  stopped: {state: [STOPPED, STOPPING]}
  disk: boot_volume_id
  name: display_name
  public_ip: public_ip
  private_ip: private_ip
  tags: freeform_tags
  zone: availability_domain
  # A reserved IP points at a private IP's ID, which only a further resource ties to the address.
  joins:
    - &oci
      resources: oci_core_private_ip
      key: ip_address
      equals: private_ip
      prefer: true
      joins: [{resources: oci_core_public_ip, key: private_ip_id, equals: id, public_ip: ip_address, any_state: true}]
    - {<<: *oci, resources: oci_core_private_ips, each: private_ips}

- resources: scaleway_instance_server
  stopped: {state: [stopped, standby]}
  name: name
  public_ip: ["public_ips[].address", public_ip]
  private_ip: ["private_ips[].address", private_ip]
  ipv6: ipv6_address
  tags: tags
  zone: zone
  joins:
    - {resources: scaleway_instance_private_nic, key: server_id, equals: id, private_ip: "private_ips[].address", any_state: true}

- resources: scaleway_server
  name: name
  public_ip: public_ip
  private_ip: private_ip
  ipv6: public_ipv6
  tags: tags
  joins:
    - {resources: scaleway_ip, key: server, equals: id, public_ip: ip, prefer: true, any_state: true}

- resources: yandex_compute_instance
  name: [name, hostname]
  public_ip: network_interface[].nat_ip_address
  private_ip: network_interface[].ip_address
  ipv6: network_interface[].ipv6_address
  tags: labels
  zone: zone

- resources: exoscale_compute_instance
  name: name
  public_ip: public_ip_address
  private_ip: network_interface[].ip_address
  ipv6: ipv6_address
  tags: labels
  zone: zone

- resources: upcloud_server
  name: [hostname, title]
  public_ip: network_interface[?type=public].ip_address
  private_ip: ["network_interface[?type=private].ip_address", "network_interface[?type=utility].ip_address"]
  tags: [labels, tags]
  zone: zone
  user: login[].user

- &incus
  resources: incus_instance
  stopped: {running: false, status: Stopped}
  identity: name
  reuses_id: true
  name: name
  private_ip: &incus_addresses
    - ipv4_address
    - ip_address
    - interfaces[].ips[].address
    - interfaces[].ip_addresses[].address
    - ipv6_address
  reported: *incus_addresses
  cards: by_device
  zone: target

- {<<: *incus, resources: lxd_instance, zone: [location, target]}
- {<<: *incus, resources: lxd_container}

- resources: proxmox_lxc_guest
  identity: guest_id
  reuses_id: true
  stopped: {power_state: stopped}
  no_address: the state has only a static address, and not one from DHCP
  name: name
  private_ip: ["network[].ipv4_address", "networks[][][].ipv4[].address"]
  ipv6: ["network[].ipv6_address", "networks[][][].ipv6[].address"]
  tags: tags
  zone: target_node

- resources: alicloud_instance
  stopped: {status: Stopped}
  disk: image_id
  name: [instance_name, host_name]
  public_ip: public_ip
  private_ip: private_ip
  ipv6: ipv6_addresses
  tags: tags
  zone: availability_zone
  joins:
    - resources: alicloud_eip_association
      key: instance_id
      equals: id
      prefer: true
      any_state: true
      joins:
        - &alicloud {resources: alicloud_eip_address, key: id, equals: allocation_id, public_ip: ip_address, any_state: true}
        - {<<: *alicloud, resources: alicloud_eip}

- resources: tencentcloud_instance
  disk: image_id
  stopped: {running_flag: false}
  name: [instance_name, hostname]
  public_ip: public_ip
  private_ip: private_ip
  ipv6: [public_ipv6_addresses, ipv6_addresses]
  tags: tags
  zone: availability_zone
  joins:
    - resources: tencentcloud_eip_association
      key: instance_id
      equals: id
      prefer: true
      any_state: true
      joins: [{resources: tencentcloud_eip, key: id, equals: eip_id, public_ip: public_ip, any_state: true}]

- resources: huaweicloud_compute_instance
  stopped: {status: SHUTOFF}
  name: name
  public_ip: public_ip
  # access_ip_v4 is no use, since it may be either kind.
  private_ip: network[].fixed_ip_v4
  ipv6: network[].fixed_ip_v6
  tags: tags
  zone: availability_zone
  joins:
    - {resources: huaweicloud_compute_eip_associate, key: instance_id, equals: id, public_ip: public_ip, prefer: true, any_state: true}
    - {resources: huaweicloud_vpc_eip_associate, key: port_id, equals: "network[].port", public_ip: public_ip, prefer: true, any_state: true}

- resources: ibm_is_instance
  stopped: {status: [stopped, stopping]}
  name: name
  private_ip:
    - primary_network_interface[].primary_ip[].address
    - primary_network_attachment[].primary_ip[].address
    - primary_network_interface[].primary_ipv4_address
  tags: tags
  zone: zone
  joins:
    - resources: ibm_is_virtual_network_interface_floating_ip
      key: virtual_network_interface
      equals: primary_network_attachment[].virtual_network_interface[].id
      public_ip: address
      any_state: true
    - resources: ibm_is_instance_network_interface_floating_ip
      key: network_interface
      equals: primary_network_interface[].id
      any_state: true
      joins: [{resources: ibm_is_floating_ip, key: id, equals: floating_ip, public_ip: address, any_state: true}]
    - resources: ibm_is_floating_ip
      key: target
      equals: ["primary_network_interface[].id", "primary_network_attachment[].virtual_network_interface[].id"]
      public_ip: address
      any_state: true

- resources: ovh_cloud_project_instance
  name: name
  mixed: addresses[].ip
  zone: region

- resources: equinix_metal_device
  disk: operating_system
  name: hostname
  public_ip: access_public_ipv4
  private_ip: access_private_ipv4
  ipv6: access_public_ipv6
  tags: tags
  zone: metro

- resources: nutanix_virtual_machine
  stopped: {power_state: "OFF"}
  name: name
  public_ip: nic_list_status[].floating_ip
  private_ip: ["nic_list_status[].ip_endpoint_list[].ip", "nic_list[].ip_endpoint_list[].ip"]
  reported: nic_list_status[].ip_endpoint_list[].ip
  zone: cluster_name

- resources: nutanix_virtual_machine_v2
  stopped: {power_state: "OFF"}
  name: name
  # From version 2.4.1 of the provider, network_info may be empty. nic_network_info has a key for each kind of card.
  private_ip:
    - nics[].nic_network_info[][][].ipv4_config[].ip_address[].value
    - nics[].network_info[].ipv4_config[].ip_address[].value
    - &nutanix_learned nics[].nic_network_info[][][].ipv4_info[].learned_ip_addresses[].value
    - &nutanix_learned_earlier nics[].network_info[].ipv4_info[].learned_ip_addresses[].value
  reported: [*nutanix_learned, *nutanix_learned_earlier]

- resources: harvester_virtualmachine
  # The ID is the namespace and the name.
  reuses_id: true
  stopped: {run_strategy: Halted, state: ["Off", Stopping]}
  no_address: set wait_for_lease on its network_interface
  name: [name, hostname]
  private_ip: network_interface[].ip_address
  tags: [tags, labels]
  zone: node_name
  user: tags.ssh-user

- resources: cloudstack_instance
  name: [name, display_name]
  private_ip: ip_address
  tags: tags
  zone: zone
  joins:
    - resources: cloudstack_static_nat
      key: virtual_machine_id
      equals: id
      any_state: true
      joins: [{resources: cloudstack_ipaddress, key: id, equals: ip_address_id, public_ip: ip_address, any_state: true}]

- resources: civo_instance
  name: hostname
  public_ip: public_ip
  private_ip: private_ip
  tags: tags
  zone: region
  user: initial_user
  joins:
    - &civo
      resources: civo_vpc_reserved_ip_assignment
      key: instance_id
      equals: id
      prefer: true
      any_state: true
      joins:
        - &civo_address {resources: civo_vpc_reserved_ip, key: id, equals: reserved_ip_id, public_ip: ip, any_state: true}
        - {<<: *civo_address, resources: civo_reserved_ip}
    - {<<: *civo, resources: civo_instance_reserved_ip_assignment}

- resources: xenorchestra_vm
  stopped: {power_state: [Halted, Paused, Suspended]}
  no_address: the guest needs its tools, and the network block an expected_ip_cidr
  name: name_label
  private_ip: &xen ["network[].ipv4_addresses", ipv4_addresses, "network[].ipv6_addresses", ipv6_addresses]
  reported: *xen
  tags: tags
