package inventory

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// everyHost is the group of all hosts from state.
const everyHost = "tfout"

// commonVariables maps the start of a group_by path to the variable that means the same on every provider.
var commonVariables = map[string]string{
	fieldTags: "tfout_tags", fieldZone: "tfout_zone", fieldID: "tfout_id", fieldUser: "ansible_user",
	fieldPublicIP: "tfout_public_ip", fieldPrivateIP: "tfout_private_ip", fieldIPv6: "tfout_ipv6",
}

// safeName returns a group name that Ansible accepts without a warning: each run of other characters is one _.
func safeName(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	name := strings.Join(words, "_")
	if initial, _ := utf8.DecodeRuneInString(name); unicode.IsDigit(initial) {
		return "_" + name
	}
	return name
}

// safeHostName keeps dots and dashes too. What goes is what a host pattern would split on or expand.
func safeHostName(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return !strings.ContainsRune("_.-", r) && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}), "_")
}

// ownPath drops the `attributes.` that reaches an attribute whose name is also a common one.
func ownPath(path jsonvalue.Path) jsonvalue.Path {
	if len(path) > 1 && path[0].Key == "attributes" && !path[1].Each {
		return path[1:]
	}
	return path
}

func groupByAsker(path jsonvalue.Path) string { return "group_by " + path.String() }

// ownGroups evaluates each group_by path on a host's own attributes or fields.
func (b *Builder) ownGroups(s subject, checked spelling, topLevel func() []string) [][]string {
	var groups [][]string
	for _, path := range b.plan.GroupBy {
		own := []jsonvalue.Path{ownPath(path)}
		checked.note(groupByAsker(path), own, s, topLevel)
		groups = append(groups, groupNames(path.String(), s.find(own), nil))
	}
	return groups
}

// keyedGroups returns a host's PATH.VALUE for each group_by path. It prefers the common variables, so that tags.Role
// also finds a label.
func (b *build) keyedGroups(h *host) (values []string) {
	for i, path := range b.plan.GroupBy {
		if raw := h.vars[commonVariables[path[0].Key]]; raw != nil {
			common := subject{values: map[string]any{path[0].Key: decode(raw)}}
			b.spelling.note(groupByAsker(path), []jsonvalue.Path{path}, common, nil)
			if found := path.Find(common.values); len(found) > 0 {
				values = groupNames(path.String(), found, values)
				continue
			}
		}
		if i < len(h.ownGroups) {
			values = append(values, h.ownGroups[i]...)
		}
	}
	h.ownGroups = nil
	return values
}

// groupValues holds the name of the group for each PATH.VALUE.
type groupValues map[string]string

func (g groupValues) name(value string) string {
	if _, known := g[value]; !known {
		g[value] = safeName(value)
	}
	return g[value]
}

// merged returns the groups that have several values, as C and C++ do.
func (g groupValues) merged() map[string][]string {
	byName := map[string][]string{}
	for _, value := range slices.Sorted(maps.Keys(g)) {
		byName[g[value]] = append(byName[g[value]], value)
	}
	maps.DeleteFunc(byName, func(_ string, values []string) bool { return len(values) == 1 })
	return byName
}

// checkNamesakes refuses a host with a group's name, unless that group is the host alone. Ansible takes the name for
// the host, so a play meant for the group would run on the wrong machines.
func checkNamesakes(inventory ansible.Inventory, hosts []*host) error {
	for _, h := range hosts {
		if inventory.Groups[h.name] == nil && h.name != "ungrouped" {
			continue
		}

		group := h.name
		if group == "all" {
			group = everyHost
		}
		members := map[string]bool{}
		addMembers(inventory, group, members, map[string]bool{})
		if len(members) != 1 || !members[h.name] {
			return fault.Hint(
				fmt.Errorf("host %q, from %s, has the name of a group, so `hosts: %[1]s` would select it and not the group", h.name, h),
				"rename the host or the group")
		}
	}
	return nil
}

func addMembers(inventory ansible.Inventory, name string, members, visited map[string]bool) {
	group := inventory.Groups[name]
	if group == nil || visited[name] {
		return
	}

	visited[name] = true
	for _, host := range group.Hosts {
		members[host] = true
	}
	for _, child := range group.Children {
		addMembers(inventory, child, members, visited)
	}
}

// groupNames gives a group for each scalar, each element of a list, and each entry of a map.
func groupNames(prefix string, values []any, names []string) []string {
	for _, value := range values {
		switch value := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				names = groupNames(prefix+"."+key, []any{value[key]}, names)
			}
		case []any:
			names = groupNames(prefix, value, names)
		default:
			if text := first(leaves([]any{value}, nil)); text != "" {
				names = append(names, prefix+"."+text)
			}
		}
	}
	return names
}

func (b *build) group(name string) *ansible.Group {
	if b.Inventory.Groups[name] == nil {
		b.Inventory.Groups[name] = &ansible.Group{Vars: ansible.Vars{}}
	}
	return b.Inventory.Groups[name]
}

func (b *build) setGroupVars(name string, vars ansible.Vars, origin string) error {
	group := b.group(name)
	if len(group.Vars) == 0 {
		group.Vars, b.groupOrigins[name] = vars, origin
		return nil
	}
	for _, variable := range slices.Sorted(maps.Keys(vars)) {
		if earlier := group.Vars[variable]; earlier != nil && string(earlier) != string(vars[variable]) {
			return fault.Hint(fmt.Errorf("group %q gets different values of %s from %s and from %s", name, variable, b.groupOrigins[name], origin),
				"rename one of them")
		}
		group.Vars[variable] = vars[variable]
	}
	return nil
}

// checkCycles fails here, with a reason, where Ansible would only warn and carry on with half an inventory.
func (b *build) checkCycles() error {
	finished := map[string]bool{}
	var visit func(name string) error
	visit = func(name string) error {
		if done, started := finished[name]; started {
			if !done {
				return fmt.Errorf("group %q is among its own descendants", name)
			}
			return nil
		}
		finished[name] = false
		for _, child := range b.Inventory.Groups[name].Children {
			if err := visit(child); err != nil {
				return err
			}
		}
		finished[name] = true
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(b.Inventory.Groups)) {
		if err := visit(name); err != nil {
			return err
		}
	}
	return nil
}
