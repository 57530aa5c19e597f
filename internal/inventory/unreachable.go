package inventory

import (
	"maps"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/note"
	"github.com/tfout/tfout/internal/ref"
)

// This file keeps a machine with no address among the hosts, so that a play on it fails.

// noAddressSuffix makes a name that never resolves. A bare name might resolve to another machine, and an undefined
// variable would also fail the healthy hosts that read hostvars.
const noAddressSuffix = ".no-address.invalid"

// addresslessConnections are the connection plugins that reach a host by other means than its address.
var addresslessConnections = []string{
	"local", "aws_ssm", "iap", "docker", "docker_api", "podman", "lxc", "lxd", "incus", "libvirt_qemu", "libvirt_lxc",
	"vmware_tools",
}

// markUnreachable gives each host that lacks an address one that leads nowhere, and warns of them.
func markUnreachable(notes note.Sink, hosts []*host) {
	byReason := map[string][]string{}
	for _, h := range hosts {
		if h.noAddress == "" || !h.needsAddress() {
			continue
		}

		h.vars = maps.Clone(h.vars)
		h.set(varAddress, strings.Trim(ref.HostName(h.name), ".-")+noAddressSuffix)
		if _, via := h.wanted(); via.Type != "" {
			// A tunnel needs none.
			continue
		}
		h.note("no address: %s", h.noAddress)
		byReason[h.noAddress] = append(byReason[h.noAddress], h.name)
	}

	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		notes.Warnf("a play will find %s unreachable, for lack of an address: %s. Where DNS knows the machines, use %s; "+
			"a rule's `where` can leave them out",
			fault.List(byReason[reason]), reason, fault.Option{Name: "address", Value: hostrule.Name})
	}
}

func (h *host) needsAddress() bool {
	own := func(variable string) string {
		if value := h.constant(variable); value != nil {
			return jsonvalue.Text(value)
		}
		if value := h.vars[variable]; value != nil {
			return jsonvalue.Text(value)
		}
		return ""
	}

	plugin := own("ansible_connection")
	plugin = plugin[strings.LastIndex(plugin, ".")+1:]
	return own(varAddress) == "" && !slices.Contains(addresslessConnections, plugin)
}
