package inventory

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// This file chooses among the addresses that a guest reports. Those include its bridges', such as Docker's 172.17.0.1,
// and a play that went there would run on whatever has that address where Ansible runs: often the controller itself.

// doubt says how unlikely an address is to be the one that reaches the machine. The least doubtful wins.
type doubt uint8

const (
	noDoubt doubt = iota
	// notOnACard may be on a bond or a VLAN above a card, or on a tunnel.
	notOnACard
	// likeABridge is the first of a private network, which a router has too.
	likeABridge
	// surelyABridge is never chosen.
	surelyABridge
)

// guest is what the state shows of one machine's own network cards. Nil is for a type whose addresses are not reported.
type guest struct {
	machine estate.Fields
	find    findCards
}

// findCards returns the addresses in a report that are on a machine's own cards. isKnown is false if the report does
// not show which those are. The report is the machine itself, or a resource that is joined to it.
type findCards func(machine, report estate.Fields) (addresses []string, isKnown bool)

// cardFinders has the values of the table's key cards.
var cardFinders = map[string]struct {
	find  findCards
	needs []jsonvalue.Path
}{
	"by_mac":     {cardsByMAC, keyPaths("network_device", "mac_addresses")},
	"by_name":    {cardsByName, keyPaths("network_interface")},
	"by_device":  {cardsByDevice, keyPaths("interfaces", "config")},
	"by_libvirt": {cardsByLibvirt, keyPaths("devices")},
}

func newGuest(kind *machineType, attributes estate.Fields) *guest {
	if kind.reported == nil {
		return nil
	}
	return &guest{attributes.Whole(), cardFinders[kind.row.Cards].find}
}

// dockerNetworks are where Docker makes its bridges by default.
var dockerNetworks, beforeDocker = netip.MustParsePrefix("172.16.0.0/12"), netip.MustParsePrefix("172.16.0.0/16")

// doubts returns what judges each address of a report.
func (g *guest) doubts(report estate.Fields) func(netip.Addr) doubt {
	var texts []string
	var knowsCards bool
	if g.find != nil {
		texts, knowsCards = g.find(g.machine, report.Whole())
	}
	onCards := guestAddresses(strings.Join(texts, ","))

	return func(address netip.Addr) doubt {
		bytes := address.As16()
		isFirst := address.IsPrivate() && bytes[15] <= 1 && (address.Is4() || bytes[14] == 0)
		isDockers := bytes[14] == 0 && dockerNetworks.Contains(address) && !beforeDocker.Contains(address)

		switch {
		case slices.Contains(onCards, address):
			return noDoubt
		case isFirst && (knowsCards || isDockers):
			return surelyABridge
		case isFirst:
			return likeABridge
		case knowsCards:
			return notOnACard
		}
		return noDoubt
	}
}

// each is the step that takes every element.
var each = jsonvalue.Step{Each: true}

// inEach returns the path to some keys in every element of a list.
func inEach(list jsonvalue.Path, keys ...string) jsonvalue.Path {
	return slices.Concat(list, jsonvalue.Path{each}, jsonvalue.KeyPath(keys...))
}

func hasMAC(macs []string, mac any) bool {
	text, _ := mac.(string)
	return slices.ContainsFunc(macs, func(own string) bool { return strings.EqualFold(own, text) })
}

// cardsByMAC is for bpg's Proxmox VM, whose lists have an element for each of the guest's interfaces.
func cardsByMAC(machine, _ estate.Fields) (addresses []string, isKnown bool) {
	own := machine.Texts(inEach(jsonvalue.KeyPath("network_device"), "mac_address"))
	for i, mac := range jsonvalue.Elements(machine.Object()["mac_addresses"]) {
		if hasMAC(own, mac) {
			at := strconv.Itoa(i)
			onCard := machine.Texts(jsonvalue.KeyPath("ipv4_addresses", at), jsonvalue.KeyPath("ipv6_addresses", at))
			addresses, isKnown = append(addresses, onCard...), true
		}
	}
	return addresses, isKnown
}

// cardsByName is for bpg's Proxmox container, whose maps have a key for each of the guest's interfaces.
func cardsByName(machine, _ estate.Fields) (addresses []string, isKnown bool) {
	names := machine.Texts(inEach(jsonvalue.KeyPath("network_interface"), "name"))
	for _, name := range names {
		addresses = append(addresses, machine.Texts(jsonvalue.KeyPath("ipv4", name), jsonvalue.KeyPath("ipv6", name))...)
	}
	return addresses, len(names) > 0
}

// cardsByDevice is for LXD and Incus, whose map of interfaces has only the instance's own devices. Whoever sets
// user.access_interface has chosen the address already.
func cardsByDevice(machine, _ estate.Fields) (addresses []string, isKnown bool) {
	if machine.Text(jsonvalue.KeyPath("config", "user.access_interface")) != "" {
		return machine.Texts(keyPaths("ipv4_address", "ipv6_address")...), true
	}

	interfaces := jsonvalue.KeyPath("interfaces")
	addresses = machine.Texts(
		inEach(inEach(interfaces, "ips"), "address"), inEach(inEach(interfaces, "ip_addresses"), "address"))
	return addresses, len(machine.Find(inEach(interfaces))) > 0
}

// cardsByLibvirt is for libvirt's data source. The domain has its cards' MAC addresses only if the user set them.
func cardsByLibvirt(machine, report estate.Fields) (addresses []string, isKnown bool) {
	own := machine.Texts(inEach(jsonvalue.KeyPath("devices", "interfaces"), "mac"))
	for _, element := range jsonvalue.Elements(report.Object()["interfaces"]) {
		if reported, _ := element.(map[string]any); hasMAC(own, reported["hwaddr"]) {
			onCard := inEach(jsonvalue.KeyPath("addrs"), "addr").Find(reported)
			addresses, isKnown = append(addresses, jsonvalue.Leaves(onCard...)...), true
		}
	}
	return addresses, isKnown
}

// noteOtherReported tells of an address that the provider itself gives for the machine, where tfout chose another.
func (m *machine) noteOtherReported() {
	if len(m.kind.reported) == 0 || m.known.private == "" {
		return
	}

	first := guestAddresses(m.attributes.Text(m.kind.reported[0]))
	if len(first) > 0 && first[0].Is4() && first[0].String() != m.known.private {
		m.note("the guest also reported %s, in %s", first[0], m.kind.reported[0])
	}
}
