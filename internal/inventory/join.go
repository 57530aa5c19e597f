package inventory

import (
	"iter"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// joinIndex finds the resources that a join's key points at, across every state. It does not change once it is made.
type joinIndex struct {
	found map[joinKey][]joinedResource
	// isLive is true for a join that has anything to find.
	isLive map[*hostrule.Join]bool
	// contested holds the keys that several machines look for, as a private address can be on two networks.
	contested map[joinKey]bool
	// grants says to whom the joined resources give each public address.
	grants map[grantKey][]grant
}

// joinKey has no state for a join that may cross states.
type joinKey struct {
	join  *hostrule.Join
	state *estate.State
	value string
}

func keyFor(join *hostrule.Join, state *estate.State, value string) joinKey {
	if join.AnyState {
		state = nil
	}
	return joinKey{join, state, value}
}

type joinedResource struct {
	estate.Fields
	state *estate.State
}

// joinKeys are lower case because Azure varies the case of its IDs, and text because Hetzner's are sometimes numbers.
func joinKeys(attributes estate.Fields, paths []jsonvalue.Path) []string {
	keys := attributes.Whole().Texts(paths...)
	for i, key := range keys {
		keys[i] = strings.ToLower(key)
	}
	return slices.Compact(keys)
}

func newJoinIndex(states []*estate.State, collected map[*estate.State]resources) *joinIndex {
	x := &joinIndex{found: map[joinKey][]joinedResource{}, isLive: map[*hostrule.Join]bool{}}
	joins := joinsInUse(collected)
	for _, join := range hostrule.Flatten(joins) {
		for _, state := range states {
			for resource := range candidates(join, collected[state].joined[join.Resources]) {
				for _, value := range joinKeys(resource, join.Key) {
					key := keyFor(join, state, value)
					x.found[key], x.isLive[join] = append(x.found[key], joinedResource{resource, state}), true
				}
			}
		}
	}

	x.contested = x.findContested(collected)
	x.grants = x.findGrants(joins)
	return x
}

// candidates yields what a join may find among the resources of its type.
func candidates(join *hostrule.Join, resources []estate.Fields) iter.Seq[estate.Fields] {
	return func(yield func(estate.Fields) bool) {
		for _, resource := range resources {
			parts := []estate.Fields{resource}
			if join.Each != "" {
				parts = elementsOf(resource, join.Each)
			}

			for _, part := range parts {
				isUnmet := func(c hostrule.Condition) bool { return !c.Holds(part.Whole().Texts(c.Path)) }
				if !slices.ContainsFunc(join.Where, isUnmet) && !yield(part) {
					return
				}
			}
		}
	}
}

func elementsOf(resource estate.Fields, list string) (elements []estate.Fields) {
	marks := resource.MarksAt(jsonvalue.KeyPath(list))
	for i, element := range jsonvalue.Elements(resource.Whole().Object()[list]) {
		object, _ := element.(map[string]any)
		elements = append(elements, estate.NewFields(object, marks.Member(strconv.Itoa(i))))
	}
	return elements
}

// joinsInUse returns those of the types that have machines, without the joins within them.
func joinsInUse(collected map[*estate.State]resources) []*hostrule.Join {
	types := map[*needs]bool{}
	for _, resources := range collected {
		for i := range resources.machines {
			types[resources.machines[i].needs] = true
		}
	}

	joins := map[*hostrule.Join]bool{}
	for n := range types {
		for _, join := range n.joins {
			joins[join] = true
		}
	}
	return slices.Collect(maps.Keys(joins))
}

// findContested leaves out the joins that cross states, whose keys are unique everywhere.
func (x *joinIndex) findContested(collected map[*estate.State]resources) map[joinKey]bool {
	claimant, contested := map[joinKey]string{}, map[joinKey]bool{}
	claim := func(key joinKey, origin string) {
		if earlier, claimed := claimant[key]; claimed && earlier != origin {
			contested[key] = true
		}
		claimant[key] = origin
	}
	mayBeContested := func(join *hostrule.Join) bool { return x.isLive[join] && !join.AnyState }

	for state, resources := range collected {
		for _, m := range resources.machines {
			if !slices.ContainsFunc(m.needs.joins, mayBeContested) {
				continue
			}

			attributes := estate.NewFields(jsonvalue.DecodeObject(m.Attributes), nil)
			for _, place := range m.needs.rulesFor(m.Address, m.Data) {
				for _, join := range m.needs.machines[place].kind.joins {
					if !mayBeContested(join) {
						continue
					}
					for _, value := range joinKeys(attributes, join.Equals) {
						claim(keyFor(join, state, value), m.Address)
					}
				}
			}
		}
	}
	return contested
}

// joinedValues is what joins supply.
type joinedValues struct {
	addresses addresses
	tags      foundTags
}

// complete returns a machine's addresses and tags, with what its joins add.
func (x *joinIndex) complete(m *machine) (addresses, markedTags) {
	var ahead, behind joinedValues
	for _, join := range m.kind.joins {
		if !x.isLive[join] {
			continue
		}

		values := &behind
		if join.Prefer {
			values = &ahead
		}
		for _, value := range joinKeys(m.attributes, join.Equals) {
			var found joinedValues
			x.follow(keyFor(join, m.state, value), m.guest, &found)
			values.addresses.fillFrom(x.withoutLost(m, found.addresses))
			values.tags = values.tags.and(found.tags)
		}
	}

	known := ahead.addresses
	known.fillFrom(x.withoutLost(m, m.ownAddresses()))
	known.fillFrom(behind.addresses)

	if tags := findTags(m.attributes, m.kind.fields[hostrule.Tags]).merged(); tags.public != nil || tags.whole != nil {
		return known, tags
	}
	return known, ahead.tags.and(behind.tags).merged()
}

// follow adds what a join and those within it supply for one key.
func (x *joinIndex) follow(key joinKey, g *guest, values *joinedValues) {
	for _, resource := range x.found[key] {
		var found joinedValues
		x.supply(key.join, resource, g, &found)

		// An address that two machines could claim goes to neither.
		if !x.contested[key] {
			values.addresses.fillFrom(found.addresses)
		}
		values.tags = values.tags.and(found.tags)
	}
}

// supply adds what one resource and the joins within it supply.
func (x *joinIndex) supply(join *hostrule.Join, resource joinedResource, g *guest, values *joinedValues) {
	var doubts func(netip.Addr) doubt
	if g != nil && join.Fields[hostrule.PrivateIP] != nil {
		doubts = g.doubts(resource.Fields)
	}
	values.addresses.read(resource.Fields, join.Fields, doubts)

	if join.Resources == "azurerm_public_ip" && resource.Whole().Text(join.Fields[hostrule.PublicIP]...) == "" {
		values.addresses.awaitsPublic = true
	}
	if paths := join.Fields[hostrule.Tags]; paths != nil {
		values.tags = values.tags.and(findTags(resource.Fields, paths).asNames())
	}

	for _, inner := range join.Joins {
		for _, value := range joinKeys(resource.Fields, inner.Equals) {
			x.follow(keyFor(inner, resource.state, value), g, values)
		}
	}
}
