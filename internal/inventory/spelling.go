package inventory

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// spelling tells a misspelt path from one that is merely null or empty. A path is misspelt when no host has it, and
// some host has other keys where it was looked for. The map's key says who asked.
type spelling map[string]*lookups

type lookups struct {
	path  string
	found bool
	// missed is the key that was not there, and instead holds those that were.
	missed  string
	instead map[string]bool
}

// note records how paths fare on one subject. TopLevel lists its keys, for a subject that holds only some of them.
func (sp spelling) note(asker string, paths []jsonvalue.Path, s subject, topLevel func() []string) {
	entry := sp[asker]
	if entry == nil {
		entry = &lookups{path: paths[0].String(), instead: map[string]bool{}}
		sp[asker] = entry
	}
	if entry.found = entry.found || s.hides(paths...) || len(s.find(paths)) > 0; entry.found {
		return
	}
	const enoughKeys = 500
	for _, path := range paths {
		for depth := len(path) - 1; depth >= 0 && len(entry.instead) < enoughKeys; depth-- {
			reached := path[:depth].Find(s.values)
			for _, value := range reached {
				members, _ := value.(map[string]any)
				// Text or a number has no keys at all, on any host.
				if _, isList := value.([]any); members == nil && !isList && len(leaves([]any{value}, nil)) > 0 {
					entry.missed = path[depth].Key
				}
				keys := slices.Collect(maps.Keys(members))
				if depth == 0 && topLevel != nil {
					keys = topLevel()
				}
				for _, key := range keys {
					entry.missed, entry.instead[key] = path[depth].Key, true
				}
			}
			if len(reached) > 0 {
				break
			}
		}
	}
}

func (sp spelling) add(other spelling) {
	for asker, theirs := range other {
		if ours := sp[asker]; ours == nil || theirs.found || !ours.found && ours.missed == "" {
			sp[asker] = theirs
		} else {
			maps.Copy(ours.instead, theirs.instead)
		}
	}
}

func (sp spelling) check() error {
	for _, asker := range slices.Sorted(maps.Keys(sp)) {
		if entry := sp[asker]; !entry.found && entry.missed != "" {
			return fault.Hint(fmt.Errorf("%s: no host has %s", asker, entry.path), fault.Suggest(entry.missed, slices.Sorted(maps.Keys(entry.instead))))
		}
	}
	return nil
}

// noteRule records the paths that the user wrote in a rule.
func (sp spelling) noteRule(rule *Rule, s subject, topLevel func() []string) {
	for field, paths := range rule.fields {
		sp.note(rule.position+"."+field, paths, s, topLevel)
	}
	for name, path := range rule.vars {
		sp.note(rule.position+".vars."+name, []jsonvalue.Path{path}, s, topLevel)
	}
}
