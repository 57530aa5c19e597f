package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/query"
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

// takesDeclarations is true for a rule that covers any of the providers' resource types, since they only work
// together. The data source stands alone.
func (p Plan) takesDeclarations(rule *hostrule.Rule, resourceType string) bool {
	switch {
	case resourceType == typeInventory:
		return rule.MatchesType(resourceType) && p.knows(rule, resourceType) &&
			(!rule.ByAddress() || rule.NamesType(resourceType))
	case !isProviderType(resourceType) || rule.ByAddress():
		return false
	}
	return rule.MatchesType(typeHost) || rule.MatchesType(resourceType) || isProviderType(rule.Resources)
}

// The priorities that nbering/ansible gives a resource that sets none.
const (
	defaultPriority         = 50
	defaultVariablePriority = 60
)

// declaration is what one such resource says about a host or a group.
type declaration struct {
	rules        []*hostrule.Rule
	origin, name string
	// hostType is ansible_host or ansible_inventory.
	hostType, module string
	isGroup          bool
	// isVariable is true for a resource that only adds one variable.
	isVariable bool
	priority   int
	// members are a host's groups, or a group's children.
	members  []string
	vars     map[string]any
	withheld []string
}

// Where the two providers keep each part of a declaration.
var (
	declaredName     = keyPaths("name", "inventory_hostname", "inventory_group_name")
	declaredMembers  = keyPaths("groups", "children")
	declaredVars     = keyPaths("variables", "vars")
	declaredKey      = jsonvalue.KeyPath("key")
	declaredValue    = jsonvalue.KeyPath("value")
	declaredPriority = jsonvalue.KeyPath("variable_priority")
)

func readDeclaration(resource outputs.Resource, rules []*hostrule.Rule, released []string) (declaration, error) {
	needed := attributeSet{}
	needed.add(slices.Concat(declaredName, declaredMembers, declaredVars)...)
	needed.add(declaredKey, declaredValue, declaredPriority)
	attributes := query.ProjectUnmarked(resource, needed)

	d := declaration{
		rules: rules, origin: resource.Address, name: attributes.Text(declaredName...),
		hostType: typeHost, module: resource.Module,
		isGroup:    resource.Type == typeGroup || resource.Type == typeGroupVar,
		isVariable: resource.Type == typeHostVar || resource.Type == typeGroupVar,
		priority:   defaultPriority, members: attributes.Texts(declaredMembers...), vars: variablesOf(attributes),
	}
	d.withholdRest(variablesOf(attributes.Whole()), released)

	if given, err := strconv.Atoi(attributes.Text(declaredPriority)); err == nil {
		d.priority = given
	} else if d.isVariable {
		d.priority = defaultVariablePriority
	}

	switch {
	case attributes.Hides(declaredName...) || attributes.Hides(declaredKey):
		return d, markedSensitive("the name of " + d.origin)
	case attributes.Hides(declaredMembers...):
		return d, markedSensitive("the list of groups of " + d.origin)
	case slices.Contains(d.withheld, varAddress):
		return d, markedSensitive("the ansible_host variable of " + d.origin)
	case d.name == "":
		return d, fmt.Errorf("%s has no name", d.origin)
	}
	return d, nil
}

// withholdRest takes all the variables, of which d has those without a mark.
func (d *declaration) withholdRest(all map[string]any, released []string) {
	for _, variable := range slices.Sorted(maps.Keys(all)) {
		_, isPublic := d.vars[variable]
		switch {
		case slices.Contains(released, variable):
			d.vars[variable] = all[variable]
		case !isPublic:
			d.withheld = append(d.withheld, variable)
		}
	}
}

func variablesOf(attributes query.Attributes) map[string]any {
	vars := map[string]any{}
	for _, found := range attributes.Find(declaredVars...) {
		variables, _ := found.(map[string]any)
		maps.Copy(vars, variables)
	}
	if found := attributes.Find(declaredValue); len(found) > 0 {
		vars[attributes.Text(declaredKey)] = found[0]
	}
	return vars
}

