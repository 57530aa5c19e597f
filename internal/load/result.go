package load

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/outputs"
)

// Result is every state of a request, in its order.
type Result struct {
	States        []Loaded
	only, exclude []string
	// chosen is kept, since an inventory and a lookup of several names each ask more than once.
	chosen []Output
	index  *Index
}

// Output is an output under the name that the call knows it by, and the state that it came from.
type Output struct {
	outputs.Output
	From *Loaded
	// Withheld is true for a sensitive output that nothing has released.
	Withheld bool
}

// RequireOutputs fails if a state has none, unless that is allowed or excused says that it served in another way.
func (r *Result) RequireOutputs(excused func(*Loaded) bool) error {
	for i := range r.States {
		if state := &r.States[i]; len(state.Outputs) == 0 && !state.AllowEmpty && (excused == nil || !excused(state)) {
			return fault.Hint(fault.New(outputs.ErrNoOutput, "%s: the state has no outputs", state.Location),
				"it may be destroyed, not yet applied, or the wrong workspace; --allow-empty accepts it")
		}
	}
	return nil
}

// All returns every output, chosen or not. One name may appear several times.
func (r *Result) All() ([]Output, error) {
	chosen, err := r.Chosen()
	released := map[string]bool{}
	for _, output := range chosen {
		if output.Sensitive && !output.Withheld {
			released[output.FullName()] = true
		}
	}
	var all []Output
	for i := range r.States {
		state := &r.States[i]
		for _, stored := range state.Outputs {
			output := state.named(stored, stored.Sensitive && !state.Sensitive)
			output.Withheld = output.Withheld && !released[output.FullName()]
			all = append(all, output)
		}
	}
	return all, err
}

func (l *Loaded) named(output outputs.Output, withheld bool) Output {
	output.Name = l.Prefix + output.Name
	return Output{Output: output, From: l, Withheld: withheld}
}

// Chosen returns what each state's own `only` and `exclude`, and then the call's, leave, in order of name. One name
// may appear several times. The caller must not change the list.
func (r *Result) Chosen() (_ []Output, err error) {
	if r.chosen == nil {
		r.chosen, err = r.choose()
	}
	return r.chosen, err
}

func (r *Result) choose() ([]Output, error) {
	var candidates []Output
	for i := range r.States {
		state := &r.States[i]
		selected, withheld, err := outputs.Selection{Only: state.Only, Exclude: state.Exclude, Sensitive: state.Sensitive}.Apply(state.Outputs)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", state.Location, err)
		}
		candidates = slices.Grow(candidates, len(selected)+len(withheld))
		for _, output := range selected {
			candidates = append(candidates, state.named(output, false))
		}
		for _, output := range withheld {
			candidates = append(candidates, state.named(output, true))
		}
	}
	slices.SortStableFunc(candidates, func(a, b Output) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	if len(r.only) == 0 && len(r.exclude) == 0 {
		return candidates, nil
	}
	selected, withheld, err := outputs.Selection{Only: r.only, Exclude: r.exclude}.Apply(Plain(candidates))
	if err != nil {
		return nil, r.named(err)
	}
	released := map[string]bool{}
	for _, output := range selected {
		released[output.FullName()] = true
	}
	for _, output := range withheld {
		released[output.FullName()] = false
	}
	var chosen []Output
	for _, output := range candidates {
		if isReleased, kept := released[output.FullName()]; kept {
			output.Withheld = output.Withheld && !isReleased
			chosen = append(chosen, output)
		}
	}
	return chosen, nil
}

// named puts the state before an error, where there is just one that it can be about.
func (r *Result) named(err error) error {
	if len(r.States) == 1 {
		return fmt.Errorf("%s: %w", r.States[0].Location, err)
	}
	return err
}

// Merged returns the chosen outputs once each, in order of name, with those withheld set apart. Choosing none
// is an error unless noneIsFine.
func (r *Result) Merged(noneIsFine bool) (delivered, withheld []outputs.Output, err error) {
	chosen, err := r.Chosen()
	if err != nil {
		return nil, nil, err
	}
	if len(chosen) == 0 && !noneIsFine && slices.ContainsFunc(r.States, func(state Loaded) bool { return len(state.Outputs) > 0 && !state.AllowEmpty }) {
		return nil, nil, fault.Hint(r.named(fault.New(outputs.ErrNoOutput, "every output is excluded")), "--allow-empty accepts that")
	}
	merged, err := merge(slices.Clone(chosen))
	delivered = make([]outputs.Output, 0, len(merged))
	for _, output := range merged {
		if output.Withheld {
			withheld = append(withheld, output.Output)
		} else {
			delivered = append(delivered, output.Output)
		}
	}
	return delivered, withheld, err
}

// merge works in place, on outputs whose namesakes are next to them. A value that one state calls sensitive stays so, whatever another calls it.
func merge(all []Output) ([]Output, error) {
	merged := all[:0]
	for _, output := range all {
		if len(merged) == 0 || merged[len(merged)-1].Name != output.Name || merged[len(merged)-1].Namespace != output.Namespace {
			merged = append(merged, output)
			continue
		}
		first := &merged[len(merged)-1]
		if !bytes.Equal(first.Value, output.Value) {
			return nil, fault.Hint(fmt.Errorf("output %q has different values in %s and %s", output.FullName(), first.From.Location, output.From.Location),
				"name the states, as in net=SOURCE app=SOURCE, or leave it out with --exclude")
		}
		first.Sensitive, first.Withheld = first.Sensitive || output.Sensitive, first.Withheld || output.Withheld
	}
	return merged, nil
}

// Plain drops what the pipeline added.
func Plain(list []Output) []outputs.Output {
	plain := make([]outputs.Output, len(list))
	for i, output := range list {
		plain[i] = output.Output
	}
	return plain
}
