package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/ref"
)

// This file lets ./tfout.yml speak of a source that the call names. Otherwise `get ip` and `get ip .` would read
// different states.

// describing returns the file's entries that name the same directory or URL as one of the call's.
func (l *Layer) describing(entry *Layer) ([]Layer, error) {
	isOwnFolder := isSamePlace(entry, &Layer{file: l.file, source: here})
	if err := cmp.Or(l.unreadable, l.firstMistake(namesState)); err != nil && isOwnFolder {
		return nil, fault.HintFirst(err, "it may say which state of this folder is meant, so it must be readable")
	}

	var entries []Layer
	switch {
	case l.file == "":
	case l.namesState():
		entries, _ = l.entries()
	default:
		entries = []Layer{{file: l.file, source: here}}
	}
	return slices.DeleteFunc(entries, func(other Layer) bool { return !isSamePlace(entry, &other) }), nil
}

var here = given[string]{value: ".", isGiven: true}

func isSamePlace(a, b *Layer) bool {
	first, second := a.source.value, b.source.value
	if first == "" || second == "" || strings.Contains(first+second, "://") {
		return first == second && first != ""
	}
	return a.place(first) == b.place(second)
}

// place returns a path that is the same for every way to name it.
func (l *Layer) place(path string) string { return fileio.Absolute(fileio.Resolve(l.dir(), path)) }

// withNearby returns the layers and the entry with what ./tfout.yml says about which state that entry means, and about
// its guards. The call still beats that.
func (ls *Layers) withNearby(entry *Layer) (*Layers, *Layer, error) {
	entries, err := ls.Nearby.describing(entry)
	if asked := first(entry.workspace, ls.Call.workspace, ls.Env.workspace); asked.isGiven && len(entries) > 0 {
		entries = withWorkspace(entries, asked)
	}
	switch {
	case err != nil || len(entries) == 0:
		return ls, entry, err
	case len(entries) > 1 && len(ls.Call.overrides) > 0:
		// The call's own settings say which state.
		return ls, entry, nil
	case len(entries) > 1:
		return nil, nil, fault.HintWith(
			fmt.Errorf("%s has %d states from %s, so that source alone could be any of them",
				ls.Nearby.file, len(entries), fault.Argument(entry.source.value)),
			"leave the source out, or say which with %s or %s", fault.Named("workspace"), fault.Named("backend_config"))
	}

	nearby, described := &ls.Nearby, entries[0]
	if err := nearby.firstMistake(func(option Option) bool { return option.describesState }); err != nil {
		return nil, nil, err
	}

	extended, completed := *ls, *entry
	extended.File = Layer{
		file:      nearby.file,
		overrides: slices.Concat(nearby.overrides, described.overrides),
		workspace: first(described.workspace, nearby.workspace),
		at:        first(described.at, nearby.at),
		ifLocked:  first(described.ifLocked, nearby.ifLocked),
	}
	if !ls.Call.lineage.isGiven {
		completed.lineage = first(entry.lineage, described.lineage, nearby.lineage)
	}
	completed.expect = slices.Concat(entry.expect, nearby.expectationsOf(described))
	return &extended, &completed, nil
}

// withWorkspace leaves out the entries that are another workspace's. If only TF_WORKSPACE asks and none is left, they
// stay, so that the dispute is reported.
func withWorkspace(entries []Layer, asked given[string]) []Layer {
	isOther := func(entry Layer) bool { return entry.workspace.isGiven && entry.workspace.value != asked.value }
	left := slices.DeleteFunc(slices.Clone(entries), isOther)
	if len(left) == 0 && asked.origin == workspaceVariable {
		return entries[:1]
	}
	return left
}

// expectationsOf returns what the file expects of one entry's outputs, under their own names.
func (l *Layer) expectationsOf(entry Layer) []estate.Expectation {
	expected := slices.Clone(entry.expect)
	for _, shared := range l.expect {
		path, isIn := shared.Name.InState(ref.Ref{Group: entry.group.value, State: entry.name})
		if !isIn && entry.name == "" && len(l.states) <= 1 {
			path, isIn = shared.Name.Steps(), true
		}
		if isIn {
			shared.Name, _ = ref.Parse(strings.TrimPrefix(path.String(), entry.prefix.value))
			expected = append(expected, shared)
		}
	}

	// The file's attributes are not taken.
	attributes := slices.Concat(l.attributes.value, entry.attributes.value)
	return slices.DeleteFunc(expected, func(e estate.Expectation) bool {
		isIt := func(attribute estate.Attribute) bool { return attribute.Name == e.Name.Steps()[0].Key }
		return len(e.Name.Steps()) == 0 || slices.ContainsFunc(attributes, isIt)
	})
}

// SetFile reads the file that was chosen. One that was passed over need not be readable.
func (ls *Layers) SetFile(choice FileChoice, read func() (Layer, error)) error {
	if choice.Path == "" {
		return nil
	}

	file, err := read()
	if !choice.PassedOver {
		ls.File = file
		return err
	}

	ls.Nearby = file
	if err != nil {
		ls.Nearby = Layer{file: choice.Path, unreadable: err}
	}
	return nil
}
