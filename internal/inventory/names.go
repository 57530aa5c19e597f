package inventory

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/note"
	"github.com/tfout/tfout/internal/ref"
)

// settleNames returns one host for each name. Definitions of one machine are merged first; then machines that share
// a name are told apart; then what still shares a name must agree.
func settleNames(definitions []*host, groups map[string]ansible.Group) ([]*host, error) {
	for i := range definitions {
		definitions[i].ownName = definitions[i].name
	}
	if hasDistinctNames(definitions, groups) {
		return definitions, nil
	}

	type machineKey struct {
		name, origin string
		state        *estate.State
	}
	hosts, err := mergeBy(definitions, func(h *host) machineKey { return machineKey{h.name, h.origin, h.state} })
	if err != nil {
		return nil, err
	}

	shared := findAcrossGroups(hosts)
	keepReachable(hosts, shared)
	renameAll(hosts, shared, withGroup)

	clashes := findClashes(hosts, groups)
	for _, rename := range []func(*host) string{withOrigin, withStateName} {
		if len(clashes) > 0 {
			renameAll(hosts, clashes, rename)
			clashes = findClashes(hosts, groups)
		}
	}

	for _, sharing := range clashes {
		first := hosts[sharing[0]]
		if at := slices.IndexFunc(sharing, func(i int) bool { return hosts[i].state != first.state }); at >= 0 {
			return nil, fault.Hint(
				fmt.Errorf("host %q is defined differently by %s and by %s", first.name, first, hosts[sharing[at]]),
				"name the states, as in eu=SOURCE us=SOURCE, to keep both")
		}
	}
	renameAll(hosts, clashes, withHash)
	return mergeBy(hosts, func(h *host) string { return h.name })
}

// warnOfRenames speaks up because a host_vars file or a --limit with the old name no longer applies. A name that only
// gained its state's group is just noted, since the user asked for those groups.
func warnOfRenames(notes note.Sink, hosts []*host) {
	var renames []string
	for _, h := range hosts {
		if h.name == h.ownName {
			continue
		}

		h.note("renamed from %s, which another host or a group is called too", h.ownName)
		if h.name != h.ownName+"_"+h.state.Group {
			renames = append(renames, h.ownName+" to "+h.name)
		}
	}

	if len(renames) > 0 {
		notes.Warnf("renamed %s, since another host or a group has that name, so host_vars must use the new one; "+
			"a rule's `name` can point at something unique", fault.List(renames))
	}
}

// hasDistinctNames is the usual case, in which there is nothing to settle.
func hasDistinctNames(hosts []*host, groups map[string]ansible.Group) bool {
	seen := make(map[string]struct{}, len(hosts))
	for _, h := range hosts {
		seen[h.name] = struct{}{}
		if isTaken(h.name, groups) {
			return false
		}
	}
	return len(seen) == len(hosts)
}

// isTaken is true for a name that a group has, or that Ansible gives a meaning.
func isTaken(name string, groups map[string]ansible.Group) bool {
	_, isGroup := groups[name]
	return isGroup || name == groupUngrouped || name == "localhost"
}

// findAcrossGroups returns the hosts whose name is used in several of the states' groups. They are never merged, even
// if they look alike: two environments often use the same private addresses.
func findAcrossGroups(hosts []*host) (clashes [][]int) {
	firstGroups, isShared := map[string]string{}, map[string]bool{}
	for _, h := range hosts {
		if h.state.Group != "" {
			firstGroups[h.name] = cmp.Or(firstGroups[h.name], h.state.Group)
			isShared[h.name] = isShared[h.name] || firstGroups[h.name] != h.state.Group
		}
	}

	for i, h := range hosts {
		if h.state.Group != "" && isShared[h.name] {
			clashes = append(clashes, []int{i})
		}
	}
	return clashes
}

// keepReachable is for hosts that are about to lose the name by which Ansible would have connected to them.
func keepReachable(hosts []*host, renamed [][]int) {
	for _, i := range slices.Concat(renamed...) {
		if hosts[i].wholeVars()[varAddress] == nil && hosts[i].noAddress == "" {
			hosts[i].vars = maps.Clone(hosts[i].vars)
			hosts[i].set(varAddress, hosts[i].name)
		}
	}
}

func withGroup(h *host) string { return h.name + "_" + h.state.Group }

func withOrigin(h *host) string { return h.name + "_" + ref.GroupName(h.origin) }

func withStateName(h *host) string {
	if h.state.Name == "" {
		return h.name
	}
	return h.name + "_" + ref.GroupName(h.state.Name)
}