// fromDeclarations gives one state's declared hosts and groups.
func fromDeclarations(plan Plan, state *query.State, declarations []declaration) (findings, error) {
	merged, err := mergeDeclarations(declarations)
	if err != nil {
		return findings{}, err
	}

	lookups := pathLookups{}
	found := findings{lookups: []pathLookups{lookups}}
	for _, d := range merged {
		vars := ansible.Vars{}
		for name, value := range d.vars {
			vars[name] = jsonvalue.Encode(value)
		}
		if d.isGroup {
			found.groups = append(found.groups, groupDefinition{
				name: d.name, origin: d.origin + " in " + state.Location,
				vars: vars, children: d.members, withheld: d.withheld,
			})
			continue
		}

		// group_by can name a variable alone, or by the attribute that holds it.
		fields := maps.Clone(d.vars)
		fields["variables"], fields["vars"] = d.vars, d.vars
		h := host{name: d.name, origin: d.origin, vars: vars, groups: d.members, withheld: d.withheld}
		searched := searchedInObject(fields)
		searched.module = &d.module
		h.ownValues = ownGroupValues(plan.GroupBy, searched, lookups)
		for _, rule := range d.rules {
			placed := h
			placed.groups = slices.Clip(h.groups)
			placed.place(state, rule, originGroups(state, rule, d.hostType))
			found.hosts = append(found.hosts, placed)
		}
		found.matched = append(found.matched, d.rules...)
	}
	return found, nil
}

// mergeDeclarations returns one for each host and each group, with their variables applied in order of priority.
func mergeDeclarations(declarations []declaration) ([]declaration, error) {
	type identity struct {
		name    string
		isGroup bool
	}
	byPriority := func(a, b declaration) int { return cmp.Compare(a.priority, b.priority) }

	var order []identity
	parts := map[identity][]declaration{}
	for _, d := range slices.SortedStableFunc(slices.Values(declarations), byPriority) {
		key := identity{d.name, d.isGroup}
		if parts[key] == nil {
			order = append(order, key)
		}
		parts[key] = append(parts[key], d)
	}

	merged := make([]declaration, len(order))
	for i, key := range order {
		var err error
		merged[i], err = mergeParts(parts[key])
		if err != nil {
			return nil, err
		}
	}
	return merged, nil
}

// mergeParts takes the declarations of one host or group, the weakest first.
func mergeParts(parts []declaration) (declaration, error) {
	// The origin is the host's or group's own resource, if it has one.
	own := parts[max(0, slices.IndexFunc(parts, func(d declaration) bool { return !d.isVariable }))]
	merged := declaration{
		origin: own.origin, name: own.name, hostType: own.hostType, module: own.module, isGroup: own.isGroup,
		vars: map[string]any{},
	}

	setBy := map[string]declaration{}
	for _, d := range parts {
		for _, name := range slices.Sorted(maps.Keys(d.vars)) {
			earlier, isSet := setBy[name]
			if isSet && earlier.priority == d.priority && !reflect.DeepEqual(earlier.vars[name], d.vars[name]) {
				return merged, fault.Hint(
					fmt.Errorf("%s and %s give %q different values of %s", earlier.origin, d.origin, d.name, name),
					"give them different names, or one a higher variable_priority")
			}
			merged.vars[name], setBy[name] = d.vars[name], d
		}

		// A weaker value must not stand in for one that is withheld.
		for _, name := range d.withheld {
			delete(merged.vars, name)
		}
		for _, rule := range d.rules {
			if !slices.Contains(merged.rules, rule) {
				merged.rules = append(merged.rules, rule)
			}
		}
		merged.members = append(merged.members, d.members...)
		merged.withheld = append(merged.withheld, d.withheld...)
	}
	return merged, nil
}
