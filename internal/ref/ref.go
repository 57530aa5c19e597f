// Package ref says what a name means. Every option that points at a state, an output, a host's variable or a resource
// is parsed, printed and matched here, so that a name which works in one place works in all.
package ref

import "strings"

// Ref is the full name of one value, or with no Name of one state.
type Ref struct {
	// Group and State are those of an output. Each may be empty.
	Group, State string
	// Host is set in their place for a variable of an inventory's host or group.
	Host string
	// Alias is what the user wrote, where Name had to differ from that: key-name for key_name.
	Name, Alias string
}

// String is how tfout reports a value. Every option that takes a name takes this.
func (r Ref) String() string { return join(r.Group, r.InGroup()) }

// InGroup is the name by which the value's own group knows it.
func (r Ref) InGroup() string { return join(join(r.State, r.Host), r.Name) }

func join(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "." + second
}

// Fit says how closely a name points at a value. Each option says which fits it takes.
type Fit int

// The fits, the loosest first.
const (
	NoFit Fit = iota
	// ByGlob is db_* for db_host.
	ByGlob
	// ByState is net for every output of that state.
	ByState
	// ByBareName is vpc_id for net.vpc_id, and for the vpc_id of every other state.
	ByBareName
	// ByFullName is net.vpc_id, prod.net.vpc_id or *.vpc_id, and vpc_id where the state has no name.
	ByFullName
)

// anyState stands for the name of each state in turn.
const anyState = "*"

// spelling is one way to write a Ref.
type spelling struct {
	text string
	fit  Fit
	// hasGroup is true if it starts with the group.
	hasGroup bool
}

// spellings appends every text that means this value. It is the definition of a name: Set and Index only make it quick
// to look up.
func (r Ref) spellings(all []spelling) []spelling {
	add := func(text string, fit Fit) {
		all = append(all, spelling{text: text, fit: fit})
		if r.Group != "" && fit != ByBareName && !strings.HasPrefix(text, anyState) {
			all = append(all, spelling{text: join(r.Group, text), fit: fit, hasGroup: true})
		}
	}

	if r.State != "" {
		add(r.State, ByState)
	}

	owner := join(r.State, r.Host)
	for _, name := range [...]string{r.Name, r.Alias} {
		if name == "" {
			continue
		}
		add(join(owner, name), ByFullName)
		add(join(anyState, name), ByFullName)
		if owner != "" {
			add(name, ByBareName)
		}
	}
	return all
}

// usualSpellings is room for those of most values, so that they need no allocation.
const usualSpellings = 8
