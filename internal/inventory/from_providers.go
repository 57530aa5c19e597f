package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/ref"
)

// The resources of the ansible/ansible and nbering/ansible providers, which share type names and differ in their
// attributes. The names of hosts and groups in them are the user's own, and pass unchanged.
const (
	typeHost     = "ansible_host"
	typeGroup    = "ansible_group"
	typeHostVar  = "ansible_host_var"
	typeGroupVar = "ansible_group_var"
)

// declaringTypes are those of the resources, and of the data source.
var declaringTypes = []string{typeHost, typeGroup, typeHostVar, typeGroupVar, typeInventory}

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
	case !isProviderType(resourceType):
		return false
	case rule.ByAddress():
		return !rule.ReadsAttributes()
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
	members []string
	// vars has the secrets too, and marks says which those are.
	vars  map[string]any
	marks map[string]*estate.Marks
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

// readDeclarations reads a resource of the Ansible providers, or their data source. judge has a say in each variable,
// since some are secret by their names.
func readDeclarations(
	instance declaringInstance, attributes estate.Fields, judge func(string, any) *estate.Marks,
) ([]declaration, error) {
	if instance.Type == typeInventory {
		return readInventory(instance, attributes)
	}

	d := declaration{
		rules: instance.rules, origin: instance.Address, name: attributes.Text(declaredName...),
		hostType: typeHost, module: instance.Module,
		isGroup:    instance.Type == typeGroup || instance.Type == typeGroupVar,
		isVariable: instance.Type == typeHostVar || instance.Type == typeGroupVar,
		priority:   defaultPriority, members: attributes.Texts(declaredMembers...),
	}
	if given, err := strconv.Atoi(attributes.Text(declaredPriority)); err == nil {
		d.priority = given
	} else if d.isVariable {
		d.priority = defaultVariablePriority
	}

	nameMarks := cmp.Or(attributes.MarksAt(declaredName...), attributes.MarksAt(declaredKey))
	switch {
	case nameMarks != nil:
		return nil, needsSecret("the name of "+d.origin, nameMarks)
	case attributes.MarksAt(declaredMembers...) != nil:
		return nil, needsSecret("the list of groups of "+d.origin, attributes.MarksAt(declaredMembers...))
	case d.name == "":
		return nil, fmt.Errorf("%s has no name", d.origin)
	}

	for _, path := range declaredVars {
		if err := d.addVariables(attributes, path); err != nil {
			return nil, err
		}
	}
	for _, value := range attributes.Whole().Find(declaredValue) {
		name := attributes.Text(declaredKey)
		d.setVariable(name, value, cmp.Or(attributes.MarksAt(declaredValue), judge(name, value)))
	}
	return []declaration{d}, nil
}

// addVariables takes each member of the map at a path for a variable.
func (d *declaration) addVariables(attributes estate.Fields, path jsonvalue.Path) error {
	marks := attributes.MarksAt(path)
	for _, found := range attributes.Whole().Find(path) {
		variables, _ := found.(map[string]any)
		for name, value := range variables {
			d.setVariable(name, value, marks.Member(name))
		}
	}
	return checkKeys(d.origin, marks)
}

func (d *declaration) setVariable(name string, value any, marks *estate.Marks) {
	if d.vars == nil {
		d.vars, d.marks = map[string]any{}, map[string]*estate.Marks{}
	}
	d.vars[name], d.marks[name] = value, marks
}

// fields is what group_by can name: a variable alone, or by the attribute that holds it.
func (d declaration) fields() estate.Fields {
	fields := map[string]any{}
	var marks, ofVariables *estate.Marks
	for name, value := range d.vars {
		fields[name], marks, ofVariables = value, marks.With(name, d.marks[name]), ofVariables.With(name, d.marks[name])
	}

	fields["variables"], fields["vars"] = d.vars, d.vars
	return estate.NewFields(fields, marks.With("variables", ofVariables).With("vars", ofVariables))
}

