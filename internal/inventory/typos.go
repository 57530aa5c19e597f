package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/query"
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
}

// maxKeysInstead is plenty to suggest from.
const maxKeysInstead = 500

// searchedIn is what a path is looked for in.
type searchedIn struct {
	attributes query.Attributes
	// topKeys lists all its keys, also those that were not decoded.
	topKeys func() []string
	// module is that of the resource, and nil for an output.
	module *string
}

// find evaluates a path of group_by or where, and records how it fared.
func (s searchedIn) find(path jsonvalue.Path, use pathUse, lookups pathLookups) []any {
	own := ownPath(path)
	lookups.note(use, []jsonvalue.Path{own}, s)
	found := s.attributes.Find(own)

	isModule := len(path) == 1 && path[0].Key == "module" && s.module != nil
	if !isModule || len(found) > 0 || s.attributes.Hides(own) {
		return found
	}
	lookups[use].found = true
	return enclosingModules(*s.module)
}

func searchedInObject(object map[string]any) searchedIn {
	return searchedIn{query.Fields(object), func() []string { return slices.Collect(maps.Keys(object)) }, nil}
}

// noteRule records the paths that the user wrote in a rule.
func (l pathLookups) noteRule(rule *hostrule.Rule, searched searchedIn) {
	for field, paths := range rule.Fields {
		l.note(pathUse{rule: rule, field: field}, paths, searched)
	}
	for name, path := range rule.Vars {
		l.note(pathUse{rule: rule, variable: name}, []jsonvalue.Path{path}, searched)
	}
}

// note records how paths, of which any one will do, fare on one host.
func (l pathLookups) note(use pathUse, paths []jsonvalue.Path, searched searchedIn) {
	if l[use] == nil {
		l[use] = &pathLookup{path: paths[0], keysInstead: map[string]bool{}}
	}

	lookup := l[use]
	lookup.found = lookup.found || searched.attributes.Hides(paths...) || len(searched.attributes.Find(paths...)) > 0
	for _, path := range paths {
		if !lookup.found && len(lookup.keysInstead) < maxKeysInstead {
			lookup.noteMiss(path, searched)
		}
	}
}

// noteMiss records what is at the last step that a path reaches.
func (l *pathLookup) noteMiss(path jsonvalue.Path, searched searchedIn) {
	depth := len(path) - 1
	for depth > 0 && len(searched.attributes.Find(path[:depth])) == 0 {
		depth--
	}

	var keys []string
	if depth == 0 {
		keys = searched.topKeys()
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
			if merged[use] == nil {
				merged[use] = &pathLookup{path: theirs.path, keysInstead: map[string]bool{}}
			}
			ours := merged[use]
			ours.found = ours.found || theirs.found
			ours.missedKey = cmp.Or(ours.missedKey, theirs.missedKey)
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
	return fault.Hint(fmt.Errorf("%s: no host has %s", use, l[use].path),
		fault.Suggest(l[use].missedKey, slices.Collect(maps.Keys(l[use].keysInstead))))
}
