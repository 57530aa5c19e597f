package format

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// AnsibleYAML is AnsibleJSON as YAML, in which the mark is !unsafe.
func AnsibleYAML(vars ansible.Vars) ([]byte, error) {
	marked, err := vars.JSON()
	if err != nil {
		return nil, err
	}
	return encodeYAML(yamlNode(marked, unsafeKey))
}

// PlainYAML returns the variables as they are, for any other reader.
func PlainYAML(vars ansible.Vars) ([]byte, error) {
	return encodeYAML(yamlNode(jsonvalue.Object(vars), nil))
}

// InventoryYAML returns a static inventory, for Ansible's own yaml plugin.
func InventoryYAML(inventory ansible.Inventory) ([]byte, error) {
	if err := checkStaticNames(inventory); err != nil {
		return nil, err
	}
	listed, err := inventory.JSON()
	if err != nil {
		return nil, err
	}

	// Groups go under all, where none can be taken for the key `plugin`.
	all, children := ansible.Vars{}, ansible.Vars{}
	for name, entry := range jsonvalue.Members(listed) {
		switch string(name) {
		case "_meta":
			all["hosts"] = member(entry, "hostvars")
		case "all":
			all["vars"] = member(entry, "vars")
		default:
			children[string(name)] = staticGroup(entry)
		}
	}

	all["children"] = jsonvalue.Object(children)
	return encodeYAML(yamlNode(jsonvalue.Object(ansible.Vars{"all": jsonvalue.Object(all)}), unsafeKey))
}

// checkStaticNames refuses a name that a static inventory would read as HOST:PORT, or as a range such as web[1:3].
func checkStaticNames(inventory ansible.Inventory) error {
	for _, name := range slices.Sorted(maps.Keys(inventory.Hosts)) {
		if _, err := netip.ParseAddr(name); err != nil && strings.ContainsAny(name, ":[") {
			return fault.Hint(
				fmt.Errorf("in a YAML inventory, Ansible would read the host name %q as having a port or a range", name),
				"name the hosts with a map in the output, or use the inventory plugin or the script")
		}
	}
	return nil
}

func member(object []byte, wanted string) json.RawMessage {
	for name, value := range jsonvalue.Members(object) {
		if string(name) == wanted {
			return value
		}
	}
	return nil
}

// staticGroup turns a script's lists of hosts and children into maps.
func staticGroup(listed []byte) json.RawMessage {
	group := ansible.Vars{}
	for key, value := range jsonvalue.Members(listed) {
		names := ansible.Vars{}
		for name := range jsonvalue.Items(value) {
			names[jsonvalue.Text(name)] = json.RawMessage("{}")
		}

		if string(key) != "vars" {
			value = jsonvalue.Object(names)
		}
		group[string(key)] = value
	}
	return jsonvalue.Object(group)
}

func encodeYAML(root *yaml.Node) ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := cmp.Or(encoder.Encode(root), encoder.Close())
	return text.Bytes(), err
}

// unsafeKey is the only key of the object that marks a string in Ansible's JSON.
var unsafeKey = []byte("__ansible_unsafe")

// yamlNode converts JSON. An object whose key is markKey becomes a string with the tag !unsafe.
func yamlNode(raw, markKey []byte) *yaml.Node {
	switch raw[0] {
	case '"':
		return yamlString(jsonvalue.Text(raw))
	case '[':
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for element := range jsonvalue.Items(raw) {
			list.Content = append(list.Content, yamlNode(element, markKey))
		}
		return list
	case '{':
		return yamlMap(raw, markKey)
	}

	scalar := &yaml.Node{Kind: yaml.ScalarNode, Value: string(raw)}
	// Ansible reads YAML 1.1, where 1e3 is text.
	if raw[0] != 't' && raw[0] != 'f' && bytes.ContainsAny(raw, "eE") {
		scalar.Tag, scalar.Style = "!!float", yaml.TaggedStyle
	}
	return scalar
}

func yamlMap(raw, markKey []byte) *yaml.Node {
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	for name, value := range jsonvalue.Members(raw) {
		node := yamlNode(value, markKey)
		if markKey != nil && bytes.Equal(name, markKey) {
			node.Tag = "!unsafe"
			return node
		}
		mapping.Content = append(mapping.Content, yamlKey(string(name)), node)
	}
	return mapping
}

// yamlString always quotes, since YAML 1.1 takes no, 010 and 1:30 for other types.
func yamlString(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Style: yaml.DoubleQuotedStyle, Value: text}
}

// yamlKey leaves the quotes off an ordinary name.
func yamlKey(name string) *yaml.Node {
	key := yamlString(name)
	otherTypes := []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
	if shellName().MatchString(name) && !slices.Contains(otherTypes, strings.ToLower(name)) {
		key.Style = 0
	}
	return key
}
