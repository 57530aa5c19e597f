package inventory

import "github.com/tfout/tfout/internal/load"

// joinedValues is what joins supply.
type joinedValues struct {
	addresses addresses
	tags      []any
}

// joinIndex finds the resources that a join's key points at, across every state.
type joinIndex struct {
	states  []load.Loaded
	indexed map[*join]bool
	found   map[joinKey][]joined
	// claimant holds the machine that looks for a key, or "" if several do.
	claimant map[joinKey]string
}

// joinKey has no state for a join that may cross states.
type joinKey struct {
	join  *join
	state *load.Loaded
	value string
}

type joined struct {
	subject
	state *load.Loaded
}

func newJoinIndex(states []load.Loaded) *joinIndex {
	index := &joinIndex{states: states, indexed: map[*join]bool{}, found: map[joinKey][]joined{}, claimant: map[joinKey]string{}}
	for i := range states {
		for _, m := range collected(&states[i]).machines {
			for at, j := range m.kind.joins {
				index.build(j)
				for _, value := range m.keys[at] {
					index.claim(keyFor(j, &states[i], value), m.origin)
				}
			}
		}
	}
	return index
}

func keyFor(j *join, state *load.Loaded, value string) joinKey {
	if j.anyState {
		state = nil
	}
	return joinKey{j, state, value}
}

// claim matters only for keys that are not unique everywhere, such as a private address on two networks.
func (x *joinIndex) claim(key joinKey, machine string) {
	if key.join.anyState || x.found[key] == nil {
		return
	}
	if earlier, claimed := x.claimant[key]; claimed && earlier != machine {
		machine = ""
	}
	x.claimant[key] = machine
}

func (x *joinIndex) build(j *join) {
	if x.indexed[j] {
		return
	}
	x.indexed[j] = true
	for i := range x.states {
		state := &x.states[i]
		for _, resource := range collected(state).joined[j.resources] {
			for _, value := range joinKeys(resource, j.key) {
				key := keyFor(j, state, value)
				x.found[key] = append(x.found[key], joined{resource, state})
			}
		}
	}
}

// follow adds what a join, and those within it, supply for these keys.
func (x *joinIndex) follow(j *join, state *load.Loaded, values []string, into *joinedValues) {
	x.build(j)
	for _, value := range values {
		key := keyFor(j, state, value)
		claimant, claimed := x.claimant[key]
		for _, resource := range x.found[key] {
			// An address that two machines could claim goes to neither.
			if !claimed || claimant != "" {
				into.addresses.read(resource.subject, j.fields)
			}
			for _, tag := range resource.find(j.fields[fieldTags]) {
				if name, isName := tag.(string); isName {
					tag = []any{name}
				}
				into.tags = append(into.tags, tag)
			}
			for _, inner := range j.joins {
				x.follow(inner, resource.state, joinKeys(resource.subject, inner.equals), into)
			}
		}
	}
}

// collected returns what was kept of a state's resources, which is nothing if they were not read.
func collected(state *load.Loaded) *collector {
	if c, ok := state.Sink.(*collector); ok {
		return c
	}
	return &collector{}
}