// withHash is for addresses such as web["a-b"] and web["a_b"], which are the same once made safe.
func withHash(h *host) string { return fmt.Sprintf("%s_%.3x", h.name, sha256.Sum256([]byte(h.origin))) }

func renameAll(hosts []*host, clashes [][]int, rename func(*host) string) {
	for _, i := range slices.Concat(clashes...) {
		hosts[i].name = rename(hosts[i])
	}
}

// findClashes returns the indexes of the machines whose name another machine or a group has, or that Ansible gives a
// meaning. There is one list for each such name.
func findClashes(hosts []*host, groups map[string]ansible.Group) (clashes [][]int) {
	byName := make(map[string][]int, len(hosts))
	for i, h := range hosts {
		if h.distinct {
			byName[h.name] = append(byName[h.name], i)
		}
	}

	for i, h := range hosts {
		name := h.name
		sharing := byName[name]
		if len(sharing) == 0 || sharing[0] != i {
			continue
		}

		isOther := func(other int) bool { return !isSameMachine(h, hosts[other]) }
		if isTaken(name, groups) || slices.ContainsFunc(sharing[1:], isOther) {
			clashes = append(clashes, sharing)
		}
	}
	return clashes
}

// isSameMachine is true for one machine that two states hold alike. IDs alone are not enough: Proxmox's repeat from
// one cluster to the next.
func isSameMachine(a, b *host) bool {
	same := func(variable string) bool { return bytes.Equal(a.vars[variable], b.vars[variable]) }
	return a.state != b.state && same(commonVariables[hostrule.ID]) && same(varAddress)
}

// mergeBy returns a new list, with one host for each key.
func mergeBy[K comparable](hosts []*host, keyOf func(*host) K) ([]*host, error) {
	firsts := make(map[K]int, len(hosts))
	merged := make([]*host, 0, len(hosts))
	for _, h := range hosts {
		at, seen := firsts[keyOf(h)]
		if !seen {
			firsts[keyOf(h)] = len(merged)
			merged = append(merged, h)
			continue
		}

		var err error
		merged[at], err = mergeHosts(merged[at], h)
		if err != nil {
			return nil, err
		}
	}
	return merged, nil
}

// mergeHosts joins two definitions of one host. The second may say more, but nothing else. Only where two rules took
// the very same thing does the later one's `set` and `jump` win, so that a general rule can have exceptions.
func mergeHosts(first, second *host) (*host, error) {
	variable := firstConflict(first.wholeVars(), second.wholeVars(), varResource, varState)
	if first.origin != second.origin || first.state != second.state {
		for _, name := range slices.Sorted(maps.Keys(first.constants)) {
			if theirs := second.constant(name); theirs != nil && !bytes.Equal(theirs, first.constant(name)) {
				variable = cmp.Or(variable, name)
			}
		}
		variable = cmp.Or(variable, first.way.differsFrom(second.way))
	}
	if first.hostKey != "" && second.hostKey != "" && first.hostKey != second.hostKey {
		variable = hostrule.HostKey
	}
	if variable != "" {
		return nil, fault.Hint(
			fmt.Errorf("host %q is defined differently by %s and by %s: %s differs", first.name, first, second, variable),
			"give the hosts different names, or read one of the two")
	}

	merged := new(*first)
	merged.noAddress = cmp.Or(first.noAddress, second.noAddress)
	merged.attributes = cmp.Or(first.attributes, second.attributes)
	merged.identity = cmp.Or(first.identity, second.identity)
	merged.vars = maps.Clone(second.vars)
	maps.Copy(merged.vars, first.vars)
	merged.constants = map[string]hostrule.Constant{}
	maps.Copy(merged.constants, first.constants)
	maps.Copy(merged.constants, second.constants)
	merged.way, merged.target = first.way.then(second.way), cmp.Or(second.target, first.target)
	merged.hostKey = cmp.Or(first.hostKey, second.hostKey)
	merged.groups = slices.Concat(first.groups, second.groups)

	// What one definition has as a secret is one, though the other has it in clear.
	maps.DeleteFunc(merged.vars, func(name string, value json.RawMessage) bool {
		return bytes.Equal(first.secrets[name].value, value) || bytes.Equal(second.secrets[name].value, value)
	})
	merged.secrets = maps.Clone(second.secrets)
	for name, variable := range first.secrets {
		merged.secrets = merged.secrets.with(name, variable)
	}
	return merged, nil
}
