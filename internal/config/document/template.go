package document

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/tfout/tfout/internal/fault"
)

// This file reads the values in which the user may write Jinja for Ansible to evaluate.

// WrittenTexts returns the values at and below the node as the file has them.
func (n Node) WrittenTexts() (texts []string) {
	if n.node.Kind == yaml.ScalarNode {
		return []string{n.node.Value}
	}

	for i, child := range n.node.Content {
		if isKey := n.IsMap() && i%2 == 0; !isKey {
			texts = append(texts, n.child(child, "").WrittenTexts()...)
		}
	}
	return texts
}

// HoldsJinja is HasJinja for a value of any shape.
func (n Node) HoldsJinja() bool {
	return slices.ContainsFunc(n.WrittenTexts(), func(text string) bool {
		return n.child(toYAML(text), "").HasJinja()
	})
}

var plainText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w@+=:,./ -]*$`) })

// Template is JSON for a value that Ansible is to evaluate. What a ${VAR} holds must stay text, so unless it is plain,
// the template gets it from one of texts, which are to be variables beside it.
func (n Node) Template() (template json.RawMessage, texts map[string]string, err error) {
	texts = map[string]string{}
	template, err = n.toJSON(func(scalar Node) (string, error) {
		if _, err := scalar.Text(); err != nil || scalar.node.ShortTag() != "!!str" {
			return scalar.Text()
		}
		return scalar.expandInTemplate(texts)
	})
	return template, texts, err
}

func (n Node) expandInTemplate(texts map[string]string) (string, error) {
	var template strings.Builder
	written, copied := n.node.Value, 0
	for _, at := range variablePattern().FindAllStringIndex(written, -1) {
		template.WriteString(written[copied:at[0]])
		copied = at[1]

		variable := written[at[0]:at[1]]
		text, err := n.child(toYAML(variable), n.label).Text()
		switch {
		case err != nil:
			return "", err
		case variable == "$${" || plainText().MatchString(text):
			template.WriteString(text)
		case isInsideJinja(template.String()):
			return "", fault.Hint(n.Errorf("%s is inside Jinja, and holds characters that could change its meaning", variable),
				"write lookup('env', NAME) there")
		default:
			name := fmt.Sprintf("tfout_text_%.4x", sha256.Sum256([]byte(variable)))
			texts[name] = text
			template.WriteString("{{ " + name + " }}")
		}
	}
	return template.String() + written[copied:], nil
}

// isInsideJinja is true if the start of a template leaves an expression or a statement open.
func isInsideJinja(start string) bool {
	opened := max(strings.LastIndex(start, "{{"), strings.LastIndex(start, "{%"))
	return opened > max(strings.LastIndex(start, "}}"), strings.LastIndex(start, "%}"))
}
