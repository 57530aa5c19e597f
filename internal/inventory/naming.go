package inventory

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/load"
)

// settleNames leaves one host for each name. Definitions of one machine are merged first; then machines that share a
// name are told apart; then what still shares a name must agree.
func (b *build) settleNames() error {
	var err error
	if b.hosts, err = mergeBy(b.hosts, sameMachine); err != nil {
		return err
	}
	for _, rename := range []func(*host) string{
		func(h *host) string { return h.name + "_" + safeName(h.origin) },
		withStateName,
	} {
		for _, sharing := range b.clashes() {
			for _, h := range sharing {
				h.name = rename(h)
			}
		}
	}
	for _, sharing := range b.clashes() {
		if other := slices.IndexFunc(sharing, func(h *host) bool { return h.state != sharing[0].state }); other >= 0 {
			return fault.Hint(fmt.Errorf("host %q is defined differently by %s and by %s", sharing[0].name, sharing[0], sharing[other]),
				"name the states, as in eu=SOURCE us=SOURCE, to keep both")
		}
		// Addresses such as web["a-b"] and web["a_b"] are the same once made safe.
		for _, h := range sharing {
			h.name = fmt.Sprintf("%s_%.3x", h.name, sha256.Sum256([]byte(h.origin)))
		}
	}
	b.hosts, err = mergeBy(b.hosts, func(h *host) mergeKey { return mergeKey{name: h.name} })
	return err
}

type mergeKey struct {
	name, origin string
	state        *load.Loaded
}

// sameMachine is equal for two rules' views of one resource.
func sameMachine(h *host) mergeKey { return mergeKey{h.name, h.origin, h.state} }

func withStateName(h *host) string {
	if h.state.Name == "" {
		return h.name
	}
	return h.name + "_" + safeName(h.state.Name)
}

func mergeBy(hosts []*host, keyOf func(*host) mergeKey) ([]*host, error) {
	firsts := make(map[mergeKey]*host, len(hosts))
	merged := hosts[:0]
	for _, h := range hosts {
		key := keyOf(h)
		if earlier := firsts[key]; earlier == nil {
			firsts[key], merged = h, append(merged, h)
		} else if err := earlier.absorb(h); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

// clashes returns the machines whose name another machine or a group has, or that Ansible gives a meaning.
func (b *build) clashes() (clashes [][]*host) {
	byName := make(map[string][]*host, len(b.hosts))
	var names []string
	for _, h := range b.hosts {
		if !h.distinct {
			continue
		}
		if byName[h.name] == nil {
			names = append(names, h.name)
		}
		byName[h.name] = append(byName[h.name], h)
	}
	for _, name := range names {
		isTaken := b.Inventory.Groups[name] != nil || name == "ungrouped" || name == "localhost"
		if sharing := byName[name]; isTaken || slices.ContainsFunc(sharing, func(h *host) bool { return !isSameMachine(h, sharing[0]) }) {
			clashes = append(clashes, sharing)
		}
	}
	return clashes
}

// isSameMachine is true for one machine that two states hold alike. IDs alone are not enough: Proxmox's repeat from
// one cluster to the next.
func isSameMachine(a, b *host) bool {
	same := func(variable string) bool { return string(a.vars[variable]) == string(b.vars[variable]) }
	return a == b || a.state != b.state && same("tfout_id") && same(varAddress)
}
