package inventory

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// This file says where each of one host's variables comes from.

// Variable is one that a host has, or would have if it were not withheld.
type Variable struct {
	Name string
	// Value is nil if it is withheld.
	Value json.RawMessage
	From  string
}

// explainer is made before the host's secrets are released, and before it is connected.
type explainer struct {
	in Input
	host
	declared []groupDefinition
}

// newExplainer returns nil if no host has that name.
func newExplainer(in Input, hosts []*host, declared []groupDefinition) *explainer {
	at := slices.IndexFunc(hosts, func(h *host) bool { return h.name == in.ExplainHost })
	if in.ExplainHost == "" || at < 0 {
		return nil
	}

	e := &explainer{in, *hosts[at], declared}
	e.vars = maps.Clone(e.vars)
	return e
}

// explain lists the variables. Of several with one name, the one that Ansible uses comes first.
func (e *explainer) explain(result Result) (variables []Variable) {
	if e == nil {
		return nil
	}

	own := ansible.Vars{}
	maps.Copy(own, result.Inventory.Hosts[e.name])
	maps.Copy(own, result.Inventory.Templates[e.name])
	for name, value := range own {
		variables = append(variables, Variable{name, value, e.originOf(name, value)})
	}
	for name, secret := range e.secrets {
		if _, isOverridden := e.constants[name]; !isOverridden && !bytes.Equal(own[name], secret.value) {
			variables = append(variables, Variable{Name: name, From: e.originOf(name, nil) + withheldSince(secret.marks)})
		}
	}

	isSet := map[string]bool{}
	for _, variable := range variables {
		isSet[variable.Name] = true
	}
	for _, group := range groupsOf(e.name, result.Inventory) {
		for _, variable := range e.groupVariables(group, result) {
			if isSet[variable.Name] && variable.Value != nil {
				variable.From += "; overridden"
			}
			variables, isSet[variable.Name] = append(variables, variable), true
		}
	}
	return variables
}

func withheldSince(marks *estate.Marks) string {
	return "; withheld, since it " + marks.Reason().String()
}

func (e *explainer) originOf(name string, value json.RawMessage) string {
	_, isConstant := e.constants[name]
	_, isSecret := e.secrets[name]
	for written, path := range e.rule.Vars {
		if hostVariableName(written) == name && !isConstant {
			return fmt.Sprintf("%s of %s, by `vars` at %s", path, e.origin, e.rule.Position)
		}
	}

	switch {
	case isConstant:
		return "`set` at " + e.constants[name].Position
	case name == varResource, name == varState:
		return "tfout"
	case name == varAddress && e.vars[name] == nil && !isSecret:
		return "tfout, since the host has no address"
	case e.vars[name] == nil && !isSecret:
		return "how the host is reached"
	case name == varAddress:
		for _, field := range addressFields {
			if value != nil && bytes.Equal(value, e.vars[commonVariables[field]]) {
				return fmt.Sprintf("%s of %s", commonVariables[field], e.origin)
			}
		}
	}
	return e.origin
}

// groupsOf returns a host's groups and those above them, the one whose variables win first.
func groupsOf(name string, inventory ansible.Inventory) []string {
	var own []string
	parents := map[string][]string{}
	for group, contents := range inventory.Groups {
		if slices.Contains(contents.Hosts, name) {
			own = append(own, group)
		}
		for _, child := range contents.Children {
			parents[child] = append(parents[child], group)
		}
	}

	depths := map[string]int{groupAll: 0}
	var depthOf func(group string) int
	depthOf = func(group string) int {
		if _, isKnown := depths[group]; !isKnown {
			depths[group] = 1
			for _, parent := range parents[group] {
				depths[group] = max(depths[group], depthOf(parent)+1)
			}
		}
		return depths[group]
	}
	priorityOf := func(group string) int {
		priority, err := strconv.Atoi(jsonvalue.Text(inventory.Groups[group].Vars[varPriority]))
		if err != nil {
			return 1
		}
		return priority
	}

	groups := slices.Compact(slices.Sorted(slices.Values(append(withAncestors(own, parents), groupAll))))
	slices.SortFunc(groups, func(a, b string) int {
		return cmp.Or(cmp.Compare(depthOf(b), depthOf(a)), cmp.Compare(priorityOf(b), priorityOf(a)), strings.Compare(b, a))
	})
	return groups
}

func (e *explainer) groupVariables(group string, result Result) (variables []Variable) {
	// The outputs of the states that have no group are on all.
	ofStates := group
	if group == groupAll {
		ofStates = ""
	}

	for name, value := range result.Inventory.Groups[group].Vars {
		from := "tfout"
		isIt := func(d groupDefinition) bool { return d.name == group && d.vars[name] != nil }
		if at := slices.IndexFunc(e.declared, isIt); at >= 0 {
			from = e.declared[at].origin
		} else if e.in.Vars[ofStates][name] != nil {
			from = "the outputs of " + e.locationsOf(ofStates, name)
		}
		variables = append(variables, Variable{name, value, from + ", on the group " + group})
	}

	for _, value := range result.Withheld {
		if value.Host == group || value.Host == "" && value.Group == ofStates {
			name := strings.TrimPrefix(value.InGroup(), value.Host+".")
			from := value.From.Location + ", on the group " + group
			variables = append(variables, Variable{Name: name, From: from + withheldSince(value.Marks)})
		}
	}
	return variables
}

// locationsOf returns the states whose outputs make a variable. Under a namespace, that is all of the group's.
func (e *explainer) locationsOf(group, variable string) string {
	var named, all []string
	for _, value := range e.in.Selection.Chosen {
		if value.Group != group {
			continue
		}

		all = append(all, value.From.Location)
		if ansible.VariableName(cmp.Or(value.State, value.Name)) == variable {
			named = append(named, value.From.Location)
		}
	}

	if named == nil {
		named = all
	}
	return fault.List(named)
}
