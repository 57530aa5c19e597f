package inventory

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/load"
)

const (
	varAddress  = "ansible_host"
	varResource = "tfout_resource"
	varState    = "tfout_state"
)

// host is one definition of a host, before those that share a name are merged or told apart.
type host struct {
	name string
	// origin is the resource's address, or the place in an output.
	origin string
	state  *load.Loaded
	// distinct marks a machine, which is never merged with another of the same name.
	distinct bool
	vars     ansible.Vars
	groups   []string
	// ownGroups holds, for each group_by path, the groups that the host's own attributes or fields give.
	ownGroups [][]string
	withheld  []string
}

func (h *host) String() string { return h.origin + " in " + h.state.Location }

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
	h.set("tfout_public_ip", known.public)
	h.set("tfout_private_ip", known.private)
	h.set("tfout_ipv6", known.ipv6)
	if tags != nil {
		h.vars["tfout_tags"] = tags
	}
	for _, field := range known.hidden {
		h.withheld = append(h.withheld, "tfout_"+field)
	}
}

// readCommon sets the variables that come straight from a field, and those that the rule names.
func (h *host) readCommon(s subject, from fields, rule *Rule) {
	for _, pair := range [][2]string{{fieldUser, "ansible_user"}, {fieldZone, "tfout_zone"}, {fieldID, "tfout_id"}} {
		text, hidden := s.firstText(from[pair[0]])
		h.set(pair[1], text)
		if hidden {
			h.withheld = append(h.withheld, pair[1])
		}
	}
	if s.hides(from[fieldTags]...) {
		h.withheld = append(h.withheld, "tfout_tags")
	}
	for name, path := range rule.vars {
		name = hostVariableName(name)
		// The whole variable goes, since a list or map with a hole in it would be a wrong value.
		if s.hides(path) {
			h.withheld = append(h.withheld, name)
		} else if found := path.Find(s.values); slices.ContainsFunc(path, func(step jsonvalue.Step) bool { return step.Each }) {
			h.vars[name] = jsonvalue.Encode(append([]any{}, found...))
		} else if len(found) > 0 && (found[0] != nil || !strings.HasPrefix(name, "ansible_")) {
			h.vars[name] = jsonvalue.Encode(found[0])
		}
	}
}

// hostVariableName lets ansible_* through, since on a host those are meant to be obeyed.
func hostVariableName(name string) string {
	if strings.HasPrefix(name, "ansible_") {
		return strings.ReplaceAll(name, "-", "_")
	}
	return ansible.VariableName(name)
}

// place adds the variables and groups that say where a host is from.
func (h *host) place(state *load.Loaded, resourceType string, rule *Rule) {
	h.state = state
	h.set(varResource, h.origin)
	h.set(varState, state.Label())
	h.groups = append(append(h.groups, everyHost), rule.groups...)
	if state.Name != "" {
		h.groups = append(h.groups, safeName("state_"+state.Name))
	}
	if resourceType != "" {
		h.groups = append(h.groups, safeName("type_"+resourceType))
	}
}

// absorb adds another definition of the same host, which may say more but nothing else.
func (h *host) absorb(other *host) error {
	for _, name := range slices.Sorted(maps.Keys(other.vars)) {
		switch ours, theirs := h.vars[name], other.vars[name]; {
		case ours == nil:
			h.vars[name] = theirs
		case string(ours) != string(theirs) && name != varResource && name != varState:
			return fault.Hint(fmt.Errorf("host %q is defined differently by %s and by %s: %s differs", h.name, h, other, name),
				"give the hosts different names, or read one of the two")
		}
	}
	h.groups, h.withheld = append(h.groups, other.groups...), append(h.withheld, other.withheld...)
	return nil
}
