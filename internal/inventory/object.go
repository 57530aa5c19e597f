package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// This file reads one entry of an output as a host.

// usualKeys are the names that people give the fields of a host object, best first.
var usualKeys = map[string][]string{
	hostrule.Name:      {"name", "hostname", "inventory_hostname", "host_name"},
	hostrule.Address:   {"ip", "ip_address", "ipv4", "ipv4_address", "address", "fqdn", "dns_name"},
	hostrule.PublicIP:  {"public_ip", "public_ipv4", "public_ip_address", "external_ip", "floating_ip"},
	hostrule.PrivateIP: {"private_ip", "private_ipv4", "private_ip_address", "internal_ip"},
	hostrule.IPv6:      {"ipv6", "ipv6_address", "public_ipv6"},
	hostrule.Tags:      {"tags", "labels"},
	hostrule.Zone:      {"zone", "availability_zone"},
	hostrule.ID:        {"id"},
}

// keyHost is an object's address to some people, and to others the hypervisor that the machine runs on.
const keyHost = "host"

// groupPaths put a host object in groups.
var groupPaths = keyPaths("ansible_group", "ansible_groups", "groups")

func addressKeys() []string {
	return slices.Concat([]string{varAddress, keyHost}, usualKeys[hostrule.Address],
		usualKeys[hostrule.PublicIP], usualKeys[hostrule.PrivateIP], usualKeys[hostrule.IPv6])
}

// objectReader reads the entries of one rule, and records how its paths fare.
type objectReader struct {
	plan   Plan
	rule   *hostrule.Rule
	source hostSource
	// fields are the rule's own, over the usual ones.
	fields  hostrule.Fields
	lookups pathLookups
}

func newObjectReader(plan Plan, rule *hostrule.Rule, source hostSource) objectReader {
	fields := hostrule.Fields{}
	for field, keys := range usualKeys {
		fields[field] = keyPaths(keys...)
	}
	maps.Copy(fields, rule.Fields)
	return objectReader{plan, rule, source, fields, pathLookups{}}
}

// read returns an entry's host, still without its address.
func (r objectReader) read(e entry, fields estate.Fields) (*host, error) {
	h := &host{name: e.name, origin: e.origin, vars: ansible.Vars{}, state: r.source.state, way: wayOf(r.rule)}
	switch e.value.(type) {
	case nil:
		return h, nil
	case string:
		if len(r.rule.Fields) > 0 || r.rule.Where != nil {
			return h, fault.Hint(
				fmt.Errorf("%s is a plain address, so it has none of the fields that the rule names", e.origin),
				"a constant goes under `set`, as in `set: {ansible_user: root}`")
		}
		return h, nil
	case map[string]any:
		return h, r.readObject(h, e, fields)
	}
	return h, fault.Hint(fmt.Errorf("%s is %s, not an address or a host object", e.origin, jsonvalue.Kind(e.value)),
		"point the rule at the part that holds the hosts, with a path such as OUTPUT.KEY or OUTPUT[].KEY")
}

// readObject gives h its name, groups and variables.
func (r objectReader) readObject(h *host, e entry, object estate.Fields) error {
	searched := searchedInObject(object)
	r.lookups.noteRule(r.rule, searched)
	_, via := h.wanted()
	if len(object.Whole().Find(keyPaths(addressKeys()...)...)) == 0 && !r.rule.HasAddress() && via.Type == "" {
		keys := strings.Join(slices.Sorted(maps.Keys(object.Object())), ", ")
		return fault.Hint(fmt.Errorf("%s has no field that looks like an address", h.origin),
			"name one with `address:` in the config file's rule; it has "+keys)
	}

	// A map's key is a better name than any guess, and an object's own field is better than the output's name.
	if !e.isKeyed || r.rule.Fields[hostrule.Name] != nil {
		name, marks := object.MarkedText(r.fields[hostrule.Name]...)
		if marks != nil {
			return needsSecret("the name of "+h.origin, marks)
		}
		h.name = cmp.Or(name, h.name)
	}
	if marks := object.MarksAt(groupPaths...); marks != nil {
		return needsSecret("the list of groups of "+h.origin, marks)
	}
	for _, text := range object.Texts(groupPaths...) {
		h.groups = append(h.groups, strings.Fields(strings.ReplaceAll(text, ",", " "))...)
	}

	if err := h.setObjectVars(object); err != nil {
		return fmt.Errorf("%s: %w", h.origin, err)
	}
	var known addresses
	known.read(object, r.fields, nil)
	h.setKnown(known, findTags(object, r.fields[hostrule.Tags]).merged())
	h.setFields(readFields(object, r.fields))
	h.setRuleVars(object, r.rule.Vars, r.source.marksOf)

	h.ownValues = ownGroupValues(r.plan.GroupBy, searched, r.lookups)
	return nil
}

