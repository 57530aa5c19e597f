package inventory

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/internal/ref"
	"github.com/tfout/tfout/internal/secrets"
)

// This file keeps secrets out of an inventory. Until the hosts have their names, a variable that is secret waits beside
// the others, with its value. One stage then asks the gate for each.

// secretVariables holds a host's or a group's, by name.
type secretVariables map[string]secretVariable

type secretVariable struct {
	value json.RawMessage
	marks *estate.Marks
	// written is the name that a rule gave it, if that is another.
	written string
}

// with returns the variables with one more. Nil is none, as for nearly every host.
func (s secretVariables) with(name string, variable secretVariable) secretVariables {
	if s == nil {
		s = secretVariables{}
	}
	s[name] = variable
	return s
}

// values names the variables after their owner, which is a host or a group.
func (s secretVariables) values(from *estate.State, owner string) (values []*estate.Value) {
	for name, variable := range s {
		values = append(values, &estate.Value{
			Ref: ref.Ref{Host: owner, Name: name, Alias: variable.written}, From: from,
			JSON: variable.value, Marks: variable.marks,
		})
	}
	return values
}

// release returns vars with the secrets that are allowed, and lists the rest.
func (s secretVariables) release(
	gate secrets.Gate, from *estate.State, owner string, vars ansible.Vars,
) (ansible.Vars, []*estate.Value) {
	if len(s) == 0 {
		return vars, nil
	}

	vars = maps.Clone(vars)
	allowed, withheld := gate.Split(s.values(from, owner), secrets.Shown)
	for _, value := range allowed {
		vars[value.Name] = value.JSON
	}
	return vars, withheld
}

// releaseOnHosts gives each host the secrets that it may have.
func releaseOnHosts(gate secrets.Gate, hosts []*host) (withheld []*estate.Value, err error) {
	for _, h := range hosts {
		var kept []*estate.Value
		h.vars, kept = h.secrets.release(gate, h.state, h.name, h.vars)

		for _, value := range kept {
			switch {
			case h.constant(value.Name) != nil:
			case value.Name == varAddress:
				return nil, fault.HintWith(needsSecret("the ansible_host variable of "+h.String(), value.Marks),
					"release it with %s", fault.Option{Name: "release", Value: value.String()})
			default:
				withheld = append(withheld, value)
			}
		}
	}
	return withheld, nil
}

// releaseOnGroups does the same for the groups that states declare.
func releaseOnGroups(gate secrets.Gate, groups []groupDefinition) (withheld []*estate.Value, err error) {
	for i := range groups {
		group := &groups[i]
		var kept []*estate.Value
		group.vars, kept = group.secrets.release(gate, group.state, group.name, group.vars)

		if at := slices.IndexFunc(kept, func(value *estate.Value) bool { return value.Name == varAddress }); at >= 0 {
			return nil, needsSecret("the ansible_host variable of "+group.origin, kept[at].Marks)
		}
		withheld = append(withheld, kept...)
	}
	return withheld, nil
}

// releasesAll is true for a state whose every secret may be shown, even as a host's name.
func releasesAll(gate secrets.Gate, state *estate.State) bool {
	return gate.Allows(&estate.Value{From: state, Marks: estate.Whole(estate.MarkedByTerraform)}, secrets.Shown)
}

// judgeFor returns what decodes and judges a state's instances.
func judgeFor(selection query.Selection, state *estate.State) func(estate.Instance) estate.Fields {
	if !releasesAll(selection.Gate, state) {
		return selection.Judge.Instance
	}
	return func(instance estate.Instance) estate.Fields {
		return estate.NewFields(jsonvalue.DecodeObject(instance.Attributes), nil)
	}
}

// variableJudge is judgeFor for a value that is to be a variable of some name.
func variableJudge(selection query.Selection, state *estate.State) func(name string, value any) *estate.Marks {
	if releasesAll(selection.Gate, state) {
		return func(string, any) *estate.Marks { return nil }
	}
	return func(name string, value any) *estate.Marks { return selection.Judge.Variable(state, name, value) }
}

// needsSecret is the error for something that the inventory cannot do without, and that Ansible would show.
func needsSecret(what string, marks *estate.Marks) error {
	why := marks.Reason()
	hint := "use another attribute, or release every secret with %s"
	if why.Cause == estate.MarkedByTerraform {
		hint = "wrap it in nonsensitive() in Terraform, or release every secret with %s"
	}
	return fault.HintWith(fmt.Errorf("%s %s", what, why), hint, fault.TurnOn("sensitive"))
}

// checkKeys fails if a map's keys are to be names, and one is a secret.
func checkKeys(what string, marks *estate.Marks) error {
	if marks == nil {
		return nil
	}
	for _, member := range marks.Below {
		if member.Why.Cause == estate.CopyAsKey {
			return needsSecret("a name in "+what, member)
		}
	}
	return nil
}
