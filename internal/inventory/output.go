package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/outputs"
)

// usualFields are the names that people give the fields of a host object, best first.
var usualFields = map[string][]string{
	fieldName:      {"name", "hostname", "inventory_hostname", "host_name"},
	fieldAddress:   {"ip", "ip_address", "ipv4", "ipv4_address", "address", "fqdn", "dns_name"},
	fieldPublicIP:  {"public_ip", "public_ipv4", "public_ip_address", "external_ip", "floating_ip"},
	fieldPrivateIP: {"private_ip", "private_ipv4", "private_ip_address", "internal_ip"},
	fieldIPv6:      {"ipv6", "ipv6_address", "public_ipv6"},
	fieldTags:      {"tags", "labels"},
	fieldZone:      {"zone", "availability_zone"},
	fieldID:        {"id"},
}

// fieldHost is an object's address to some people, and to others the hypervisor that the machine runs on.
const fieldHost = "host"

// groupFields put a host object in groups.
var groupFields = keyPaths([]string{"ansible_group", "ansible_groups", "groups"})

func keyPaths(keys []string) (paths []jsonvalue.Path) {
	for _, key := range keys {
		paths = append(paths, jsonvalue.Path{{Key: key}})
	}
	return paths
}

func addressFieldNames() []string {
	return slices.Concat([]string{varAddress, fieldHost}, usualFields[fieldAddress], usualFields[fieldPublicIP], usualFields[fieldPrivateIP], usualFields[fieldIPv6])
}

// entry is one would-be host in an output: an address or an object, and the name that its place gives it.
type entry struct {
	value        any
	name, origin string
}

// addOutput adds the hosts of one `output` rule.
func (b *build) addOutput(rule *Rule) error {
	found, value, err := b.outputValue(rule.output)
	if rule.optional && errors.Is(err, outputs.ErrNoOutput) {
		return nil
	}
	if err != nil {
		return err
	}
	path, _ := jsonvalue.ParsePath(rule.output)
	last := cmp.Or(path[len(path)-1].Key, found.Name)
	entries, single, err := b.entries(rule, value, last)
	if err != nil {
		return err
	}
	from := fields{}
	for field, keys := range usualFields {
		from[field] = keyPaths(keys)
	}
	maps.Copy(from, rule.fields)
	var added []*host
	for _, e := range entries {
		h, err := b.hostFromEntry(rule, from, e)
		if err != nil {
			return err
		}
		if h == nil {
			b.passOver(found.From, e.origin, "it has no address")
			continue
		}
		h.place(found.From, "", rule)
		added = append(added, h)
	}
	if single && len(added) == 1 && added[0].name == last {
		// tfout chose this name, so it must give way to a group's.
		added[0].name, added[0].distinct = safeHostName(last), true
	}
	if rule.groups == nil && !single {
		b.groupByOutput(safeName(last), added)
	}
	b.matched[rule], b.hosts = len(added) > 0, append(b.hosts, added...)
	return nil
}

func (b *build) outputValue(path string) (load.Output, any, error) {
	found, err := b.index.Find(path)
	if err != nil {
		return found, nil, err
	}
	if found.Withheld {
		return found, nil, fault.Hint(fmt.Errorf("output %q is sensitive, and Ansible shows every host's name and address", found.FullName()),
			"release it by naming it in --only, or release every secret with --sensitive")
	}
	value, err := jsonvalue.Decode(found.Value)
	return found, value, err
}

// groupByOutput puts hosts in a group named after their output, unless one of them has that name.
func (b *build) groupByOutput(name string, hosts []*host) {
	if slices.ContainsFunc(hosts, func(h *host) bool { return h.name == name }) || name == "all" || name == "ungrouped" {
		name += "_hosts"
	}
	b.group(name)
	for _, h := range hosts {
		h.groups = append(h.groups, name)
	}
}

