package change

import (
	"cmp"
	"slices"

	"github.com/tfout/tfout/internal/planfile"
)

// This file decides which host of then is which host of now.

// placed is a host, and the state that it is in. The zero value is no host.
type placed struct {
	*Host
	pair *Pair
}

type match struct{ then, now placed }

// hostKey is what two hosts must share to be matched. The zero value matches nothing.
type hostKey struct {
	pair       *Pair
	kind, text string
	name       string
}

// matchHosts goes by identity first, since a move changes the reference and a tag changes the name. A new identity at
// an old reference is a replacement. Two rules can make two hosts of one machine, so each step first tries those of the
// same name.
func matchHosts(pairs []Pair) (matches []match) {
	var then, now []placed
	for i := range pairs {
		then = appendHosts(then, pairs[i].Then, &pairs[i])
		now = appendHosts(now, pairs[i].Now, &pairs[i])
	}

	named := func(keyOf func(placed) hostKey) func(placed) hostKey {
		return func(h placed) (key hostKey) {
			if key = keyOf(h); key != (hostKey{}) {
				key.name = h.Name
			}
			return key
		}
	}
	for _, step := range []struct{ thenKey, nowKey func(placed) hostKey }{
		{named(byIdentity), named(byIdentity)}, {byIdentity, byIdentity},
		{named(byNextReference), named(byReference)}, {byNextReference, byReference},
		{byName, byName},
	} {
		matches, then, now = matchBy(matches, then, now, step.thenKey, step.nowKey)
	}

	for _, h := range then {
		matches = append(matches, match{then: h})
	}
	for _, h := range now {
		matches = append(matches, match{now: h})
	}
	return matches
}

func appendHosts(hosts []placed, state *State, pair *Pair) []placed {
	if state != nil {
		for i := range state.Hosts {
			hosts = append(hosts, placed{&state.Hosts[i], pair})
		}
	}
	return hosts
}

// matchBy adds to the matches, and returns the hosts that are left.
func matchBy(
	matches []match, then, now []placed, thenKey, nowKey func(placed) hostKey,
) (_ []match, thenLeft, nowLeft []placed) {
	// Of several with one key the first is taken, and the others wait for a later step.
	firsts := make(map[hostKey]int, len(then))
	for i, h := range slices.Backward(then) {
		firsts[thenKey(h)] = i
	}
	delete(firsts, hostKey{})

	for _, h := range now {
		at, isFound := firsts[nowKey(h)]
		if !isFound {
			nowLeft = append(nowLeft, h)
			continue
		}

		matches = append(matches, match{then[at], h})
		delete(firsts, nowKey(h))
		then[at] = placed{}
	}
	return matches, slices.DeleteFunc(then, func(h placed) bool { return h.Host == nil }), nowLeft
}

// byIdentity reaches across states, unless the ID may be just a number that each cluster has.
func byIdentity(h placed) hostKey {
	switch {
	case h.ID == "":
		return hostKey{}
	case h.ReusesID:
		return hostKey{pair: h.pair, kind: h.Type, text: h.ID}
	}
	return hostKey{kind: h.Type, text: h.ID}
}

func byReference(h placed) hostKey {
	if h.Type == "" {
		return hostKey{}
	}
	return hostKey{pair: h.pair, text: h.Reference}
}

// byNextReference follows the moves that a plan shows.
func byNextReference(h placed) hostKey {
	key := byReference(h)
	if step := h.step(); step.Address != "" && key != (hostKey{}) {
		key.text = step.Address
	}
	return key
}

func byName(h placed) hostKey {
	if h.Type != "" {
		return hostKey{}
	}
	return hostKey{name: h.Name}
}

// step is what a plan does or did to a host of then.
func (h placed) step() planfile.Step {
	if forecast := cmp.Or(h.pair.Pending, h.pair.Applied); forecast != nil {
		return forecast.Instances[h.Reference]
	}
	return planfile.Step{}
}

// FirstStranger returns a reference at which two states have different machines, or "". Where an `id` survives a
// replacement, only this shows that a plan has been applied.
func FirstStranger(a, b *State) string {
	if a == nil || b == nil {
		return ""
	}

	ids := map[string]string{}
	for _, h := range a.Hosts {
		ids[h.Reference] = h.ID
	}
	for _, h := range b.Hosts {
		if id := ids[h.Reference]; id != "" && h.ID != "" && id != h.ID {
			return h.Reference
		}
	}
	return ""
}
