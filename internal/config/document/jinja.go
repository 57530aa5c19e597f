package document

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tfout/tfout/internal/fault"
)

// JinjaHint is the advice for Jinja in a config file, which is a habit from Ansible's own.
const JinjaHint = "a config file takes ${VAR} from the environment, in place of Jinja"

// HasJinja is true for a value in a file that was written as a template. What a variable holds does not count.
func (n Node) HasJinja() bool {
	encloses := func(opening, closing string) bool {
		_, rest, _ := strings.Cut(n.node.Value, opening)
		return strings.Contains(rest, closing)
	}
	return n.file != "" && (encloses("{{", "}}") || encloses("{%", "%}"))
}

// NameText is RequiredText for a path, a URL or a name, which a template must not be taken for.
func (n Node) NameText() (string, error) {
	if n.HasJinja() {
		return "", fault.Hint(n.Errorf("Jinja is not evaluated here"), JinjaHint)
	}
	return n.RequiredText()
}

// findBareJinja returns the line of a {{ name }} without quotes, which YAML takes for a map whose key is a map.
func findBareJinja(node *yaml.Node) (line int, found bool) {
	if node.Kind == yaml.MappingNode && node.Style == yaml.FlowStyle && len(node.Content) == 2 &&
		node.Content[0].Kind == yaml.MappingNode {
		return node.Line, true
	}

	for _, child := range node.Content {
		if line, found := findBareJinja(child); found {
			return line, true
		}
	}
	return 0, false
}
