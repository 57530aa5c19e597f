package inventory

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/query"
)

// The variables that tfout sets on a host.
const (
	varAddress  = "ansible_host"
	varResource = "tfout_resource"
	varState    = "tfout_state"
)

// commonVariables maps each field to the variable that holds it on every provider.
var commonVariables = map[string]string{
	hostrule.Tags: "tfout_tags", hostrule.Zone: "tfout_zone", hostrule.ID: "tfout_id", hostrule.User: "ansible_user",
	hostrule.PublicIP: "tfout_public_ip", hostrule.PrivateIP: "tfout_private_ip", hostrule.IPv6: "tfout_ipv6",
}

// host is one definition of a host, before those that share a name are merged or told apart.
type host struct {
	name string
	// origin is the resource's address, or the place in an output.
	origin string
	state  *query.State
	// distinct marks a machine, which is never merged with another of the same name.
	distinct bool
	vars     ansible.Vars
	groups   []string
	// ownValues holds, for each group_by path, what the host's own attributes or fields have there.
	ownValues [][]string
	// conditionValues is the same for the rule's `where`. hasTagList is true if its attribute tags is a list.
	conditionValues [][]any
	hasTagList      bool
	withheld        []string

	// constants are the rule's `set`. They go over vars once definitions are merged, so that those cannot clash.
	constants ansible.Vars
	// ownName is the name before any renaming, and ruleJump is its rule's `jump`.
	ownName  string
	ruleJump *string
}

func (h host) String() string { return h.origin + " in " + h.state.Location }

// set leaves out what is unknown, so that it cannot hide a group's variable.
func (h *host) set(name, text string) {
	if text != "" {
		h.vars[name] = jsonvalue.Quote(text)
	}
}

// setAddress takes text that parseAddress accepts.
func (h *host) setAddress(text string) {
	address, port, _ := parseAddress(text)
	h.set(varAddress, address)
	if port != 0 {
		h.vars["ansible_port"] = json.RawMessage(strconv.Itoa(port))
	}
}

func (h *host) setKnown(known addresses, tags json.RawMessage) {
	for _, field := range addressFields {
		h.set(commonVariables[field], known.of(field))
	}
	for _, field := range known.hidden {
		h.withheld = append(h.withheld, "tfout_"+field)
	}
	if tags != nil {
		h.vars[commonVariables[hostrule.Tags]] = tags
	}
}

// plainFields holds the text of each of plainFieldNames, whose variables come straight from the field.
type plainFields [len(plainFieldNames)]string

var plainFieldNames = [...]string{hostrule.User, hostrule.Zone, hostrule.ID}

// readFields also notes which fields are withheld.
func (h *host) readFields(attributes query.Attributes, fields hostrule.Fields) (texts plainFields) {
	for i, field := range plainFieldNames {
		var hidden bool
		texts[i], hidden = attributes.TextOrHidden(fields[field]...)
		if hidden {
			h.withheld = append(h.withheld, commonVariables[field])
		}
	}

	if attributes.Hides(fields[hostrule.Tags]...) {
		h.withheld = append(h.withheld, commonVariables[hostrule.Tags])
	}
	return texts
}

func (h *host) setFields(texts plainFields) {
	for i, field := range plainFieldNames {
		h.set(commonVariables[field], texts[i])
	}
}

// setRuleVars sets the variables that a rule names. Those that are released may hold marked values.
func (h *host) setRuleVars(public query.Attributes, vars map[string]jsonvalue.Path, released []string) {
	for written, path := range vars {
		attributes := public
		if slices.Contains(released, written) {
			attributes = public.Whole()
		}

		name, found := hostVariableName(written), attributes.Find(path)
		switch {
		case attributes.Hides(path):
			// The whole variable goes, since a list or map with a hole in it would be a wrong value.
			h.withheld = append(h.withheld, name)
		case slices.ContainsFunc(path, func(step jsonvalue.Step) bool { return step.Each }):
			h.vars[name] = jsonvalue.Encode(append([]any{}, found...))
		case len(found) > 0 && (found[0] != nil || !isAnsibleSetting(name)):
			h.vars[name] = jsonvalue.Encode(found[0])
		}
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
func (h *host) place(state *query.State, rule *hostrule.Rule, groups []string) {
	h.state, h.constants, h.ruleJump = state, rule.Set, rule.Jump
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
func originGroups(state *query.State, rule *hostrule.Rule, resourceType string) []string {
	groups := append([]string{groupEveryHost}, rule.Groups...)
	if state.Group != "" {
		groups = append(groups, state.Group)
	}
	if state.Name != "" {
		groups = append(groups, hostrule.SafeName("state_"+qualifiedName(state)))
	}
	if resourceType != "" {
		groups = append(groups, hostrule.SafeName("type_"+resourceType))
	}
	return groups
}

// qualifiedName is a state's name behind its group's.
func qualifiedName(state *query.State) string {
	if state.Group == "" {
		return state.Name
	}
	return state.Group + "_" + state.Name
}

// markedSensitive is the error for something that a host cannot do without.
func markedSensitive(what string) error {
	return fault.HintWith(fmt.Errorf("%s is marked sensitive", what),
		"wrap it in nonsensitive() in Terraform, or release every secret with %s", fault.TurnOn("sensitive"))
}

// tagsOf merges maps, the earlier winning, or else joins lists. Whichever kind comes first with content decides.
func tagsOf(values []any) json.RawMessage {
	merged := map[string]json.RawMessage{}
	var names []string
	for _, value := range values {
		switch value := value.(type) {
		case map[string]any:
			for key, member := range value {
				if merged[key] == nil && len(names) == 0 {
					merged[key] = jsonvalue.Encode(member)
				}
			}
		case string:
			isSeparator := func(r rune) bool { return r == ',' || r == ';' || r == ' ' }
			names = append(names, strings.FieldsFunc(value, isSeparator)...)
		default:
			names = append(names, jsonvalue.Leaves(value)...)
		}
	}

	switch {
	case len(merged) > 0:
		return jsonvalue.Object(merged)
	case len(names) > 0:
		slices.Sort(names)
		return jsonvalue.Encode(slices.Compact(names))
	}
	return nil
}
