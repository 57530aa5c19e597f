// Package ansible renders outputs in the forms that Ansible reads: variables, an inventory, and a module's result.
// It opens nothing.
package ansible

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/ref"
	"github.com/tfout/tfout/outputs"
)

// Vars maps variable names to values, each in the compact JSON of outputs.Output.
type Vars map[string]json.RawMessage

// Options say how outputs become variables.
type Options struct {
	// Prefix goes before each top-level name, and Namespace then puts them all under one variable.
	Prefix, Namespace string
	// Wrapped gives each output as {"value": ..., "type": ...}.
	Wrapped bool
	// KeepNames leaves names as Terraform has them, for a consumer other than Ansible.
	KeepNames bool
}

// Rename records an output whose variable has another name.
type Rename struct{ Output, Variable string }

// NewVars names the outputs: dashes become underscores, and a name that Ansible reserves gets tf_ in front. Two
// that would share a name are an error.
func NewVars(list []outputs.Output, options Options) (Vars, []Rename, error) {
	top, inner := VariableName, ref.Identifier
	if options.KeepNames {
		top = func(name string) string { return name }
		inner = top
	}

	first := top
	if options.Namespace != "" {
		first = inner
	}

	names := namer{owners: make(map[string]string, len(list))}
	vars, nested := make(Vars, len(list)), map[string]Vars{}
	for _, output := range list {
		value := output.Value
		if options.Wrapped {
			value = jsonvalue.Object(Vars{"value": output.Value, "type": output.Type})
		}

		if output.Namespace == "" {
			vars[names.claim("", options.Prefix+output.Name, first, "output")] = value
			continue
		}

		parent := names.claim("", options.Prefix+output.Namespace, first, "state")
		if nested[parent] == nil {
			nested[parent] = Vars{}
		}
		nested[parent][names.claim(parent+".", output.Name, inner, "output")] = value
	}

	for name, members := range nested {
		vars[name] = jsonvalue.Object(members)
	}
	if options.Namespace != "" {
		names.owners = map[string]string{}
		vars = Vars{names.claim("", options.Namespace, top, "namespace"): jsonvalue.Object(vars)}
	}

	if names.clash != nil {
		return nil, nil, names.clash
	}
	return vars, names.renames, nil
}

type namer struct {
	owners  map[string]string
	renames []Rename
	clash   error
}

func (n *namer) claim(parent, name string, convert func(string) string, kind string) string {
	variable, owner := convert(name), kind+" "+name
	switch earlier, taken := n.owners[parent+variable]; {
	case !taken && variable != name:
		n.renames = append(n.renames, Rename{parent + name, parent + variable})
	case taken && (earlier != owner || kind == "output") && n.clash == nil:
		n.clash = fault.HintWith(fmt.Errorf("%s and %s would both be the variable %s", earlier, owner, parent+variable),
			"rename one, or leave one out with %s", fault.Named("exclude"))
	}
	n.owners[parent+variable] = owner
	return variable
}

// JSON returns the variables as one object for `-e @file`, include_vars or group_vars. Each string that Ansible
// would evaluate as a template is marked unsafe, so that it stays text. A map's key cannot be marked, so one that
// looks like a template is an error.
func (v Vars) JSON() ([]byte, error) {
	text, err := v.appendMarked(nil)
	return escapeLineBreaks(text), err
}

// UnmarkedJSON is JSON for a plugin, which marks keys and strings itself.
func (v Vars) UnmarkedJSON() ([]byte, error) {
	text, err := v.appendUnmarked(nil)
	return escapeLineBreaks(text), err
}

// escapeLineBreaks spells out characters that JSON allows raw and Ansible does not: it splits a module's output at
// Unicode's line breaks, and its YAML parser refuses or folds the rest.
func escapeLineBreaks(text []byte) []byte {
	awkward := func(r rune) bool {
		return 0x7f <= r && r <= 0x9f || r == 0x2028 || r == 0x2029 || r == 0xfeff || r == 0xfffe || r == 0xffff
	}
	// Each of those starts with one of these bytes, and looking for a byte is far quicker.
	if !slices.ContainsFunc([]byte{0x7f, 0xc2, 0xe2, 0xef}, func(b byte) bool { return bytes.IndexByte(text, b) >= 0 }) {
		return text
	}

	var escaped []byte
	for at := bytes.IndexFunc(text, awkward); at >= 0; at = bytes.IndexFunc(text, awkward) {
		r, size := utf8.DecodeRune(text[at:])
		escaped, text = fmt.Appendf(append(escaped, text[:at]...), `\u%04x`, r), text[at+size:]
	}
	if escaped == nil {
		return text
	}
	return append(escaped, text...)
}

func (v Vars) appendUnmarked(dst []byte) ([]byte, error) {
	text := jsonvalue.AppendObject(dst, v)
	if err := v.refuseMarkers(text[len(dst):], `"__ansible_`); err != nil {
		return nil, err
	}
	return text, nil
}

func (v Vars) appendMarked(dst []byte) ([]byte, error) {
	text, err := v.appendUnmarked(dst)
	if err != nil || !isTemplate(text[len(dst):]) {
		return text, err
	}

	if name, found := v.findKey(isTemplate); found {
		return nil, fault.HintWith(
			fmt.Errorf("%q holds a key with Jinja in it, which Ansible before 2.19 would evaluate", name),
			"a key cannot be marked as text here; rename it, leave the output out with %s, "+
				"or use the action plugin or the inventory plugin", fault.Named("exclude"))
	}

	object := bytes.Clone(text[len(dst):])
	text, copied := text[:len(dst)], 0
	for literal := range jsonvalue.Strings(object) {
		if isTemplate(literal.Quoted) {
			text = fmt.Appendf(text, `%s{"__ansible_unsafe":%s}`, object[copied:literal.Offset], literal.Quoted)
			copied = literal.Offset + len(literal.Quoted)
		}
	}
	return append(text, object[copied:]...), nil
}

// findKey returns the first variable whose name, or any key in whose value, matches. Keys come with their quotes.
func (v Vars) findKey(matches func(quoted []byte) bool) (variable string, found bool) {
	for _, name := range slices.Sorted(maps.Keys(v)) {
		if matches(jsonvalue.Quote(name)) {
			return name, true
		}
		for literal := range jsonvalue.Strings(v[name]) {
			if literal.IsKey && matches(literal.Quoted) {
				return name, true
			}
		}
	}
	return "", false
}

func isTemplate(text []byte) bool {
	for _, opening := range []string{"{{", "{%", "{#", "#jinja2:"} {
		if bytes.Contains(text, []byte(opening)) {
			return true
		}
	}
	return false
}

// refuseMarkers fails on a map key that Ansible would take for its own, and so collapse, decrypt or drop. Object is
// the variables' JSON, and marker the start of such a key with its quote.
func (v Vars) refuseMarkers(object []byte, marker string) error {
	// Without its quote, which is so common that the search would be slow.
	if !bytes.Contains(object, []byte(marker[1:])) {
		return nil
	}

	name, found := v.findKey(func(quoted []byte) bool { return bytes.HasPrefix(quoted, []byte(marker)) })
	if !found {
		return nil
	}
	return fault.HintWith(
		fmt.Errorf("%q holds a key that starts with %s, which Ansible would take for its own", name, marker[1:]),
		"leave it out with %s, or use `tfout get` or `tfout vars --plain`", fault.Named("exclude"))
}
