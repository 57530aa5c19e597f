// Package document reads typed values from YAML or from a module's JSON arguments, so that both have the same keys,
// the same leniency and the same errors. Errors give a position and never quote a value.
package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// maxNodes stops a file whose aliases multiply, or refer to themselves.
const maxNodes = 200_000

// Node is one value in a document.
type Node struct {
	node *yaml.Node
	// label is the path of keys that leads here.
	label string
	// file is empty for a module's arguments.
	file string
	// isFlag is true for a value from the command line, whose items have no position of their own.
	isFlag bool
	// env is what ${VAR} is looked up in.
	env   environ.Env
	vault Vault
}

// Parse reads a YAML file. In its values, ${VAR} is expanded as each is read.
func Parse(data []byte, file string, env environ.Env) (Node, error) {
	if countSeparators(data) > maxSeparators {
		return Node{}, fault.Usage("%s is too large: the limit is %d keys and values", file, maxNodes)
	}

	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var root, next yaml.Node
	err := decoder.Decode(&root)
	if errors.Is(err, io.EOF) {
		return Node{}, fault.Usage("%s is empty", file)
	}
	if err != nil && bytes.Contains(data, []byte(" {{")) {
		return Node{}, fault.Hint(syntaxError(err, file), JinjaHint)
	}
	if err != nil && regexp.MustCompile(`[{\[][^"'\n]*\$\{`).Match(data) {
		return Node{}, fault.Hint(syntaxError(err, file), `inside {...} or [...], put "${NAME}" in quotes`)
	}
	if err != nil {
		return Node{}, syntaxError(err, file)
	}

	err = decoder.Decode(&next)
	if err == nil {
		return Node{}, fault.Usage("%s:%d: a second YAML document starts here", file, next.Line)
	}
	if !errors.Is(err, io.EOF) {
		return Node{}, syntaxError(err, file)
	}

	budget := maxNodes
	if !withinBudget(&root, &budget, 0) {
		return Node{}, fault.Usage("%s is too large or too deeply nested once its aliases are expanded", file)
	}
	if line, found := findBareJinja(&root); found {
		return Node{}, fault.Hint(fault.Usage("%s:%d: Jinja is not evaluated here", file, line), JinjaHint)
	}
	return Node{file: file, env: env}.child(root.Content[0], ""), nil
}

// maxSeparators is far more than maxNodes need, since commas in text count too.
const maxSeparators = 3 * maxNodes

// countSeparators spots a huge document before the parser has spent seconds and gigabytes on it.
func countSeparators(data []byte) (count int) {
	for _, separator := range []string{",", "[", "{", "- ", "-\t", "-\n", ": ", ":\t", ":\n", "? ", "?\t", "?\n"} {
		count += bytes.Count(data, []byte(separator))
	}
	return count
}

func syntaxError(err error, file string) error {
	text := strings.TrimPrefix(err.Error(), "yaml: ")
	// The anchor's name may be a password that starts with an asterisk.
	text = regexp.MustCompile(`unknown anchor .*`).
		ReplaceAllString(text, "a value starts with * and names no anchor; put it in quotes")

	if match := regexp.MustCompile(`^line (\d+): (.*)`).FindStringSubmatch(text); match != nil {
		return fault.Usage("%s:%s: invalid YAML: %s", file, match[1], match[2])
	}
	return fault.Usage("%s: invalid YAML: %s", file, text)
}

func withinBudget(node *yaml.Node, budget *int, depth int) bool {
	const maxDepth = 50
	// Long text counts for more, since each alias of it is read again.
	const bytesPerNode = 1 << 10
	*budget -= 1 + len(node.Value)/bytesPerNode
	if *budget < 0 || depth > maxDepth {
		return false
	}

	if node.Alias != nil {
		return withinBudget(node.Alias, budget, depth+1)
	}
	for _, child := range node.Content {
		if !withinBudget(child, budget, depth+1) {
			return false
		}
	}
	return true
}

// FromJSON wraps a decoded JSON value. Nothing in it is expanded.
func FromJSON(value any) Node { return Node{node: toYAML(value)} }

// FromFlag wraps the values of a command-line flag or an environment variable.
func FromFlag(label string, value any) Node {
	return Node{node: toYAML(value), label: label, isFlag: true}
}

func toYAML(value any) *yaml.Node {
	switch value := value.(type) {
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	case []any:
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for _, element := range value {
			list.Content = append(list.Content, toYAML(element))
		}
		return list
	case []string:
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for _, element := range value {
			list.Content = append(list.Content, toYAML(element))
		}
		return list
	case map[string]any:
		mapping := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			mapping.Content = append(mapping.Content, toYAML(key), toYAML(value[key]))
		}
		return mapping
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: fmt.Sprint(value)}
}

func (n Node) child(node *yaml.Node, label string) Node {
	for node.Alias != nil {
		node = node.Alias
	}
	return Node{node: node, label: label, file: n.file, env: n.env, vault: n.vault}
}

// Position is the file and line, or the argument's name.
func (n Node) Position() string {
	if n.file == "" {
		return n.label
	}
	return strings.TrimSuffix(fmt.Sprintf("%s:%d: %s", n.file, n.node.Line, n.label), ": ")
}

// Errorf returns a usage error at this node.
func (n Node) Errorf(format string, args ...any) error {
	if n.Position() == "" {
		return fault.Usage(format, args...)
	}
	return fault.Usage("%s: %w", n.Position(), fmt.Errorf(format, args...))
}

// IsMap reports whether the node is a map.
func (n Node) IsMap() bool { return n.node.Kind == yaml.MappingNode }

// IsList reports whether the node is a list.
func (n Node) IsList() bool { return n.node.Kind == yaml.SequenceNode }

// IsNull is true for null alone.
func (n Node) IsNull() bool { return n.node.ShortTag() == "!!null" }

// IsBlank is true for null and for the empty string, which Ansible's versions give for the same template.
func (n Node) IsBlank() bool {
	return n.node.Kind == yaml.ScalarNode && (n.node.ShortTag() == "!!null" || n.node.Value == "")
}

// Unpacked reads a list or map that arrived as JSON text, as in a task's k=v form.
func (n Node) Unpacked() Node {
	text := []byte(strings.TrimSpace(n.node.Value))
	if n.file != "" || len(text) == 0 || text[0] != '[' && text[0] != '{' || !json.Valid(text) {
		return n
	}
	value, _ := jsonvalue.Decode(text)
	return n.child(toYAML(value), n.label)
}

// Dir is where a relative path in the node starts. It is empty for the working directory.
func (n Node) Dir() string {
	if n.file == "" {
		return ""
	}
	return filepath.Dir(n.file)
}