// setObjectVars makes each field a variable.
func (h *host) setObjectVars(object estate.Fields) error {
	whole, owners := object.Whole().Object(), map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(whole)) {
		name, value := hostVariableName(key), whole[key]
		if earlier, taken := owners[name]; taken {
			return fmt.Errorf("fields %q and %q would both be the variable %s", earlier, key, name)
		}
		owners[name] = key

		isBlankSetting := isAnsibleSetting(name) && (value == nil || value == "")
		// Ansible warns of a variable called name, and inventory_hostname already holds it.
		repeatsName := (key == "name" || key == "inventory_hostname") && value == h.name
		if !isBlankSetting && !repeatsName {
			h.setVariable(name, secretVariable{jsonvalue.Encode(value), object.MarksAt(jsonvalue.KeyPath(key)), key})
		}
	}
	return nil
}

// address returns an entry's address as written, which may be blank.
func (r objectReader) address(h *host, e entry, object estate.Fields) (string, error) {
	if _, isObject := e.value.(map[string]any); !isObject {
		text, _ := e.value.(string)
		return strings.TrimSpace(text), nil
	}

	// Chosen among the secrets too, so that another address never stands in for one.
	address, err := r.chooseAddress(h, object.Whole())
	if marks := r.source.marksOf("", address); err == nil && marks != nil {
		return "", needsSecret("the address of "+h.origin, marks)
	}
	return address, err
}

func (r objectReader) chooseAddress(h *host, object estate.Fields) (string, error) {
	if paths := r.rule.Fields[hostrule.Address]; paths != nil {
		return cmp.Or(namedAddress(object.Texts(paths...)), object.Text(paths...)), nil
	}
	if address := object.Text(jsonvalue.KeyPath(varAddress)); address != "" {
		return address, nil
	}

	if _, _, isValid := parseAddress(h.name); isValid && r.plan.Prefer == hostrule.Name {
		return h.name, nil
	}

	hostField := object.Text(jsonvalue.KeyPath(keyHost))
	firstLabel, _, _ := strings.Cut(hostField, ".")
	isOwnName := hostField != "" && (strings.EqualFold(firstLabel, h.name) || strings.EqualFold(hostField, h.name))
	hasBlankField := false
	for _, field := range addressOrder(r.plan.preference(h)) {
		// A field such as ipv6 may be a switch.
		texts := slices.DeleteFunc(object.Texts(r.fields[field]...), func(text string) bool {
			return text == "true" || text == "false"
		})
		switch {
		case len(texts) > 0:
			return texts[0], nil
		case field == hostrule.Address && isOwnName:
			return hostField, nil
		case field != hostrule.IPv6 && len(object.Find(r.fields[field]...)) > 0:
			hasBlankField = true
		}
	}

	if hostField != "" && hasBlankField {
		return "", fault.Hint(
			fmt.Errorf("%s has a blank address, and its field host could be the machine or what it runs on", h.origin),
			"name the right field with `address:` in the config file's rule")
	}
	return hostField, nil
}
