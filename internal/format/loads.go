package format

import (
	"maps"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/ref"
	"github.com/tfout/tfout/internal/rival"
)

// This file keeps one environment's variables out of the next one's, in a shell.

// LoadsVariable records what earlier calls set, as ID:NAME,NAME for each. It holds no value.
const LoadsVariable = "TFOUT_LOADS"

// ShellLoad is one call's variables.
type ShellLoad struct {
	ID        string
	Variables []Variable
	// Exists has the name of every output of the call's states, chosen or not.
	Exists map[string]bool
}

// recordedLoad is an earlier call, as LoadsVariable has it.
type recordedLoad struct {
	id    string
	names []string
}

// After returns the variables to follow what an environment has already. They unset what a rival load would leave
// behind, and the outputs that are gone from a state that is loaded again. leftBehind names the first kind.
func (l ShellLoad) After(env environ.Env, maxRecord int) (variables []Variable, leftBehind []string) {
	later := rival.Load{ID: l.ID, Values: map[string]string{}}
	for _, variable := range l.Variables {
		later.Values[variable.Name] = rival.Unknown
		if !variable.Withheld {
			later.Values[variable.Name] = "=" + variable.Value
		}
	}

	var kept []recordedLoad
	var gone []string
	own := slices.Collect(maps.Keys(later.Values))
	for _, earlier := range parseLoads(env.Get(LoadsVariable)) {
		switch later.RelationTo(earlier.in(env)) {
		case rival.AddsUp:
			kept = append(kept, earlier)
		case rival.IsRival:
			leftBehind = append(leftBehind, earlier.names...)
		case rival.Replaces:
			// Two calls may each select a part of one state.
			isGone := func(name string) bool { return !l.Exists[name] }
			own = append(own, slices.DeleteFunc(slices.Clone(earlier.names), isGone)...)
			gone = append(gone, earlier.names...)
		}
	}

	kept = append(kept, recordedLoad{l.ID, own})
	leftBehind, gone = toUnset(leftBehind, kept, env), toUnset(gone, kept, env)
	variables = slices.Clone(l.Variables)
	for _, name := range slices.Concat(leftBehind, gone) {
		variables = append(variables, Variable{Name: name, Withheld: true})
	}

	record := formatLoads(kept, maxRecord)
	return append(variables, Variable{Name: LoadsVariable, Value: record, Withheld: record == ""}), leftBehind
}

// in returns the load with the values that its variables have now.
func (r recordedLoad) in(env environ.Env) rival.Load {
	load := rival.Load{ID: r.id, Values: map[string]string{}}
	for _, name := range r.names {
		load.Values[name] = rival.Unknown
		if value, isSet := env.Lookup(name); isSet {
			load.Values[name] = "=" + value
		}
	}
	return load
}

// toUnset returns the names that are set, and that no load which stays has.
func toUnset(names []string, kept []recordedLoad, env environ.Env) []string {
	if len(names) == 0 {
		return nil
	}

	stays := map[string]bool{}
	for _, load := range kept {
		for _, name := range load.names {
			stays[name] = true
		}
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool {
		_, isSet := env.Lookup(name)
		return !isSet || stays[name]
	})
}

// parseLoads passes over a name that tfout would never have set.
func parseLoads(record string) (loads []recordedLoad) {
	for entry := range strings.FieldsSeq(record) {
		id, list, _ := strings.Cut(entry, ":")
		names := slices.DeleteFunc(strings.Split(list, ","), func(name string) bool { return !canBeRecorded(name) })
		loads = append(loads, recordedLoad{id, names})
	}
	return loads
}

func canBeRecorded(name string) bool {
	return name != "" && ref.Identifier(name) == name && !takesOver(name)
}

// formatLoads leaves out the oldest, as far as is needed to keep to a size.
func formatLoads(loads []recordedLoad, maxSize int) string {
	var entries []string
	size := 0
	for _, load := range slices.Backward(loads) {
		names := slices.Compact(slices.Sorted(slices.Values(load.names)))
		names = slices.DeleteFunc(names, func(name string) bool { return !canBeRecorded(name) })
		entry := load.id + ":" + strings.Join(names, ",")

		if len(names) > 0 && size+len(entry) < maxSize && !slices.Contains(entries, entry) {
			entries, size = append(entries, entry), size+len(entry)+1
		}
	}

	slices.Reverse(entries)
	return strings.Join(entries, " ")
}
