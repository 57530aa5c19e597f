// Package hostrule is the language of the config file's `hosts` key, as data.
package hostrule

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/ref"
)

// The fields of a host that a rule can point at.
const (
	Name      = "name"
	Address   = "address"
	PublicIP  = "public_ip"
	PrivateIP = "private_ip"
	IPv6      = "ipv6"
	Tags      = "tags"
	Zone      = "zone"
	User      = "user"
	ID        = "id"
	HostKey   = "host_key"
)

// The ways to read a map of strings: as one host's fields, or as names and addresses.
const (
	ShapeHost  = "host"
	ShapeTable = "table"
)

// Preferences lists the kinds of address that can be preferred; the first is the default.
func Preferences() []string { return []string{"public", "private", "ipv6", Name} }

// Plan says which hosts an inventory has.
type Plan struct {
	// Rules is nil for the defaults, and empty for no hosts.
	Rules []*Rule
	// Prefer is one of Preferences, or empty.
	Prefer  string
	GroupBy []GroupBy
	// InExpressions has the paths that compose, groups and keyed_groups use. Some may be machines' attributes.
	InExpressions []jsonvalue.Path
	// KeysByMachine keeps the entries of known_hosts under each machine's identity.
	KeysByMachine bool
	// Machines has globs of the types that may be hosts without a rule that names them. Nil is every known type.
	Machines []string
}

// Variables lists the names under the rules' `vars`.
func (p Plan) Variables() (names []string) {
	for _, rule := range p.Rules {
		names = slices.AppendSeq(names, maps.Keys(rule.Vars))
	}
	return names
}

// Fields gives each field its paths, of which the first with a value wins.
type Fields map[string][]jsonvalue.Path

// Rule is one entry under `hosts`. It has either Output or Resources.
type Rule struct {
	// Position is where the user wrote it.
	Position string
	Groups   []string
	Optional bool
	Fields   Fields
	// Vars holds further host variables, by name.
	Vars map[string]jsonvalue.Path
	// Set holds host variables that are the same for all its hosts.
	Set map[string]Constant
	// Where must all hold for a host.
	Where []Condition
	// Jump is nil if the rule leaves that to the state, and empty if it turns it off.
	Jump *string
	// Via is the same for a tunnel.
	Via *estate.Via

	// Output is a path into the outputs. Zip pairs it by index with other lists, by field.
	Output string
	Shape  string
	Zip    map[string]string

	// Resources is a type, an address, or a glob of either. State, if set, is the only one that it applies to.
	Resources string
	State     string
	Prefer    string
	Joins     []*Join
}

// Constant is a value under `set`. IsTemplate is true if the user wrote Jinja in it.
type Constant struct {
	JSON       json.RawMessage
	IsTemplate bool
	// Position is where the user wrote it.
	Position string
}

// Condition holds if a path leads to any of Values or Globs, or with AcceptsNull to nothing. IsNegated turns that
// round.
type Condition struct {
	Path                   jsonvalue.Path
	Values, Globs          []string
	AcceptsNull, IsNegated bool
}

// Holds takes the texts that the path leads to. In a list or a map, any element will do.
func (c Condition) Holds(texts []string) bool {
	isWanted := func(text string) bool {
		return slices.Contains(c.Values, text) ||
			slices.ContainsFunc(c.Globs, func(glob string) bool { return ref.MatchesText(glob, text) })
	}
	return c.IsNegated != (slices.ContainsFunc(texts, isWanted) || len(texts) == 0 && c.AcceptsNull)
}

// GroupBy is one entry of group_by.
type GroupBy struct {
	Path jsonvalue.Path
	// Prefix is nil for the path itself.
	Prefix *string
	// Split, if set, separates several values in one text.
	Split string
}

// Join takes fields from other resources whose Key equals one of the machine's own values.
type Join struct {
	Resources   string
	Key, Equals []jsonvalue.Path
	// Each, if set, is a list in those resources whose elements each count as one. Where must all hold for it.
	Each  string
	Where []Condition
	// Prefer puts the joined values ahead of the machine's own. AnyState is for IDs that are unique everywhere.
	Prefer, AnyState bool
	Fields           Fields
	Joins            []*Join
}

// HasAddress is true if the rule says where a host's address is.
func (r *Rule) HasAddress() bool {
	hasField := func(field string) bool { return r.Fields[field] != nil }
	return r.Joins != nil || r.Prefer == Name ||
		slices.ContainsFunc([]string{Address, PublicIP, PrivateIP, IPv6}, hasField)
}

// ReadsAttributes is true if the rule has a key that only a machine or an object in an output can answer.
func (r *Rule) ReadsAttributes() bool {
	hasOnlyKey := len(r.Fields) == 1 && r.Fields[HostKey] != nil
	return len(r.Fields) > 0 && !hasOnlyKey || r.Vars != nil || r.Joins != nil || r.Where != nil
}

// Flatten returns joins and all those within them.
func Flatten(joins []*Join) (all []*Join) {
	for _, join := range joins {
		all = append(append(all, join), Flatten(join.Joins)...)
	}
	return all
}