// entries splits an output into hosts. Single is true when it is one host, and not a collection of them.
func (b *build) entries(rule *Rule, value any, name string) (entries []entry, single bool, err error) {
	origin := "output." + rule.output
	list, isList := value.([]any)
	if rule.zip != nil {
		if list, err = b.zip(rule, list, isList); err != nil {
			return nil, false, err
		}
	}
	entries = listEntries(list, origin)
	table, isMap := value.(map[string]any)
	if isMap {
		if single, err = isOneHost(rule, table); err != nil {
			return nil, false, err
		}
	}
	if single || !isList && !isMap {
		return []entry{{value, name, origin}}, true, nil
	}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		entries = append(entries, entry{table[key], key, origin + "[" + strconv.Quote(key) + "]"})
	}
	return entries, false, nil
}

// listEntries flattens lists of lists, which is what a splat over modules gives.
func listEntries(list []any, origin string) (entries []entry) {
	for i, element := range list {
		place := origin + "[" + strconv.Itoa(i) + "]"
		if inner, isList := element.([]any); isList {
			entries = append(entries, listEntries(inner, place)...)
		} else {
			entries = append(entries, entry{element, "", place})
		}
	}
	return entries
}

// isOneHost tells one host's fields from a table of hosts, and refuses to guess.
func isOneHost(rule *Rule, members map[string]any) (bool, error) {
	isScalar := func(key string) bool {
		_, isText := members[key].(string)
		return isText
	}
	switch {
	case rule.shape != "":
		return rule.shape == shapeHost, nil
	case slices.ContainsFunc(rule.fields[fieldAddress], func(path jsonvalue.Path) bool { return isScalar(path[0].Key) }), isScalar(varAddress):
		return true, nil
	case slices.ContainsFunc(addressFieldNames(), isScalar):
		return false, fault.Hint(fmt.Errorf("output %q could be one host's fields, or a table of names and addresses", rule.output),
			"say which in the config file's rule, with `shape: host` or `shape: table`")
	}
	return false, nil
}

// zip pairs lists by index into objects, with the rule's own list as the field ip.
func (b *build) zip(rule *Rule, list []any, isList bool) ([]any, error) {
	objects := make([]any, len(list))
	for i, element := range list {
		object, isObject := element.(map[string]any)
		if objects[i] = object; !isObject {
			objects[i] = map[string]any{"ip": element}
		}
	}
	for _, field := range slices.Sorted(maps.Keys(rule.zip)) {
		_, value, err := b.outputValue(rule.zip[field])
		if err != nil {
			return nil, err
		}
		other, otherIsList := value.([]any)
		if !isList || !otherIsList || len(other) != len(list) {
			return nil, fmt.Errorf("zip needs outputs %q and %q to be lists of the same length", rule.output, rule.zip[field])
		}
		for i, element := range other {
			objects[i].(map[string]any)[field] = element
		}
	}
	return objects, nil
}

// hostFromEntry returns nil for an entry whose address is blank.
func (b *build) hostFromEntry(rule *Rule, from fields, e entry) (*host, error) {
	h := &host{name: e.name, origin: e.origin, vars: ansible.Vars{}}
	var address string
	switch value := e.value.(type) {
	case map[string]any:
		var err error
		if address, err = b.readObject(h, rule, from, value); err != nil {
			return nil, err
		}
	case string, nil:
		if len(rule.fields) > 0 && value != nil {
			return nil, fmt.Errorf("%s is a plain address, so it has none of the fields that the rule names", e.origin)
		}
		address = first(leaves([]any{value}, nil))
	default:
		return nil, fault.Hint(fmt.Errorf("%s is %s, not an address or a host object", e.origin, jsonvalue.Kind(value)),
			"point the rule at the part that holds the hosts, with a path such as OUTPUT.KEY or OUTPUT[].KEY")
	}
	if address == "" {
		return nil, nil
	}
	if _, _, ok := parseAddress(address); !ok {
		hint := "an address is an IP address or a DNS name, with an optional :PORT"
		if strings.Contains(address, "\n") {
			hint = "if it is a whole inventory, write that out with `tfout get " + rule.output + " > inventory`"
		}
		return nil, fault.Hint(fmt.Errorf("%s does not hold an address", e.origin), hint)
	}
	h.setAddress(address)
	h.name = cmp.Or(h.name, strings.Split(address, "/")[0])
	return h, nil
}

