package format

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// AnsibleYAML is AnsibleJSON as YAML, in which the mark is !unsafe.
func AnsibleYAML(vars ansible.Vars) ([]byte, error) {
	marked, err := vars.JSON()
	if err != nil {
		return nil, err
	}
	return toYAML(marked, unsafeKey), nil
}

// PlainYAML returns the variables as they are, for any other reader.
func PlainYAML(vars ansible.Vars) ([]byte, error) { return toYAML(jsonvalue.Object(vars), nil), nil }

// unsafeKey is the only key of the object that marks a string in Ansible's JSON.
var unsafeKey = []byte("__ansible_unsafe")

// toYAML converts an object. Within it, one whose key is markKey becomes a string with the tag !unsafe.
func toYAML(object, markKey []byte) []byte {
	w := yamlWriter{text: make([]byte, 0, len(object)*3/2), markKey: markKey}
	w.value(object, 0, "")
	return w.text
}

// yamlWriter writes block style as it goes. The YAML library first builds a tree of the whole document, and then
// a list of its events, which together take a hundred times the memory of the text.
type yamlWriter struct {
	text, markKey []byte
}

// value goes on from the current line. What fits there follows gap. A block has its parts at a depth, and starts on
// the next line if there is a gap.
func (w *yamlWriter) value(raw []byte, depth int, gap string) {
	isFirst := true
	startPart := func() {
		if isFirst && gap != "" {
			w.text = append(w.text, '\n')
		}
		if !isFirst || gap != "" {
			w.indent(depth)
		}
		isFirst = false
	}

	for element := range jsonvalue.Items(raw) {
		startPart()
		w.text = append(w.text, "- "...)
		w.value(element, depth+1, "")
	}
	for name, member := range jsonvalue.Members(raw) {
		if w.markKey != nil && bytes.Equal(name, w.markKey) && member[0] == '"' {
			w.scalar(member, gap+"!unsafe ")
			return
		}
		startPart()
		w.key(string(name), depth)
		w.value(member, depth+1, " ")
	}

	if isFirst {
		w.scalar(raw, gap)
	}
}

func (w *yamlWriter) indent(depth int) {
	for range depth {
		w.text = append(w.text, "  "...)
	}
}

// scalar also takes an empty list or object. It ends the line.
func (w *yamlWriter) scalar(raw []byte, before string) {
	w.text = append(w.text, before...)
	switch {
	case raw[0] == '"':
		w.quote(jsonvalue.Text(raw))
	case raw[0] == '[':
		w.text = append(w.text, "[]"...)
	case raw[0] == '{':
		w.text = append(w.text, "{}"...)
	case raw[0] != 't' && raw[0] != 'f' && bytes.ContainsAny(raw, "eE"):
		// Ansible reads YAML 1.1, where 1e3 is text.
		w.text = append(append(w.text, "!!float "...), raw...)
	default:
		w.text = append(w.text, raw...)
	}
	w.text = append(w.text, '\n')
}

// quote is for all text, since YAML 1.1 takes no, 010 and 1:30 for other types. Go's escapes mean the same there.
func (w *yamlWriter) quote(text string) { w.text = strconv.AppendQuote(w.text, text) }

// key leaves the quotes off an ordinary name.
func (w *yamlWriter) key(name string, depth int) {
	// A reader looks only 1,024 characters ahead for the colon, and one byte may take four once it is escaped.
	const longestSimpleKey = 128
	otherTypes := []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}

	switch {
	case len(name) > longestSimpleKey:
		w.text = append(w.text, "? "...)
		w.quote(name)
		w.text = append(w.text, '\n')
		w.indent(depth)
	case shellName().MatchString(name) && !slices.Contains(otherTypes, strings.ToLower(name)):
		w.text = append(w.text, name...)
	default:
		w.quote(name)
	}
	w.text = append(w.text, ':')
}
