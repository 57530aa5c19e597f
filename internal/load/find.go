package load

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/outputs"
)

// Get finds a path among the chosen outputs.
func (r *Result) Get(path string) (Output, error) {
	chosen, err := r.Chosen()
	if err != nil {
		return Output{}, err
	}
	if r.index == nil {
		r.index = r.Index(chosen)
	}
	found, err := r.index.Find(path)
	if err == nil && found.Withheld {
		err = fault.Hint(fmt.Errorf("output %q is sensitive, and `sensitive` is set to false", found.FullName()), "set it to true, or leave it out")
	}
	return found, err
}

// Index finds outputs by name, so that many look-ups cost no more than one pass.
type Index struct {
	result *Result
	among  []Output
	// byName is by namespace and name. A whole state is under its namespace alone.
	byName  map[[2]string][]Output
	decoded map[[2]string]any
}

// Index returns an index of some of the result's outputs.
func (r *Result) Index(among []Output) *Index {
	x := &Index{result: r, among: among, byName: map[[2]string][]Output{}, decoded: map[[2]string]any{}}
	for _, output := range among {
		key := [2]string{output.Namespace, output.Name}
		x.byName[key] = append(x.byName[key], output)
		if output.Namespace != "" {
			key[1] = ""
			x.byName[key] = append(x.byName[key], output)
		}
	}
	return x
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
	key := [2]string{found.Namespace, found.Name}
	if x.decoded[key] == nil {
		x.decoded[key], _ = jsonvalue.Decode(found.Value)
	}
	value, err := path.Get(x.decoded[key], steps, found.Sensitive)
	if err != nil {
		return found, fault.Mark(outputs.ErrNoOutput, fmt.Errorf("%s: %w", found.From.Location, err))
	}
	found.Value = jsonvalue.Encode(value)
	return found, nil
}

// findOutput also returns how many steps of the path it took.
func (x *Index) findOutput(path jsonvalue.Path) (Output, int, error) {
	first := path[0].Key
	name, steps := first, 1
	matches, nested := x.byName[[2]string{"", first}], x.byName[[2]string{first, ""}]
	switch {
	case len(matches) > 0 && len(nested) > 0:
		return Output{}, 0, fault.Hint(fmt.Errorf("%q is both an output of %s and the name of a state", first, matches[0].From.Location),
			"give the state another name")
	case len(nested) > 0 && (len(path) == 1 || path[1].Each):
		whole, err := wholeState(slices.Clone(nested))
		return whole, 1, err
	case len(nested) > 0:
		name, steps = first+"."+path[1].Key, 2
		matches = x.byName[[2]string{first, path[1].Key}]
	}
	if len(matches) == 0 || steps == 2 && path[1].Key == "" {
		return Output{}, 0, x.result.named(fault.LazyHint(fault.New(outputs.ErrNoOutput, "no output named %q", name), func() string {
			_, _, err := outputs.Selection{Only: []string{name}}.Apply(Plain(x.among))
			if err == nil {
				return "a named state's outputs are written STATE.OUTPUT"
			}
			return fault.HintOf(err)
		}))
	}
	merged, err := merge(slices.Clone(matches))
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

// Has reports whether a path starts with the name of a chosen output or state. Call it after Get.
func (r *Result) Has(text string) bool {
	path, err := jsonvalue.ParsePath(text)
	return err == nil && r.index != nil && len(r.index.byName[[2]string{"", path[0].Key}])+len(r.index.byName[[2]string{path[0].Key, ""}]) > 0
}
