package query

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/outputs"
)

// Index finds outputs by path, so that many look-ups cost no more than one pass. It is not for concurrent use.
type Index struct {
	selection Selection
	among     []Output
	byName    map[outputName][]Output
	byState   map[string][]Output
	// decoded keeps each value that a path has led into.
	decoded map[outputName]any
}

type outputName struct{ state, name string }

// Index returns an index of some of the selection's outputs, such as Chosen or All.
func (s Selection) Index(among []Output) *Index {
	index := &Index{
		selection: s, among: among,
		byName: map[outputName][]Output{}, byState: map[string][]Output{}, decoded: map[outputName]any{},
	}

	for _, output := range among {
		name := outputName{output.Namespace, output.Name}
		index.byName[name] = append(index.byName[name], output)
		if output.Namespace != "" {
			index.byState[output.Namespace] = append(index.byState[output.Namespace], output)
		}
	}
	return index
}

// Knows is true if a path starts with the name of an output or of a state.
func (x *Index) Knows(text string) bool {
	path, err := jsonvalue.ParsePath(text)
	return err == nil && (x.byName[outputName{name: path[0].Key}] != nil || x.byState[path[0].Key] != nil)
}

// Find returns the part of an output that a path such as app.db.hosts[0] names, as that output with the part for its
// value. A state's name alone gives all its outputs as one map. Only what is asked for can clash.
func (x *Index) Find(text string) (Output, error) {
	path, err := jsonvalue.ParsePath(text)
	if err != nil {
		return Output{}, err
	}
	found, steps, err := x.findOutput(path)
	if err != nil || steps == len(path) {
		return found, err
	}

	name := outputName{found.Namespace, found.Name}
	if x.decoded[name] == nil {
		x.decoded[name], _ = jsonvalue.Decode(found.Value)
	}
	value, err := path.Get(x.decoded[name], steps)
	if err != nil && found.Sensitive {
		// Not wrapped, since its hint would list the secret's keys.
		return Output{}, fault.New(outputs.ErrNoOutput, "%s: %v", found.From.Location, err)
	}
	if err != nil {
		return Output{}, fault.New(outputs.ErrNoOutput, "%s: %w", found.From.Location, err)
	}

	found.Value = jsonvalue.Encode(value)
	return found, nil
}

// findOutput also returns how many steps of the path it took.
func (x *Index) findOutput(path jsonvalue.Path) (found Output, steps int, err error) {
	first := path[0].Key
	matches, nested := x.byName[outputName{name: first}], x.byState[first]
	name, steps := first, 1

	switch {
	case len(matches) > 0 && len(nested) > 0:
		return Output{}, 0, fault.Hint(
			fmt.Errorf("%q is both an output of %s and the name of a state", first, matches[0].From.Location),
			"give the state another name")
	case len(nested) > 0 && (len(path) == 1 || path[1].Each):
		found, err = wholeState(nested)
		return found, steps, err
	case len(nested) > 0:
		name, steps = first+"."+path[1].Key, 2
		matches = x.byName[outputName{first, path[1].Key}]
	}
	if len(matches) == 0 {
		return Output{}, 0, x.missing(name)
	}

	merged, err := merge(matches)
	if err != nil {
		return Output{}, 0, err
	}
	return merged[0], steps, nil
}

// ErrNoSuchName is the kind of ErrNoOutput for a path whose output does not exist, as against a later step of it.
var ErrNoSuchName = fault.New(outputs.ErrNoOutput, "no such name")

func (x *Index) missing(name string) error {
	err := x.selection.Locate(fault.New(ErrNoSuchName, "no output named %q", name))
	return fault.WithAdvice(err, func(spell fault.Speller) string {
		// A filter also matches the bare name of a named state's output.
		_, _, missed := outputs.Selection{Only: []string{name}}.Apply(plain(x.among))
		if missed == nil {
			return "a named state's outputs are written STATE.OUTPUT"
		}
		return fault.HintOf(missed, spell)
	})
}

func wholeState(nested []Output) (Output, error) {
	merged, err := merge(slices.SortedStableFunc(slices.Values(nested), byName))
	if err != nil {
		return Output{}, err
	}

	whole := Output{From: merged[0].From}
	members := map[string]json.RawMessage{}
	for _, output := range merged {
		members[output.Name] = output.Value
		whole.Sensitive = whole.Sensitive || output.Sensitive
		whole.Withheld = whole.Withheld || output.Withheld
	}
	whole.Name, whole.Value = merged[0].Namespace, jsonvalue.Object(members)
	return whole, nil
}
