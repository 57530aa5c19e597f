package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/outputs"
)

// The resources of the ansible/ansible and nbering/ansible providers, which share type names and differ in their
// attributes. Names in them are the user's own, and pass unchanged.
const (
	typeHost     = "ansible_host"
	typeGroup    = "ansible_group"
	typeHostVar  = "ansible_host_var"
	typeGroupVar = "ansible_group_var"
)

func isProviderType(resourceType string) bool {
	return slices.Contains([]string{typeHost, typeGroup, typeHostVar, typeGroupVar}, resourceType)
}

// declaration is what one such resource says about a host or a group.
type declaration struct {
	rules        []*Rule
	origin, name string
	isGroup      bool
	priority     int
	// members are a host's groups, or a group's children.
	members  []string
	vars     map[string]any
	withheld []string
}

func readDeclaration(resource outputs.Resource, rules []*Rule, release bool) (declaration, error) {
	needed := map[string]bool{}
	at := func(names ...string) (paths []jsonvalue.Path) {
		for _, name := range names {
			needed[name], paths = true, append(paths, jsonvalue.Path{{Key: name}})
		}
		return paths
	}
	name, members, vars := at("name", "inventory_hostname", "inventory_group_name"), at("groups", "children"), at("variables", "vars")
	key, value, priority := at("key"), at("value"), at("variable_priority")
	visible, whole := project(resource, needed), project(resource, needed)
	// These attributes are all the user's own, so their marks are complete, and an equal value is no copy.
	if !release {
		visible.hideMarked(resource.Sensitive)
	}

	d := declaration{
		rules: rules, origin: resource.Address, name: visible.text(name), members: visible.texts(members), vars: map[string]any{},
		isGroup: strings.HasPrefix(resource.Type, typeGroup), priority: 50,
	}
	all := map[string]any{}
	read := func(s subject, into map[string]any) {
		for _, found := range s.find(vars) {
			variables, _ := found.(map[string]any)
			maps.Copy(into, variables)
		}
		if found := s.find(value); len(found) > 0 {
			into[s.text(key)] = found[0]
		}
	}
	read(visible, d.vars)
	read(whole, all)
	for _, variable := range slices.Sorted(maps.Keys(all)) {
		if _, kept := d.vars[variable]; !kept {
			d.withheld = append(d.withheld, variable)
		}
	}
	if strings.HasSuffix(resource.Type, "_var") {
		d.priority = 60
	}
	if given, err := strconv.Atoi(visible.text(priority)); err == nil {
		d.priority = given
	}
	switch {
	case visible.hides(slices.Concat(name, key)...):
		return d, markedSensitive("the name of " + d.origin)
	case visible.hides(members...):
		return d, markedSensitive("the list of groups of " + d.origin)
	case slices.Contains(d.withheld, varAddress):
		return d, markedSensitive("the ansible_host variable of " + d.origin)
	case d.name == "":
		return d, fmt.Errorf("%s has no name", d.origin)
	}
	return d, nil
}

// layered is a host or group whose declarations have been applied in order of priority.
type layered struct {
	declaration
	setBy map[string]*declaration
}

func layer(declared []declaration, groups bool) ([]*layered, error) {
	declared = slices.DeleteFunc(slices.Clone(declared), func(d declaration) bool { return d.isGroup != groups })
	slices.SortStableFunc(declared, func(a, b declaration) int { return cmp.Compare(a.priority, b.priority) })
	var all []*layered
	byName := map[string]*layered{}
	for i := range declared {
		d := &declared[i]
		into := byName[d.name]
		if into == nil {
			into = &layered{declaration{rules: d.rules, origin: d.origin, name: d.name, vars: map[string]any{}}, map[string]*declaration{}}
			byName[d.name], all = into, append(all, into)
		}
		if !strings.Contains(d.origin, "_var.") && strings.Contains(into.origin, "_var.") {
			into.origin = d.origin
		}
		into.members = append(into.members, d.members...)
		for _, name := range slices.Sorted(maps.Keys(d.vars)) {
			earlier := into.setBy[name]
			if earlier != nil && earlier.priority == d.priority && string(jsonvalue.Encode(earlier.vars[name])) != string(jsonvalue.Encode(d.vars[name])) {
				return nil, fault.Hint(fmt.Errorf("%s and %s give %q different values of %s", earlier.origin, d.origin, d.name, name),
					"give them different names, or one a higher variable_priority")
			}
			into.vars[name], into.setBy[name] = d.vars[name], d
		}
		// A weaker value must not stand in for one that is withheld.
		for _, name := range d.withheld {
			delete(into.vars, name)
		}
		into.withheld = append(into.withheld, d.withheld...)
	}
	return all, nil
}

func (l *layered) encodedVars() ansible.Vars {
	vars := ansible.Vars{}
	for name, value := range l.vars {
		vars[name] = jsonvalue.Encode(value)
	}
	return vars
}

// addDeclared adds one state's hosts and groups.
func (b *build) addDeclared(state *load.Loaded) error {
	declared := collected(state).declared
	hosts, err := layer(declared, false)
	if err != nil {
		return fmt.Errorf("%s: %w", state.Location, err)
	}
	for _, found := range hosts {
		own := subject{values: maps.Clone(found.vars)}
		own.values["variables"], own.values["vars"] = found.vars, found.vars
		h := &host{name: found.name, origin: found.origin, vars: found.encodedVars(), groups: found.members, withheld: found.withheld}
		h.ownGroups = b.ownGroups(own, b.spelling, nil)
		for _, rule := range found.rules {
			h.place(state, typeHost, rule)
			b.matched[rule] = true
		}
		b.hosts = append(b.hosts, h)
	}
	groups, err := layer(declared, true)
	if err != nil {
		return fmt.Errorf("%s: %w", state.Location, err)
	}
	for _, found := range groups {
		if err := b.setGroupVars(found.name, found.encodedVars(), found.origin+" in "+state.Location); err != nil {
			return err
		}
		group := b.group(found.name)
		group.Children = append(group.Children, found.members...)
		for _, child := range found.members {
			b.group(child)
		}
		for _, name := range found.withheld {
			b.Withheld = append(b.Withheld, found.name+"."+name)
		}
	}
	return nil
}
