package inventory

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
)

const (
	// groupEveryHost holds all the hosts from states.
	groupEveryHost = "tfout"
	// Ansible's own two groups.
	groupAll       = "all"
	groupUngrouped = "ungrouped"
)

// groupDefinition is what one origin says about a group.
type groupDefinition struct {
	name, origin string
	state        *estate.State
	vars         ansible.Vars
	secrets      secretVariables
	children     []string
}

// defineGroups returns every group, still without hosts. They are needed before names are settled, since a machine
// must not be named like one.
func defineGroups(in Input, declared []groupDefinition, hosts []*host) (map[string]ansible.Group, error) {
	groups := map[string]ansible.Group{}
	ensure := func(names ...string) {
		for _, name := range names {
			if _, exists := groups[name]; !exists {
				groups[name] = ansible.Group{Vars: ansible.Vars{}}
			}
		}
	}

	ensure(groupAll, groupEveryHost)
	for _, rule := range in.Plan.Rules {
		ensure(rule.Groups...)
	}
	for _, h := range hosts {
		ensure(h.groups...)
	}

	varsOrigin := map[string]string{}
	var fromOutputs []groupDefinition
	for _, group := range slices.Sorted(maps.Keys(in.Vars)) {
		fromOutputs = append(fromOutputs,
			groupDefinition{name: cmp.Or(group, groupAll), origin: "the outputs", vars: in.Vars[group]})
	}
	for _, definition := range append(fromOutputs, declared...) {
		ensure(definition.name)
		ensure(definition.children...)
		group := groups[definition.name]
		if len(group.Vars) == 0 {
			varsOrigin[definition.name] = definition.origin
		} else if variable := firstConflict(group.Vars, definition.vars); variable != "" {
			return nil, fault.Hint(fmt.Errorf("group %q gets different values of %s from %s and from %s",
				definition.name, variable, varsOrigin[definition.name], definition.origin), "rename one of them")
		}

		maps.Copy(group.Vars, definition.vars)
		group.Children = append(group.Children, definition.children...)
		groups[definition.name] = group
	}
	return groups, nil
}

// firstConflict returns a variable that has another value in each, unless it is one of those that may differ.
func firstConflict(ours, theirs ansible.Vars, mayDiffer ...string) string {
	for _, name := range slices.Sorted(maps.Keys(theirs)) {
		if ours[name] != nil && !bytes.Equal(ours[name], theirs[name]) && !slices.Contains(mayDiffer, name) {
			return name
		}
	}
	return ""
}
