package inventory

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
)

// This file takes a public address from the machine that has lost it. When an Elastic IP moves, the old machine's own
// attribute keeps it until the next refresh, and a play on that machine would run on the new one.

// grant is a joined resource's word that an address belongs to the machine with this key.
type grant struct {
	join *hostrule.Join
	key  string
}

// grantKey has no state for an address that is the same one everywhere.
type grantKey struct {
	address string
	state   *estate.State
}

// newGrantKey keeps an address from a private range to its own state, since each OpenStack cloud has its own of those.
func newGrantKey(address string, state *estate.State) grantKey {
	if parsed, err := netip.ParseAddr(address); err == nil && !parsed.IsPrivate() {
		state = nil
	}
	return grantKey{address, state}
}

func (x *joinIndex) findGrants(joins []*hostrule.Join) map[grantKey][]grant {
	isOutermost := map[*hostrule.Join]bool{}
	for _, join := range joins {
		isOutermost[join] = true
	}

	grants := map[grantKey][]grant{}
	for key, resources := range x.found {
		// Hetzner and DigitalOcean write 0 for no machine.
		if !isOutermost[key.join] || key.value == "0" {
			continue
		}

		for _, resource := range resources {
			var supplied joinedValues
			x.supply(key.join, resource, nil, &supplied)
			if address := supplied.addresses.public; address != "" {
				at := newGrantKey(address, resource.state)
				grants[at] = append(grants[at], grant{key.join, key.value})
			}
		}
	}
	return grants
}

// withoutLost returns the addresses without a public one that now belongs to something else.
func (x *joinIndex) withoutLost(m *machine, found addresses) addresses {
	if len(x.grants) == 0 || found.public == "" || !x.hasLost(m, found.public) {
		return found
	}

	const text = "has lost the public address %s, which is now attached to something else"
	lost := fmt.Sprintf(text, found.public)
	if found.marksOf(hostrule.PublicIP) == nil && !slices.Contains(m.notes, lost) {
		m.note("%s", lost)
	}
	found.public = ""
	return found
}

// hasLost believes the type of resource that comes first among the machine's joins. The table puts an association ahead
// of the address's own resource, which lags behind it as the machine does.
func (x *joinIndex) hasLost(m *machine, address string) bool {
	grants := x.grants[newGrantKey(address, m.state)]
	for _, believed := range m.kind.joins {
		var isOwn, isOthers bool
		for _, g := range grants {
			if g.join.Resources != believed.Resources || !slices.Contains(m.kind.joins, g.join) {
				continue
			}

			// Where the machine has nothing to compare, the address may well be its own.
			keys := joinKeys(m.attributes, g.join.Equals)
			isOwn, isOthers = isOwn || slices.Contains(keys, g.key), isOthers || len(keys) > 0
		}

		if isOthers {
			return !isOwn
		}
	}
	return false
}
