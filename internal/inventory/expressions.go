package inventory

import (
	"maps"
	"slices"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/note"
)

// This file gives Ansible's compose, groups and keyed_groups the attributes that they name.

// namedAttributes is what a machine has of those.
type namedAttributes struct {
	// public lacks the secrets, and withheld has the paths that lead to one.
	public   ansible.Vars
	withheld []string
}

// readNamedAttributes returns nil if the machine has none.
func readNamedAttributes(paths []jsonvalue.Path, attributes estate.Fields) *namedAttributes {
	if len(paths) == 0 {
		return nil
	}

	named := &namedAttributes{public: ansible.Vars{}}
	for _, path := range paths {
		name := path[0].Key
		if value, isPublic := attributes.Object()[name]; isPublic && named.public[name] == nil {
			named.public[name] = jsonvalue.Encode(value)
		}
		if attributes.MarksAt(path) != nil {
			named.withheld = append(named.withheld, path.String())
		}
	}

	if len(named.public)+len(named.withheld) == 0 {
		return nil
	}
	return named
}

// attributesByHost warns of the secrets that are left out, since Ansible passes over an expression that lacks a value.
func attributesByHost(notes note.Sink, hosts []*host) map[string]ansible.Vars {
	byHost, withheld := map[string]ansible.Vars{}, map[string]bool{}
	for _, h := range hosts {
		if named := h.attributes; named != nil {
			byHost[h.name] = named.public
			for _, path := range named.withheld {
				withheld[path] = true
			}
		}
	}

	if len(withheld) > 0 {
		notes.Warnf("compose, groups and keyed_groups do not see the secrets in %s; a rule's `vars` can give one to plays",
			fault.List(slices.Collect(maps.Keys(withheld))))
	}
	return byHost
}
