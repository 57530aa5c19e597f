package inventory

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/reach"
	"github.com/tfout/tfout/internal/ref"
)

// The variables that tfout sets on a host.
const (
	varAddress  = "ansible_host"
	varResource = "tfout_resource"
	varState    = "tfout_state"
	// TagsVariable holds a machine's tags on every provider.
	TagsVariable = "tfout_tags"
)

// commonVariables maps each field to the variable that holds it on every provider.
var commonVariables = map[string]string{
	hostrule.Tags: TagsVariable, hostrule.Zone: "tfout_zone", hostrule.ID: "tfout_id", hostrule.User: "ansible_user",
	hostrule.PublicIP: "tfout_public_ip", hostrule.PrivateIP: "tfout_private_ip", hostrule.IPv6: "tfout_ipv6",
}

// host is one definition of a host, before those that share a name are merged or told apart.
type host struct {
	name string
	// origin is the resource's address, or the place in an output.
	origin string
	// output is the own name of the output that it is from, if any.
	output string
	state  *estate.State
	// rule is the first that took it.
	rule *hostrule.Rule
	// referenceGroups and isNamedByReference say what a move would change.
	referenceGroups    []string
	isNamedByReference bool
	// distinct marks a machine, which is never merged with another of the same name.
	distinct bool
	// hasTagList is true if its attribute tags is a list.
	hasTagList bool
	identity   Identity
	vars       ansible.Vars
	groups     []string
	// ownValues holds, for each group_by path, what the host's own attributes or fields have there.
	ownValues []groupValues
	// attributes are those that Ansible's expressions name. They are not its variables.
	attributes *namedAttributes
	// noAddress says why it has no address, unless something else has given it one.
	noAddress string
	// notes are for --explain.
	notes []string
	// secrets are its variables that wait to be released.
	secrets secretVariables

	// constants are the rule's `set`. They go over vars once definitions are merged, so that those cannot clash.
	constants map[string]hostrule.Constant
	// ownName is the name before any renaming.
	ownName string
	way     way
	// target is where its tunnel leads, and hostKey the key that its rule pins.
	target  *reach.Target
	hostKey string
}

func (h *host) String() string { return h.origin + " in " + h.state.Location }

// wholeVars returns the variables with the secrets among them. It is for comparing, and never for showing.
func (h *host) wholeVars() ansible.Vars {
	if len(h.secrets) == 0 {
		return h.vars
	}

	whole := maps.Clone(h.vars)
	for name, variable := range h.secrets {
		whole[name] = variable.value
	}
	return whole
}

// constant returns a value under the rule's `set`, or nil.
func (h *host) constant(name string) json.RawMessage { return h.constants[name].JSON }

// set leaves out what is unknown, so that it cannot hide a group's variable.
func (h *host) set(name, text string) {
	if text != "" {
		h.vars[name] = jsonvalue.Quote(text)
	}
}

// note adds to what --explain says of the host. Several hosts may share the earlier notes.
func (h *host) note(format string, args ...any) {
	h.notes = append(slices.Clip(h.notes), fmt.Sprintf(format, args...))
}

// setAddress takes text that parseAddress accepts.
func (h *host) setAddress(text string) {
	address, port, _ := parseAddress(text)
	h.set(varAddress, address)
	if port != 0 {
		h.vars["ansible_port"] = json.RawMessage(strconv.Itoa(port))
	}
}

// setMarked sets a variable, or keeps it among the secrets. It leaves out what is unknown.
func (h *host) setMarked(name string, text markedText) {
	if text.marks == nil {
		h.set(name, text.text)
	} else if text.text != "" {
		h.secrets = h.secrets.with(name, secretVariable{value: jsonvalue.Quote(text.text), marks: text.marks})
	}
}

