package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/ref"
)

// This file tells a misspelt path from one that is merely null or empty. A path is misspelt when no host has it, and
// some host has other keys where it was looked for.

// pathUse is a place where the user wrote a path: a rule's field, a rule's variable, or group_by.
type pathUse struct {
	rule            *hostrule.Rule
	field, variable string
	groupBy         string
	// mayBeAbsent is true where the user has accepted that no host has the path.
	mayBeAbsent bool
}

func (u pathUse) String() string {
	switch {
	case u.rule == nil:
		return "group_by " + u.groupBy
	case u.field != "":
		return u.rule.Position + "." + u.field
	}
	return u.rule.Position + ".vars." + u.variable
}

// pathLookups records how each path has fared.
type pathLookups map[pathUse]*pathLookup

type pathLookup struct {
	path  jsonvalue.Path
	found bool
	// missedKey is the key that was not there, and keysInstead holds those that were.
	missedKey   string
	keysInstead map[string]bool
	// values has some of those that a path of `where` led to, and no secret.
	values []string
}

// maxKeysInstead is plenty to suggest from.
const maxKeysInstead = 500

// maxValues is as many as a hint has room for.
const maxValues = 12

func (l *pathLookup) noteValues(texts []string) {
	for _, text := range texts {
		if len(l.values) < maxValues && !slices.Contains(l.values, text) {
			l.values = append(l.values, text)
		}
	}
}

// searchedIn is what a path is looked for in.
type searchedIn struct {
	attributes estate.Fields
	// topKeys lists the keys of a resource, of which only some were decoded.
	topKeys []string
	// address is that of the resource, and empty for an output.
	address string
}

// find evaluates a path of group_by or where, and records how it fared. It returns secrets too, and then their marks.
func (s searchedIn) find(path jsonvalue.Path, use pathUse, lookups pathLookups) ([]any, *estate.Marks) {
	own := ownPath(path)
	lookups.note(use, []jsonvalue.Path{own}, s)
	if found := s.attributes.Whole().Find(own); len(found) > 0 {
		return found, s.attributes.MarksAt(own)
	}

	if len(path) > 1 || path[0].Key != "module" && path[0].Key != "resource" {
		return nil, nil
	}
	address, err := ref.ParseAddress(s.address)
	if err != nil {
		return nil, nil
	}

	lookups.noteFound(use, path)
	if path[0].Key == "resource" {
		return []any{address.Name}, nil
	}
	return enclosingModules(address.Module), nil
}

func searchedInObject(object estate.Fields) searchedIn { return searchedIn{attributes: object} }

// noteRule records the paths that the user wrote in a rule.
func (l pathLookups) noteRule(rule *hostrule.Rule, searched searchedIn) {
	for field, paths := range rule.Fields {
		l.note(pathUse{rule: rule, field: field}, paths, searched)
	}
	for name, path := range rule.Vars {
		l.note(pathUse{rule: rule, variable: name}, []jsonvalue.Path{path}, searched)
	}
}

func (l pathLookups) of(use pathUse, path jsonvalue.Path) *pathLookup {
	if l[use] == nil {
		l[use] = &pathLookup{path: path, keysInstead: map[string]bool{}}
	}
	return l[use]
}

func (l pathLookups) noteFound(use pathUse, path jsonvalue.Path) { l.of(use, path).found = true }

// note records how paths, of which any one will do, fare on one host.
func (l pathLookups) note(use pathUse, paths []jsonvalue.Path, searched searchedIn) {
	lookup := l.of(use, paths[0])
	lookup.found = lookup.found || len(searched.attributes.Whole().Find(paths...)) > 0
	for _, path := range paths {
		if !lookup.found && len(lookup.keysInstead) < maxKeysInstead {
			lookup.noteMiss(path, searched)
		}
	}
}

// noteMiss records what is at the last step that a path reaches. It sees no secret, since a hint lists the keys.
func (l *pathLookup) noteMiss(path jsonvalue.Path, searched searchedIn) {
	depth := len(path) - 1
	for depth > 0 && len(searched.attributes.Find(path[:depth])) == 0 {
		depth--
	}

	var keys []string
	if depth == 0 {
		keys = slices.Clone(searched.topKeys)
	}
	for _, reached := range searched.attributes.Find(path[:depth]) {
		switch reached := reached.(type) {
		case map[string]any:
			keys = slices.AppendSeq(keys, maps.Keys(reached))
		case []any:
		default:
			// Text or a number has no keys at all, on any host.
			if len(jsonvalue.Leaves(reached)) > 0 {
				l.missedKey = path[depth].Key
			}
		}
	}

	for _, key := range keys {
		l.missedKey, l.keysInstead[key] = path[depth].Key, true
	}
}

func mergeLookups(parts []pathLookups) pathLookups {
	merged := pathLookups{}
	for _, part := range parts {
		for use, theirs := range part {
			ours := merged.of(use, theirs.path)
			ours.found = ours.found || theirs.found
			ours.missedKey = cmp.Or(ours.missedKey, theirs.missedKey)
			ours.noteValues(theirs.values)
			maps.Copy(ours.keysInstead, theirs.keysInstead)
		}
	}
	return merged
}

func (l pathLookups) check() error {
	var misspelt []pathUse
	for use, lookup := range l {
		if !lookup.found && lookup.missedKey != "" && !use.mayBeAbsent {
			misspelt = append(misspelt, use)
		}
	}
	if len(misspelt) == 0 {
		return nil
	}

	use := slices.MinFunc(misspelt, func(a, b pathUse) int { return cmp.Compare(a.String(), b.String()) })
	known := slices.Collect(maps.Keys(l[use].keysInstead))
	hint := fault.Suggest(l[use].missedKey, known)
	if constant := use.constantHint(l[use].path); constant != "" && fault.Nearest(l[use].missedKey, known) == "" {
		hint = constant
	}
	return fault.Hint(fmt.Errorf("%s: no host has %s", use, l[use].path), hint)
}

// constantHint is for a path that may have been meant as the value itself, as in `user: root`.
func (u pathUse) constantHint(path jsonvalue.Path) string {
	variable := u.variable
	if u.field == hostrule.User {
		variable = commonVariables[hostrule.User]
	}
	if !isAnsibleSetting(variable) || len(path) > 1 {
		return ""
	}
	return fmt.Sprintf("that key takes the path of an attribute; for a constant, write `set: {%s: %s}`", variable, path)
}