// readObject sets a host's name, groups and variables, and returns its address.
func (b *build) readObject(h *host, rule *Rule, from fields, object map[string]any) (string, error) {
	s := subject{values: object}
	b.spelling.noteRule(rule, s, nil)
	hasAddressField := slices.ContainsFunc(addressFieldNames(), func(key string) bool { _, has := object[key]; return has })
	if !hasAddressField && !rule.hasAddress() {
		return "", fault.Hint(fmt.Errorf("%s has no field that looks like an address", h.origin),
			"name one with `address:` in the config file's rule; it has "+strings.Join(slices.Sorted(maps.Keys(object)), ", "))
	}
	// A map's key is a better name than any guess, and an object's own field is better than the output's name.
	if name := s.text(from[fieldName]); name != "" && (rule.fields[fieldName] != nil || !strings.HasSuffix(h.origin, `"]`)) {
		h.name, h.distinct = name, false
	}
	owners := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		name := hostVariableName(key)
		if earlier, taken := owners[name]; taken {
			return "", fmt.Errorf("%s: fields %q and %q would both be the variable %s", h.origin, earlier, key, name)
		}
		owners[name] = key
		isBlankSetting := strings.HasPrefix(name, "ansible_") && (object[key] == nil || object[key] == "")
		// Ansible warns of a variable called name, and inventory_hostname already holds it.
		if repeatsName := (key == "name" || key == "inventory_hostname") && object[key] == h.name; !repeatsName && !isBlankSetting {
			h.vars[name] = jsonvalue.Encode(object[key])
		}
	}
	var known addresses
	known.read(s, from)
	h.setKnown(known, tagsOf(s.find(from[fieldTags])))
	h.readCommon(s, from, rule)
	h.groups = strings.Fields(strings.ReplaceAll(strings.Join(s.texts(groupFields), " "), ",", " "))
	h.ownGroups = b.ownGroups(s, b.spelling, nil)

	if rule.fields[fieldAddress] != nil {
		texts := s.texts(from[fieldAddress])
		return cmp.Or(namedAddress(texts), first(texts)), nil
	}
	host := s.text(keyPaths([]string{fieldHost}))
	label, _, _ := strings.Cut(host, ".")
	isOwnName := strings.EqualFold(label, h.name) || strings.EqualFold(host, h.name)
	address, hasOtherField := s.text(keyPaths([]string{varAddress})), false
	for _, field := range order(b.plan.Prefer) {
		address = cmp.Or(address, first(slices.DeleteFunc(s.texts(from[field]), func(text string) bool { return text == "true" || text == "false" })))
		if field == fieldAddress && isOwnName {
			address = cmp.Or(address, host)
		}
		hasOtherField = hasOtherField || field != fieldIPv6 && len(s.find(from[field])) > 0
	}
	if address == "" && host != "" && hasOtherField {
		return "", fault.Hint(fmt.Errorf("%s has a blank address, and its field host could be the machine or what it runs on", h.origin),
			"name the right field with `address:` in the config file's rule")
	}
	return cmp.Or(address, host), nil
}

// addressLike returns the outputs that a rule could turn into hosts.
func addressLike(all []load.Output) (names []string) {
	for _, output := range all {
		value, _ := jsonvalue.Decode(output.Value)
		isIP := func(text string) bool { return !strings.Contains(text, "/") && len(guestAddresses(text)) > 0 }
		if !output.Sensitive && slices.ContainsFunc(leaves([]any{value}, nil), isIP) {
			names = append(names, output.FullName())
		}
	}
	return slices.Compact(names)
}
