package load

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/valuepath"
	"github.com/tfout/tfout/outputs"
)

// Get finds a path among the chosen outputs.
func (r *Result) Get(path string) (Output, error) {
	chosen, err := r.Chosen()
	if err != nil {
		return Output{}, err
	}
	found, err := r.Find(chosen, path)
	if err == nil && found.Withheld {
		err = fault.Hint(fmt.Errorf("output %q is sensitive, and `sensitive` is set to false", found.FullName()), "set it to true, or leave it out")
	}
	return found, err
}

// Find returns the part of an output that a path such as app.db.hosts[0] names, as that output with the part for its
// value. A state's name alone gives all its outputs as one map. Only what is asked for can clash.
func (r *Result) Find(among []Output, text string) (Output, error) {
	path, err := valuepath.Parse(text)
	if err != nil {
		return Output{}, err
	}
	found, steps, err := r.findOutput(among, path)
	if err != nil || steps == len(path) {
		return found, err
	}
	value, _ := jsonvalue.Decode(found.Value)
	if value, err = path.Get(value, steps, found.Sensitive); err != nil {
		return found, fault.Mark(outputs.ErrNoOutput, fmt.Errorf("%s: %w", found.From.Location, err))
	}
	found.Value = jsonvalue.Encode(value)
	return found, nil
}

// findOutput also returns how many steps of the path it took.
func (r *Result) findOutput(among []Output, path valuepath.Path) (Output, int, error) {
	first := path[0].Key
	matching := func(keep func(Output) bool) []Output {
		return slices.DeleteFunc(slices.Clone(among), func(output Output) bool { return !keep(output) })
	}
	name, steps := first, 1
	matches := matching(func(o Output) bool { return o.Namespace == "" && o.Name == first })
	nested := matching(func(o Output) bool { return o.Namespace == first })
	switch {
	case len(matches) > 0 && len(nested) > 0:
		return Output{}, 0, fault.Hint(fmt.Errorf("%q is both an output of %s and the name of a state", first, matches[0].From.Location),
			"give the state another name")
	case len(nested) > 0 && (len(path) == 1 || path[1].Each):
		whole, err := wholeState(nested)
		return whole, 1, err
	case len(nested) > 0:
		name, steps = first+"."+path[1].Key, 2
		matches = matching(func(o Output) bool { return o.Namespace == first && o.Name == path[1].Key })
	}
	if len(matches) == 0 {
		_, _, err := outputs.Selection{Only: []string{name}}.Apply(Plain(among))
		if err == nil {
			err = fault.Hint(fault.New(outputs.ErrNoOutput, "no output named %q", name), "a named state's outputs are written STATE.OUTPUT")
		} else if !errors.Is(err, outputs.ErrNoOutput) {
			return Output{}, 0, err
		}
		return Output{}, 0, r.named(err)
	}
	merged, err := merge(matches)
	if err != nil {
		return Output{}, 0, err
	}
	return merged[0], steps, nil
}

func wholeState(nested []Output) (Output, error) {
	slices.SortStableFunc(nested, func(a, b Output) int { return cmp.Compare(a.Name, b.Name) })
	merged, err := merge(nested)
	if err != nil {
		return Output{}, err
	}
	whole := Output{From: merged[0].From}
	members := map[string]json.RawMessage{}
	for _, output := range merged {
		members[output.Name] = output.Value
		whole.Sensitive, whole.Withheld = whole.Sensitive || output.Sensitive, whole.Withheld || output.Withheld
	}
	whole.Name, whole.Value = merged[0].Namespace, jsonvalue.Object(members)
	return whole, nil
}
