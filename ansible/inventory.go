package ansible

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// Inventory is a dynamic inventory.
type Inventory struct {
	// Hosts holds each host's own variables. A host exists only if a group lists it.
	Hosts map[string]Vars
	// Groups may have an entry "all", whose variables every host gets.
	Groups map[string]*Group
	// Templates holds, by host, further variables that Ansible is to evaluate. They must have no text from a state in
	// them, nor the name of one of the host's own variables. UnmarkedJSON leaves them out.
	Templates map[string]Vars
	// GroupTemplates is the same by group.
	GroupTemplates map[string]Vars
}

// Group is one group of an inventory.
type Group struct {
	Hosts, Children []string
	Vars            Vars
}

// JSON returns what an inventory script prints for --list. It has _meta.hostvars, so Ansible makes no other call.
// Strings are marked as by Vars.JSON. A name cannot be marked, so one that looks like a template is an error.
func (i Inventory) JSON() ([]byte, error) { return joined(i.JSONPieces()) }

// JSONPieces is JSON in pieces, which fit into memory that is free already. One large text would not.
func (i Inventory) JSONPieces() ([][]byte, error) { return i.render(Vars.appendMarked) }

func joined(pieces [][]byte, err error) ([]byte, error) { return bytes.Join(pieces, nil), err }

// UnmarkedJSON is JSON for a plugin, which marks the variables' keys and strings itself.
func (i Inventory) UnmarkedJSON() ([]byte, error) {
	i.Templates, i.GroupTemplates = nil, nil
	return joined(i.render(Vars.appendUnmarked))
}

// HostJSON returns what an inventory script prints for --host.
func (i Inventory) HostJSON(name string) ([]byte, error) {
	text, err := i.Hosts[name].appendMarked(nil)
	if err != nil {
		return nil, err
	}
	return escapeLineBreaks(withTemplates(text, i.Templates[name])), nil
}

// GroupJSON is HostJSON for a group's variables.
func (i Inventory) GroupJSON(name string) ([]byte, error) {
	text, err := i.Groups[name].Vars.appendMarked(nil)
	if err != nil {
		return nil, err
	}
	return escapeLineBreaks(withTemplates(text, i.GroupTemplates[name])), nil
}

// Members returns a group's hosts, with those of its descendants.
func (i Inventory) Members(group string) map[string]bool {
	members, visited := map[string]bool{}, map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		if i.Groups[name] == nil || visited[name] {
			return
		}

		visited[name] = true
		for _, member := range i.Groups[name].Hosts {
			members[member] = true
		}
		for _, child := range i.Groups[name].Children {
			visit(child)
		}
	}

	visit(group)
	if group == "all" {
		for name := range i.Hosts {
			members[name] = true
		}
	}
	return members
}

// withTemplates adds members to the object that text ends with.
func withTemplates(text []byte, templates Vars) []byte {
	if len(templates) == 0 {
		return text
	}

	text = text[:len(text)-1]
	if text[len(text)-1] != '{' {
		text = append(text, ',')
	}
	return append(text, jsonvalue.Object(templates)[1:]...)
}

// CheckNames fails for the name of a host or a group that Ansible would misread.
func (i Inventory) CheckNames() error {
	for _, name := range slices.Sorted(maps.Keys(i.Groups)) {
		group := i.Groups[name]
		if name == "_meta" {
			return errors.New("a group cannot be named _meta")
		}

		for _, names := range [][]string{{name}, group.Children, group.Hosts} {
			if at := slices.IndexFunc(names, func(name string) bool { return isTemplate([]byte(name)) }); at >= 0 {
				return fault.Hint(
					fmt.Errorf("the host or group name %q has Jinja in it, which Ansible before 2.19 would evaluate", names[at]),
					"a name cannot be marked as text; rename it in Terraform")
			}
		}
	}
	return nil
}
