package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/ref"
)

// entry is one would-be host in an output: an address or an object.
type entry struct {
	value  any
	origin string
	// name is what the entry's place gives it, if anything. isKeyed is true when that is a map's key.
	name    string
	isKeyed bool
}

// fromOutput gives the hosts of one `output` rule in one scope. written is the rule's name for the output.
func fromOutput(
	plan Plan, rule *hostrule.Rule, written ref.Name, output *estate.Value, scope outputScope,
) (findings, error) {
	source := hostSource{scope: scope, state: output.From, released: map[string]bool{}}
	value, err := source.decode(output, wholeOutput)
	if err == nil && rule.Zip != nil {
		value, err = zip(rule, value, source)
	}
	if err != nil {
		return findings{}, err
	}

	name := cmp.Or(written.Steps()[len(written.Steps())-1].Key, output.Name)
	entries, isSingle, err := splitEntries(rule, value, name)
	if err != nil {
		return findings{}, err
	}
	found, err := fromEntries(plan, rule, source, entries)
	if err != nil {
		return findings{}, err
	}
	for _, h := range found.hosts {
		h.output = output.OwnName
	}

	switch {
	case isSingle && len(found.hosts) == 1 && found.hosts[0].name == name:
		// tfout chose this name, so it must give way to a group's.
		if written.IsInAnyState() && output.State != "" {
			name = output.State + "_" + name
		}
		found.hosts[0].name = ref.HostName(name)
		found.hosts[0].distinct = true
	case !isSingle && rule.Groups == nil:
		group := outputGroup(name)
		found.groups = []groupDefinition{{name: group}}
		for _, h := range found.hosts {
			h.groups = append(h.groups, group)
		}
	}
	return found, nil
}

// zip pairs lists by index into objects, with the rule's own list as the field ip.
func zip(rule *hostrule.Rule, value any, source hostSource) (any, error) {
	list, isList := value.([]any)
	objects := make([]any, len(list))
	for i, element := range list {
		if _, isObject := element.(map[string]any); !isObject {
			element = map[string]any{"ip": element}
		}
		objects[i] = element
	}

	for _, field := range slices.Sorted(maps.Keys(rule.Zip)) {
		output, err := source.scope.resolver.Resolve(rule.Zip[field])
		if err != nil {
			return nil, err
		}
		otherValue, err := source.decode(output, field)
		if err != nil {
			return nil, err
		}

		other, otherIsList := otherValue.([]any)
		if !isList || !otherIsList || len(other) != len(list) {
			return nil, fmt.Errorf("zip needs outputs %q and %q to be lists of the same length",
				rule.Output, rule.Zip[field])
		}

		for i, element := range other {
			objects[i].(map[string]any)[field] = element
		}
	}

	if !isList {
		return value, nil
	}
	return objects, nil
}

// splitEntries splits an output into hosts. isSingle is true when it is one host, and not a collection of them.
func splitEntries(rule *hostrule.Rule, value any, name string) (entries []entry, isSingle bool, err error) {
	origin := "output." + rule.Output
	switch value := value.(type) {
	case []any:
		return listEntries(value, origin), false, nil
	case map[string]any:
		isSingle, err = isOneHost(rule, value)
		if err != nil || !isSingle {
			return tableEntries(value, origin), false, err
		}
	}

	// A rule that ends in ["key"] picks one entry of a table.
	picksKey := strings.HasSuffix(rule.Output, `"]`)
	return []entry{{value: value, origin: origin, name: name, isKeyed: picksKey}}, true, nil
}

// listEntries flattens lists of lists, which is what a splat over modules gives.
func listEntries(list []any, origin string) (entries []entry) {
	for i, element := range list {
		place := origin + "[" + strconv.Itoa(i) + "]"
		if inner, isList := element.([]any); isList {
			entries = append(entries, listEntries(inner, place)...)
		} else {
			entries = append(entries, entry{value: element, origin: place})
		}
	}
	return entries
}

func tableEntries(table map[string]any, origin string) (entries []entry) {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		place := origin + "[" + strconv.Quote(key) + "]"
		entries = append(entries, entry{value: table[key], origin: place, name: key, isKeyed: true})
	}
	return entries
}

