package hosts

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/valuepath"
	"github.com/tfout/tfout/outputs"
)

// This file takes what Terraform marked sensitive out of a subject.

// markedSensitive is the error for something that a host cannot do without.
func markedSensitive(what string) error {
	return fault.Hint(fmt.Errorf("%s is marked sensitive", what), "wrap it in nonsensitive() in Terraform, or release every secret with --sensitive")
}

// hide takes out what is at path, and reports whether anything was there.
func hide(value any, path []string) bool {
	switch value := value.(type) {
	case map[string]any:
		if len(path) == 0 {
			clear(value)
			return true
		}
		member := value[path[0]]
		if len(path) > 1 && hide(member, path[1:]) {
			return true
		}
		// A path that cannot be followed, as into a set, hides the whole collection.
		if _, isList := member.([]any); member != nil && (len(path) == 1 || isList && !isIndex(path[1])) {
			delete(value, path[0])
			return true
		}
	case []any:
		at, err := strconv.Atoi(path[0])
		if err != nil || at < 0 || at >= len(value) || value[at] == nil {
			return false
		}
		if len(path) > 1 {
			return hide(value[at], path[1:])
		}
		value[at] = nil
		return true
	}
	return false
}

func isIndex(step string) bool {
	_, err := strconv.Atoi(step)
	return err == nil
}

// hides reports whether any of the paths leads into, or passes through, something that was hidden.
func (s subject) hides(paths ...valuepath.Path) bool {
	return slices.ContainsFunc(s.hidden, func(hidden []string) bool {
		return slices.ContainsFunc(paths, func(path valuepath.Path) bool {
			for i := range min(len(path), len(hidden)) {
				if !path[i].Each && path[i].Key != hidden[i] {
					return false
				}
			}
			return true
		})
	})
}

// copiesOfMarked finds a marked value under the same key in another attribute. Providers copy values without their
// marks, as from tags to tags_all.
func (s subject) copiesOfMarked(resource outputs.Resource) (copies [][]string) {
	marked := map[string]bool{}
	for _, path := range resource.Sensitive {
		if len(path) > 0 {
			marked[path[0]] = true
		}
	}
	if len(marked) == 0 {
		return nil
	}
	originals := project(resource, marked, true)
	var compare func(original any, below []string)
	compare = func(original any, below []string) {
		if members, isMap := original.(map[string]any); isMap {
			for key, member := range members {
				compare(member, append(slices.Clone(below), key))
			}
			return
		}
		for attribute := range s.values {
			path := append([]string{attribute}, below...)
			if found := keySteps(path).Find(s.values); len(below) > 0 && len(found) > 0 && reflect.DeepEqual(found[0], original) {
				copies = append(copies, path)
			}
		}
	}
	for _, path := range resource.Sensitive {
		for _, original := range keySteps(path).Find(originals.values) {
			compare(original, path[min(1, len(path)):])
		}
	}
	return copies
}

func keySteps(keys []string) valuepath.Path {
	path := make(valuepath.Path, len(keys))
	for i, key := range keys {
		path[i].Key = key
	}
	return path
}
