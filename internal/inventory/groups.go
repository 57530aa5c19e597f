package inventory

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/note"
	"github.com/tfout/tfout/internal/ref"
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
func defineGroups(in Input, declared []groupDefinition, hosts []host) (map[string]ansible.Group, error) {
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
	for i := range hosts {
		ensure(hosts[i].groups...)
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

// grouping is the outcome of group_by.
type grouping struct {
	hosts []host
	// merged holds the groups that have several values, as C and C++ do.
	merged  map[string][]string
	lookups pathLookups
}

// groupBy returns the hosts with a further group for each value at each path.
func groupBy(paths []jsonvalue.Path, hosts []host) (grouping, error) {
	if len(paths) == 0 {
		return grouping{hosts: hosts}, nil
	}

	result := grouping{hosts: slices.Clone(hosts), merged: map[string][]string{}, lookups: pathLookups{}}
	names := map[string]string{}
	for i, h := range hosts {
		values, err := valuesToGroupBy(paths, h, result.lookups)
		if err != nil {
			return grouping{}, err
		}

		groups := slices.Clone(h.groups)
		for _, value := range values {
			if _, known := names[value]; !known {
				names[value] = ref.GroupName(value)
			}
			groups = append(groups, names[value])
		}
		result.hosts[i].groups = groups
	}

	for _, value := range slices.Sorted(maps.Keys(names)) {
		result.merged[names[value]] = append(result.merged[names[value]], value)
	}
	maps.DeleteFunc(result.merged, func(_ string, values []string) bool { return len(values) == 1 })
	return result, nil
}

// groupValues is what one path of group_by gives for a host, as PATH.VALUE. It has marks if it leads to a secret.
type groupValues struct {
	values []string
	marks  *estate.Marks
}

// valuesToGroupBy prefers the common variables, so that tags.Role also finds a label. A secret is an error, since the host
// would be missing from its group.
func valuesToGroupBy(paths []jsonvalue.Path, h host, lookups pathLookups) (values []string, err error) {
	for i, path := range paths {
		common, marks := commonValues(h, path, pathUse{groupBy: path.String()}, lookups)
		values = appendValues(values, path.String(), common)
		if i < len(h.ownValues) && (len(common) == 0 || h.hasOtherTags(path)) {
			values, marks = append(values, h.ownValues[i].values...), cmp.Or(marks, h.ownValues[i].marks)
		}

		if marks != nil {
			return nil, needsSecret(fmt.Sprintf("group_by %s: that of %s", path, h), marks)
		}
	}
	return values, nil
}

// commonValues evaluates a path that starts with a field which every provider has, such as tags or zone. It returns secrets
// too, and then their marks.
func commonValues(h host, path jsonvalue.Path, use pathUse, lookups pathLookups) ([]any, *estate.Marks) {
	fieldsOf := func(raw json.RawMessage) estate.Fields {
		value, _ := jsonvalue.Decode(raw)
		return estate.NewFields(map[string]any{path[0].Key: value}, nil)
	}

	var public []any
	variable := commonVariables[path[0].Key]
	if raw := h.vars[variable]; raw != nil {
		fields := fieldsOf(raw)
		lookups.note(use, []jsonvalue.Path{path}, searchedInObject(fields))
		public = fields.Find(path)
	}

	if secret := h.secrets[variable]; secret.marks != nil {
		if whole := fieldsOf(secret.value).Find(path); len(whole) > 0 && !reflect.DeepEqual(whole, public) {
			lookups.noteFound(use, path)
			return whole, cmp.Or(secret.marks.At(path[1:]), secret.marks)
		}
	}
	return public, nil
}

// hasOtherTags is true for the path tags on a machine that has a list of them beside its map of labels, as Google's do.
func (h host) hasOtherTags(path jsonvalue.Path) bool {
	hasTagMap := bytes.HasPrefix(h.vars[commonVariables[hostrule.Tags]], []byte("{"))
	return path[0].Key == hostrule.Tags && h.hasTagList && hasTagMap
}

// ownGroupValues evaluates each group_by path on a host's own attributes or fields.
func ownGroupValues(paths []jsonvalue.Path, searched searchedIn, lookups pathLookups) (own []groupValues) {
	for _, path := range paths {
		found, marks := searched.find(path, pathUse{groupBy: path.String()}, lookups)
		own = append(own, groupValues{appendValues(nil, path.String(), found), marks})
	}
	return own
}

// enclosingModules returns each module that a resource is in, with and without its key: module.app["eu"].module.db
// gives app, app["eu"] and app["eu"].module.db.
func enclosingModules(module string) (names []any) {
	inside := ""
	for _, step := range ref.ModuleSteps(module) {
		name, _, isKeyed := strings.Cut(step, "[")
		if isKeyed {
			names = append(names, strings.TrimPrefix(inside+name, "module."))
		}
		names, inside = append(names, strings.TrimPrefix(inside+step, "module.")), inside+step+"."
	}
	return names
}

// ownPath drops the `attributes.` that reaches an attribute whose name is also a common one.
func ownPath(path jsonvalue.Path) jsonvalue.Path {
	if len(path) > 1 && path[0].Key == "attributes" && !path[1].Each {
		return path[1:]
	}
	return path
}

// appendValues adds PREFIX.VALUE for each scalar, each element of a list, and each entry of a map.
func appendValues(values []string, prefix string, found []any) []string {
	for _, value := range found {
		switch value := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				values = appendValues(values, prefix+"."+key, []any{value[key]})
			}
		case []any:
			values = appendValues(values, prefix, value)
		default:
			for _, text := range jsonvalue.Leaves(value) {
				values = append(values, prefix+"."+text)
			}
		}
	}
	return values
}

func warnOfGroups(notes note.Sink, grouped grouping) {
	for _, name := range slices.Sorted(maps.Keys(grouped.merged)) {
		notes.Warnf("group %s merges the hosts of %s, since a group's name has only letters, digits and _",
			name, fault.List(grouped.merged[name]))
	}
}

// checkGroupBy refuses a path that no host has anything to look in for.
func checkGroupBy(paths []jsonvalue.Path, hosts []host, lookups pathLookups) error {
	for _, path := range paths {
		if use := (pathUse{groupBy: path.String()}); len(hosts) > 0 && lookups[use] == nil {
			return fault.Hint(fmt.Errorf("%s makes no group, since every host is a plain address", use),
				"output objects with those fields, or give the rule a `group`")
		}
	}
	return nil
}