// fromDeclarations gives one state's declared hosts and groups.
func fromDeclarations(plan Plan, state *estate.State, resources resources) (findings, error) {
	merged, err := mergeDeclarations(thatApply(resources.declarations))
	if err != nil {
		return findings{}, err
	}

	lookups := pathLookups{}
	found := findings{lookups: []pathLookups{lookups}}
	for _, d := range merged {
		h := host{name: d.name, origin: d.origin, vars: ansible.Vars{}, groups: d.members}
		renamed, err := h.setDeclaredVars(d, resources.judgeVariable)
		if err := cmp.Or(err, checkDeclaredName(d)); err != nil {
			return findings{}, err
		}
		found.renamed = append(found.renamed, renamed...)

		if d.isGroup {
			found.groups = append(found.groups, groupDefinition{
				name: d.name, origin: d.origin + " in " + state.Location, state: state,
				vars: h.vars, secrets: h.secrets, children: d.members,
			})
			continue
		}

		if len(plan.GroupBy) > 0 {
			h.ownValues = ownGroupValues(plan.GroupBy, searchedIn{attributes: d.fields(), address: d.origin}, lookups)
		}
		for _, rule := range d.rules {
			placed := h
			placed.groups = slices.Clip(h.groups)
			placed.place(state, rule, originGroups(state, rule, d.hostType))
			if err := placed.readDeclaredAccess(d, rule); err != nil {
				return findings{}, err
			}
			found.hosts = append(found.hosts, &placed)
		}
		found.matched = append(found.matched, d.rules...)
	}
	return found, nil
}

// setDeclaredVars keeps each name that Ansible accepts, and renames the rest as it does outputs.
func (h *host) setDeclaredVars(
	d declaration, judge func(string, any) *estate.Marks,
) (renamed []ansible.Rename, err error) {
	owners := map[string]string{}
	for _, written := range slices.Sorted(maps.Keys(d.vars)) {
		name, value, marks := written, d.vars[written], d.marks[written]
		if !ansible.IsValidName(written) {
			name = hostVariableName(ref.Identifier(written))
			marks = cmp.Or(marks, judge(name, value))
			renamed = append(renamed, ansible.Rename{Output: written, Variable: name})
		}

		if earlier, isTaken := owners[name]; isTaken {
			return nil, fmt.Errorf("%s: %q and %q would both be the variable %s", d.origin, earlier, written, name)
		}
		owners[name] = written
		h.setVariable(name, secretVariable{jsonvalue.Encode(value), marks, written})
	}
	return renamed, nil
}

// checkDeclaredName refuses a name that Ansible would connect to, and that is several addresses or none.
func checkDeclaredName(d declaration) error {
	hasAddress := d.vars[varAddress] != nil || d.vars["ansible_ssh_host"] != nil ||
		slices.ContainsFunc(d.rules, func(rule *hostrule.Rule) bool { return rule.Set[varAddress].JSON != nil })
	if d.isGroup || hasAddress || !strings.ContainsAny(d.name, ",; \t\r\n") {
		return nil
	}
	return fault.Hint(
		fmt.Errorf("%s has no ansible_host variable, so its name is its address, and %q is not one address",
			d.origin, d.name),
		"declare one host for each machine, with for_each or count")
}

// thatApply leaves out the groups and variables that no rule covers, unless they are beside or above a host that one
// does. So a rule for module.prod gets the root's groups, and not those of module.dev.
func thatApply(declarations []declaration) []declaration {
	hasHostInside, isTaken := map[string]bool{}, map[string]bool{}
	for _, d := range declarations {
		if d.isHost() {
			hasHostInside[""], isTaken[d.name] = true, true
			steps := ref.ModuleSteps(d.module)
			for depth := range steps {
				hasHostInside[strings.Join(steps[:depth+1], ".")] = true
			}
		}
	}

	return slices.DeleteFunc(slices.Clone(declarations), func(d declaration) bool {
		isAboutTaken := hasHostInside[d.module] && (d.isGroup || isTaken[d.name])
		return len(d.rules) == 0 && !isAboutTaken
	})
}

func (d declaration) isHost() bool { return !d.isGroup && !d.isVariable }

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

			marks := d.marks[name]
			if isSet && reflect.DeepEqual(earlier.vars[name], d.vars[name]) {
				marks = cmp.Or(marks, merged.marks[name])
			}
			merged.setVariable(name, d.vars[name], marks)
			setBy[name] = d
		}

		for _, rule := range d.rules {
			if !slices.Contains(merged.rules, rule) {
				merged.rules = append(merged.rules, rule)
			}
		}
		merged.members = append(merged.members, d.members...)
	}
	return merged, nil
}