// isOneHost tells one host's fields from a table of hosts, and refuses to guess.
func isOneHost(rule *hostrule.Rule, members map[string]any) (bool, error) {
	isText := func(key string) bool {
		_, isString := members[key].(string)
		return isString
	}
	startsAtText := func(path jsonvalue.Path) bool { return isText(path[0].Key) }

	switch {
	case rule.Shape != "":
		return rule.Shape == hostrule.ShapeHost, nil
	case slices.ContainsFunc(rule.Fields[hostrule.Address], startsAtText), isText(varAddress):
		return true, nil
	case slices.ContainsFunc(addressKeys(), isText):
		return false, fault.Hint(
			fmt.Errorf("output %q could be one host's fields, or a table of names and addresses", rule.Output),
			"say which in the config file's rule, with `shape: host` or `shape: table`")
	}
	return false, nil
}

func fromEntries(plan Plan, rule *hostrule.Rule, source hostSource, entries []entry) (findings, error) {
	state := source.state
	reader := newObjectReader(plan, rule, source)
	groups := originGroups(state, rule, "")
	found := findings{lookups: []pathLookups{reader.lookups}}

	for _, e := range entries {
		fields, err := source.judge(rule, e)
		if err != nil {
			return findings{}, err
		}
		h, err := reader.read(e, fields)
		if err != nil {
			return findings{}, err
		}
		tested := testedHost{host: h, searched: searchedInObject(fields)}
		if reason := tested.unmet(plan.conditions[rule], reader.lookups); reason != "" {
			passed := PassedOver{Origin: e.origin, State: state.Label(), Reason: reason, isUnmet: true}
			found.passedOver, found.refusing = append(found.passedOver, passed), []*hostrule.Rule{rule}
			continue
		}

		address, err := reader.address(h, e, fields)
		if err != nil {
			return findings{}, err
		}
		switch _, _, isValid := parseAddress(address); {
		case address == "" && (h.name == "" || e.value == nil || e.value == "" && !e.isKeyed):
			// Null, or blank text with no name of its own, is how Terraform says that a machine was not made.
			found.passedOver = append(found.passedOver, missed(state, e.origin, "it has no address"))
			if !rule.Optional {
				found.blank = append(found.blank, e.origin)
			}
			continue
		case address == "":
			h.noAddress = "its entry in the output has none"
		case !isValid:
			return findings{}, notAnAddress(rule, e, address)
		default:
			h.setAddress(address)
		}

		h.name = cmp.Or(h.name, nameOfAddress(address))
		h.place(state, rule, groups)
		if err := h.readAccess(fields, reader.fields); err != nil {
			return findings{}, err
		}
		found.hosts = append(found.hosts, h)
	}

	if len(found.hosts) > 0 {
		found.matched = []*hostrule.Rule{rule}
	}
	markNamesakes(found.hosts)
	return found, nil
}

// nameOfAddress keeps a port, which tells apart the hosts behind one address, and the brackets that a port needs.
func nameOfAddress(text string) string {
	if address, port, _ := parseAddress(text); port == 0 {
		return address
	}
	return text
}

func notAnAddress(rule *hostrule.Rule, e entry, text string) error {
	hint := "an address is an IP address or a DNS name, with an optional :PORT"
	if strings.Contains(text, "\n") {
		hint = "if it is a whole inventory, write that out with `tfout get " + rule.Output + " > inventory`"
	}
	return fault.Hint(fmt.Errorf("%s does not hold an address", e.origin), hint)
}

// markNamesakes treats objects of one list that share a name, and not an address, as the different machines they are.
func markNamesakes(hosts []*host) {
	firstAddress, shared := map[string]string{}, map[string]bool{}
	for _, h := range hosts {
		address := string(h.vars[varAddress])
		if earlier, seen := firstAddress[h.name]; !seen {
			firstAddress[h.name] = address
		} else if earlier != address {
			shared[h.name] = true
		}
	}

	for _, h := range hosts {
		h.distinct = shared[h.name]
	}
}

// outputGroup is the output's own name, unless Ansible has that.
func outputGroup(output string) string {
	name := ref.GroupName(output)
	if name == groupAll || name == groupUngrouped {
		return name + "_hosts"
	}
	return name
}
