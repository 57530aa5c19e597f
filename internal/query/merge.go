package query

import (
	"bytes"
	"errors"
	"slices"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/outputs"
)

// ErrClash is one name with two values.
var ErrClash = errors.New("outputs clash")

// Merged is the chosen outputs once each, in order of name.
type Merged struct{ Delivered, Withheld []outputs.Output }

// Merge joins the outputs that several states have. One name with two values is an error.
func (s Selection) Merge() (Merged, error) {
	once, err := merge(s.Chosen)
	if err != nil {
		return Merged{}, err
	}

	merged := Merged{Delivered: make([]outputs.Output, 0, len(once))}
	for _, output := range once {
		if output.Withheld {
			merged.Withheld = append(merged.Withheld, output.Output)
		} else {
			merged.Delivered = append(merged.Delivered, output.Output)
		}
	}
	return merged, nil
}

// CheckNotAllExcluded fails if the filters left nothing of a state that had something to give.
func (s Selection) CheckNotAllExcluded() error {
	mustGive := func(state *State) bool { return state.HasValues() && !state.AllowEmpty }
	if len(s.Chosen) > 0 || !slices.ContainsFunc(s.States, mustGive) {
		return nil
	}
	return fault.HintWith(s.Locate(fault.New(outputs.ErrNoOutput, "every output is excluded")),
		"%s accepts that", fault.TurnOn("allow_empty"))
}

// merge takes outputs whose namesakes are next to them. A value that one state calls sensitive stays so, whatever
// another calls it.
func merge(sorted []Output) ([]Output, error) {
	merged := make([]Output, 0, len(sorted))
	for _, output := range sorted {
		if len(merged) == 0 || byName(merged[len(merged)-1], output) != 0 {
			merged = append(merged, output)
			continue
		}

		first := &merged[len(merged)-1]
		if !bytes.Equal(first.Value, output.Value) {
			return nil, fault.HintWith(
				fault.New(ErrClash, "output %q has different values in %s and %s",
					output.FullName(), first.From.Location, output.From.Location),
				"name the states, as in net=SOURCE app=SOURCE, or leave it out with %s", fault.Named("exclude"))
		}
		first.Sensitive = first.Sensitive || output.Sensitive
		first.Withheld = first.Withheld || output.Withheld
	}
	return merged, nil
}

// FullNames returns each output's name, behind its state's if that has one.
func FullNames(list []outputs.Output) []string {
	names := make([]string, len(list))
	for i, output := range list {
		names[i] = output.FullName()
	}
	return names
}
