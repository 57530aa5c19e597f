package format

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tfout/tfout/ansible"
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
	mapping := newYAMLMap()
	for name, value := range jsonvalue.Members(raw) {
		node := yamlNode(value, markKey)
		if markKey != nil && bytes.Equal(name, markKey) {
			node.Tag = "!unsafe"
			return node
		}
		addMember(mapping, string(name), node)
	}
	return mapping
}

func newYAMLMap() *yaml.Node { return &yaml.Node{Kind: yaml.MappingNode} }

func addMember(mapping *yaml.Node, name string, value *yaml.Node) {
	mapping.Content = append(mapping.Content, yamlKey(name), value)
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