func (h *host) setKnown(known addresses, tags markedTags) {
	for _, field := range addressFields {
		h.setMarked(commonVariables[field], markedText{known.of(field), known.marksOf(field)})
	}

	// The tags that are public stay, if the rest are withheld.
	if tags.public != nil {
		h.vars[commonVariables[hostrule.Tags]] = tags.public
	}
	if tags.marks != nil {
		h.secrets = h.secrets.with(commonVariables[hostrule.Tags], secretVariable{value: tags.whole, marks: tags.marks})
	}
}

// markedText is text, and its marks if it is secret.
type markedText struct {
	text  string
	marks *estate.Marks
}

// plainFields holds the text of each of plainFieldNames, whose variables come straight from the field.
type plainFields [len(plainFieldNames)]markedText

var plainFieldNames = [...]string{hostrule.User, hostrule.Zone, hostrule.ID}

func readFields(attributes estate.Fields, fields hostrule.Fields) (texts plainFields) {
	for i, field := range plainFieldNames {
		texts[i].text, texts[i].marks = attributes.MarkedText(fields[field]...)
	}
	return texts
}

func (h *host) setFields(texts plainFields) {
	for i, field := range plainFieldNames {
		h.setMarked(commonVariables[field], texts[i])
	}
}

// setRuleVars sets the variables that a rule names. judge has a say too, since some are secret by their names.
func (h *host) setRuleVars(
	attributes estate.Fields, vars map[string]jsonvalue.Path, judge func(string, any) *estate.Marks,
) {
	for written, path := range vars {
		name, found := hostVariableName(written), attributes.Whole().Find(path)
		var value any
		switch {
		case slices.ContainsFunc(path, func(step jsonvalue.Step) bool { return step.Each }):
			value = append([]any{}, found...)
		case len(found) > 0 && (found[0] != nil || !isAnsibleSetting(name)):
			value = found[0]
		default:
			continue
		}

		marks := cmp.Or(attributes.MarksAt(path), judge(name, value))
		h.setVariable(name, secretVariable{jsonvalue.Encode(value), marks, written})
	}
}

// setVariable replaces any earlier value. If a part is secret the whole is, since a list or map with a hole in it would
// be a wrong value.
func (h *host) setVariable(name string, variable secretVariable) {
	delete(h.vars, name)
	delete(h.secrets, name)
	if variable.marks == nil {
		h.vars[name] = variable.value
	} else {
		h.secrets = h.secrets.with(name, variable)
	}
}

// isAnsibleSetting is true for a variable that Ansible obeys, and that is better absent than blank.
func isAnsibleSetting(name string) bool { return strings.HasPrefix(name, "ansible_") }

// hostVariableName lets Ansible's settings through, since on a host those are meant to be obeyed.
func hostVariableName(name string) string {
	if isAnsibleSetting(name) {
		return strings.ReplaceAll(name, "-", "_")
	}
	return ansible.VariableName(name)
}

// place sets the variables and groups that say where a host is from, and what its rule says of all its hosts.
func (h *host) place(state *estate.State, rule *hostrule.Rule, groups []string) {
	h.state, h.rule, h.constants, h.way = state, rule, rule.Set, wayOf(rule)
	h.set(varResource, h.origin)
	h.set(varState, state.Label())
	if h.groups == nil {
		// Shared among the rule's hosts, so it has no room to be added to.
		h.groups = slices.Clip(groups)
	} else {
		h.groups = append(h.groups, groups...)
	}
}

// originGroups returns the groups of every host that a rule takes from a state. An output has no resource type.
func originGroups(state *estate.State, rule *hostrule.Rule, resourceType string) []string {
	groups := append([]string{groupEveryHost}, rule.Groups...)
	if state.Group != "" {
		groups = append(groups, state.Group)
	}
	if state.Name != "" {
		groups = append(groups, stateGroup(state))
	}
	if resourceType != "" {
		groups = append(groups, ref.GroupName("type_"+resourceType))
	}
	return groups
}

// stateGroup holds the hosts of a named state.
func stateGroup(state *estate.State) string { return ref.GroupName("state_" + state.Ref().String()) }
