package document

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// Text returns a scalar as it was written, so that 0123 and 1.10 keep their digits. Null is empty.
func (n Node) Text() (string, error) {
	switch tag := n.node.ShortTag(); {
	case n.node.Kind != yaml.ScalarNode:
		return "", n.Errorf("expected a single value")
	case tag == "!!null":
		return "", nil
	case tag == vaultTag:
		return n.vault.open(n.node.Value, n.Position())
	case !strings.HasPrefix(tag, "!!"):
		return "", fault.Hint(n.Errorf("a YAML tag other than !vault is not supported"),
			"if the value starts with !, put it in quotes")
	case n.file == "" || !strings.Contains(n.node.Value, "${"):
		return n.node.Value, nil
	}
	return n.expand()
}

var variablePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\$\{|\$\{(?:[A-Za-z_]\w*(?::-[^{}]*)?\})?`)
})

func (n Node) expand() (string, error) {
	var err error
	expanded := variablePattern().ReplaceAllStringFunc(n.node.Value, func(match string) string {
		inside := strings.TrimSuffix(strings.TrimPrefix(match, "${"), "}")
		name, fallback, hasFallback := strings.Cut(inside, ":-")

		switch value := n.env.Get(name); {
		case match == "$${":
			return "${"
		case name == "":
			err = fault.Hint(n.Errorf("a variable must be written ${NAME} or ${NAME:-default}"),
				"write $${ for a literal ${")
		case value != "":
			return value
		case hasFallback:
			return fallback
		default:
			err = cmp.Or(err,
				fault.Hint(n.Errorf("${%s} is unset or empty", name), "set it, or write ${"+name+":-default}"))
		}
		return ""
	})
	return expanded, err
}

// RequiredText is Text for a key whose empty value is most likely an unset variable.
func (n Node) RequiredText() (string, error) {
	text, err := n.Text()
	if err == nil && strings.TrimSpace(text) == "" {
		err = fault.Hint(n.Errorf("cannot be empty"), fault.UnsetVariable+"; give it a value or leave it out")
	}
	return text, err
}

// Bool takes the words that Ansible does.
func (n Node) Bool() (bool, error) {
	text, err := n.Text()
	switch word := strings.ToLower(text); {
	case err != nil:
		return false, err
	case slices.Contains([]string{"true", "yes", "on", "y", "t", "1"}, word):
		return true, nil
	case slices.Contains([]string{"false", "no", "off", "n", "f", "0"}, word):
		return false, nil
	}
	return false, n.Errorf("expected true or false")
}

// Items returns a list's items. Null has none, and any other value is a list of itself.
func (n Node) Items() []Node {
	if n.IsBlank() {
		return nil
	}
	if !n.IsList() {
		return []Node{n}
	}

	items := make([]Node, len(n.node.Content))
	for i, item := range n.node.Content {
		items[i] = n.child(item, n.label)
		if !n.isFlag {
			items[i].label = fmt.Sprintf("%s[%d]", n.label, i)
		}
	}
	return items
}

// Texts returns the items as text, none of which may be empty.
func (n Node) Texts() ([]string, error) {
	var texts []string
	for _, item := range n.Items() {
		text, err := item.RequiredText()
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, nil
}

// Member is one entry of a map.
type Member struct {
	Key string
	Node
}

// Members returns a map's entries in order, with those merged in by << last. A key outside known is an error, unless
// known is nil.
func (n Node) Members(known []string) ([]Member, error) {
	if !n.IsMap() {
		return nil, n.Errorf("expected a map of keys and values")
	}
	var members, merged []Member
	seen := map[string]bool{}

	for pair := range slices.Chunk(n.node.Content, 2) {
		key := n.child(pair[0], n.label)
		name := key.node.Value
		value := n.child(pair[1], strings.TrimPrefix(n.label+"."+name, "."))
		switch {
		case key.node.ShortTag() == "!!merge":
			for _, item := range n.child(pair[1], n.label).Items() {
				inherited, err := item.Members(known)
				if err != nil {
					return nil, err
				}
				merged = append(merged, inherited...)
			}
			continue
		case seen[name]:
			return nil, key.Errorf("%q appears twice", name)
		case known != nil && !slices.Contains(known, name):
			return nil, key.unknown(name, known)
		}
		seen[name], members = true, append(members, Member{name, value})
	}

	for _, member := range merged {
		if !seen[member.Key] {
			seen[member.Key], members = true, append(members, member)
		}
	}
	return members, nil
}

func (n Node) unknown(name string, known []string) error {
	noun := "key"
	if n.file == "" {
		noun = "argument"
	}
	// In {password:hunter2}, with no space after the colon, the value is part of the key.
	if before, _, joined := strings.Cut(strings.ReplaceAll(name, "=", ":"), ":"); joined {
		return fault.Hint(n.Errorf("unknown %s starting %q", noun, before), "write KEY: VALUE, with a space after the colon")
	}
	return fault.Hint(n.Errorf("unknown %s %q", noun, name), fault.SuggestKey(name, known))
}

// Each calls visit for each member, as Members returns them, until one fails.
func (n Node) Each(known []string, visit func(Member) error) error {
	members, err := n.Members(known)
	if err != nil {
		return err
	}

	for _, member := range members {
		if err := visit(member); err != nil {
			return err
		}
	}
	return nil
}

// MapOf reads a map of any keys, whose values all have one form.
func MapOf[T any](node Node, parse func(Node) (T, error)) (map[string]T, error) {
	parsed := map[string]T{}
	err := node.Each(nil, func(member Member) (err error) {
		parsed[member.Key], err = parse(member.Node)
		return err
	})
	return parsed, err
}

// Value returns the node as nil, a string, a list or a map, for a backend to check.
func (n Node) Value() (any, error) {
	switch {
	case n.IsList():
		list := []any{}
		for _, item := range n.Items() {
			value, err := item.Value()
			if err != nil {
				return nil, err
			}
			list = append(list, value)
		}
		return list, nil
	case n.IsMap():
		return MapOf(n, Node.Value)
	case n.node.ShortTag() == "!!null":
		return nil, nil
	}
	return n.Text()
}

// JSON returns the node with the types that Ansible would give it. A number that JSON cannot spell as it was written,
// such as 0644, stays text. A vaulted value stays encrypted, and the plugin hands it to Ansible as such.
func (n Node) JSON() (json.RawMessage, error) { return n.toJSON(Node.Text) }

func (n Node) toJSON(textOf func(Node) (string, error)) (json.RawMessage, error) {
	switch {
	case n.IsList():
		var elements []json.RawMessage
		for _, item := range n.Items() {
			element, err := item.toJSON(textOf)
			if err != nil {
				return nil, err
			}
			elements = append(elements, element)
		}
		return jsonvalue.List(elements), nil
	case n.IsMap():
		members, err := MapOf(n, func(member Node) (json.RawMessage, error) { return member.toJSON(textOf) })
		return jsonvalue.Object(members), err
	case n.IsNull():
		return json.RawMessage("null"), nil
	}

	text, err := textOf(n)
	isBare, tag := n.node.Style == 0 && text == n.node.Value, n.node.ShortTag()
	switch word := strings.ToLower(text); {
	case tag == vaultTag:
		return jsonvalue.Quote(n.node.Value), err
	case isBare && slices.Contains([]string{"true", "yes", "on"}, word):
		return json.RawMessage("true"), err
	case isBare && slices.Contains([]string{"false", "no", "off"}, word):
		return json.RawMessage("false"), err
	case (tag == "!!int" || tag == "!!float") && jsonvalue.IsValid([]byte(text)):
		return json.RawMessage(text), err
	}
	return jsonvalue.Quote(text), err
}
