package query

import "github.com/tfout/tfout/internal/fault"

// ByGroup splits a selection by its states' groups. The key for those that have none is empty.
func (s Selection) ByGroup() map[string]Selection {
	return splitBy(s, func(state *State) string { return state.Group })
}

// Apart returns a selection for each state alone, in their order.
func (s Selection) Apart() []Selection {
	byState := splitBy(s, func(state *State) *State { return state })

	parts := make([]Selection, len(s.States))
	for i, state := range s.States {
		parts[i] = byState[state]
	}
	return parts
}

func splitBy[K comparable](s Selection, keyOf func(*State) K) map[K]Selection {
	parts := map[K]Selection{}
	for _, state := range s.States {
		part := parts[keyOf(state)]
		part.States, part.released = append(part.States, state), s.released
		parts[keyOf(state)] = part
	}

	for _, output := range s.Chosen {
		part := parts[keyOf(output.From)]
		part.Chosen = append(part.Chosen, output)
		parts[keyOf(output.From)] = part
	}
	return parts
}

// CheckNamesAcrossGroups is for every route but the inventory, which alone keeps groups apart.
func CheckNamesAcrossGroups(states []*State) error {
	describe := func(state *State) string {
		if state.Group == "" {
			return "no group"
		}
		return "group " + state.Group
	}

	firsts := map[string]*State{}
	for _, state := range states {
		if first := firsts[state.Name]; first != nil && state.Name != "" {
			return fault.Hint(
				fault.Usage("two states are named %q, one in %s and one in %s", state.Name, describe(first), describe(state)),
				"only an inventory keeps groups apart; pass one pattern as the source, or several as prod=PATTERN dev=PATTERN")
		}
		firsts[state.Name] = state
	}
	return nil
}
