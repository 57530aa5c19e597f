package query

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/ref"
	"github.com/tfout/tfout/internal/secrets"
	"github.com/tfout/tfout/outputs"
)

// The kinds of outputs.ErrNoOutput that a name can fail with before any path into a value does.
var (
	// ErrNoSuchState is a name that was meant for a state which was not read.
	ErrNoSuchState = fault.New(outputs.ErrNoOutput, "no such state")
	// ErrNoSuchName is an output that does not exist.
	ErrNoSuchName = fault.New(outputs.ErrNoOutput, "no such name")
)

// Resolver finds what names point at. It is not for concurrent use.
type Resolver struct {
	selection Selection
	use       secrets.Use
	among     []*estate.Value
	index     ref.Index[*estate.Value]
	// decoded keeps each value that a path has led into.
	decoded map[*estate.Value]any
}

// Resolver returns one for some of the selection's values, such as Chosen or All.
func (s Selection) Resolver(among []*estate.Value, use secrets.Use) *Resolver {
	index := ref.NewIndex(among, func(value *estate.Value) ref.Ref { return value.Ref })
	return &Resolver{selection: s, use: use, among: among, index: index, decoded: map[*estate.Value]any{}}
}

// Resolve returns what a name such as app.db.hosts[0] points at: that output, with the part for its JSON and Marks. A
// state's name alone gives all its outputs as one map. Only what is asked for can clash.
func (r *Resolver) Resolve(text string) (*estate.Value, error) {
	name, err := ref.Parse(text)
	if err != nil {
		return nil, err
	}
	hits := r.index.Find(name, ref.ByFullName, ref.ByState)
	if len(hits) == 0 {
		return nil, r.missing(name)
	}

	value, err := r.valueOf(name, hits)
	if err != nil || len(hits[0].Rest) == 0 {
		return value, err
	}
	return r.part(value, name.Steps(), hits[0].Rest)
}

func (r *Resolver) valueOf(name ref.Name, hits []ref.Hit[*estate.Value]) (*estate.Value, error) {
	values := make([]*estate.Value, len(hits))
	for i, hit := range hits {
		values[i] = hit.Item
		if hit.Fit != hits[0].Fit || len(hit.Rest) != len(hits[0].Rest) {
			unnamed := slices.MinFunc([]*estate.Value{hits[0].Item, hit.Item}, estate.ByName)
			return nil, fault.Hint(
				fmt.Errorf("%q is both an output of %s and the name of a state", name.Steps()[0].Key, unnamed.From.Location),
				"give the state another name")
		}
	}

	if hits[0].Fit == ref.ByState {
		return r.wholeState(values)
	}
	return r.selection.one(values, r.use)
}

// wholeState takes the name of a value that may not be used, if it has one, so that the gate gives the same answer for
// both.
func (r *Resolver) wholeState(values []*estate.Value) (*estate.Value, error) {
	slices.SortStableFunc(values, estate.ByName)

	members := map[string]json.RawMessage{}
	var marks *estate.Marks
	speaker := values[0]
	for namesakes := range ByName(values) {
		value, err := r.selection.one(namesakes, r.use)
		if err != nil {
			return nil, err
		}

		members[value.Name], marks = value.JSON, marks.With(value.Name, value.Marks)
		if value.IsSecret() && r.selection.Gate.Allows(speaker, r.use) {
			speaker = value
		}
	}

	whole := *speaker
	whole.JSON, whole.Type, whole.Marks = jsonvalue.Object(members), nil, marks
	return &whole, nil
}

// part follows the rest of a path into a value.
func (r *Resolver) part(value *estate.Value, path, rest jsonvalue.Path) (*estate.Value, error) {
	if r.decoded[value] == nil {
		r.decoded[value], _ = jsonvalue.Decode(value.JSON)
	}
	found, err := path.Get(r.decoded[value], len(path)-len(rest))
	if err != nil {
		return nil, value.From.Locate(missingPart(err, value.Marks))
	}

	part := *value
	part.JSON, part.Type, part.Marks = jsonvalue.Encode(found), nil, value.Marks.At(rest)
	return &part, nil
}

// missingPart drops the hint of a path that leads nowhere in a secret, since it would list the secret's keys.
func missingPart(err error, marks *estate.Marks) error {
	if marks != nil {
		return fault.New(outputs.ErrNoOutput, "%s", err.Error())
	}
	return fault.Mark(outputs.ErrNoOutput, err)
}

func (r *Resolver) missing(name ref.Name) error {
	steps := name.Steps()
	isInState := slices.ContainsFunc(r.selection.States, func(state *estate.State) bool {
		_, isIn := name.InState(state.Ref())
		return isIn
	})
	written := steps[:1].String()
	if isInState && !steps[1].Each {
		written = steps[:2].String()
	}

	err := r.selection.Locate(fault.New(ErrNoSuchName, "no output named %q", written))
	err = fault.WithAdvice(err, func(fault.Speller) string {
		if len(r.index.Find(name, ref.ByBareName)) > 0 {
			return "a named state's outputs are written STATE.OUTPUT"
		}
		return ref.SuggestOutput(written, estate.Refs(r.among))
	})
	return r.selection.unlessStateIsMissing(err, steps[0].Key, isInState)
}

// unlessStateIsMissing takes the error for a name that no state has. It makes that ErrNoSuchState if the name may be
// meant for a state that is not there: one that is absent, or that is misspelt. first is the name's first step.
func (s Selection) unlessStateIsMissing(err error, first string, isInNamedState bool) error {
	for _, state := range s.Absent {
		if state.Name == first || state.Name == "" && !isInNamedState {
			return fault.Hint(fault.New(ErrNoSuchState, "%w, and the state %s does not exist", err, state.Label()),
				"it is optional, and was passed over")
		}
	}

	var names []string
	for _, state := range s.States {
		names = append(names, state.Name)
	}
	if !isInNamedState && (!slices.Contains(names, "") || fault.Nearest(first, names) != "") {
		return fault.Mark(ErrNoSuchState, err)
	}
	return err
}

// IsMissingName is true if a state was searched, and lacks what was asked for.
func IsMissingName(err error) bool {
	return errors.Is(err, outputs.ErrNoOutput) && !errors.Is(err, ErrNoResources) && !errors.Is(err, ErrNoSuchState)
}

// ErrSeveralStates is a name that does not tell one state from the others.
var ErrSeveralStates = fault.Usage("several states")

// StateNamed takes NAME, GROUP.NAME, or nothing if there is one state. It also finds one that is absent.
func (s Selection) StateNamed(text string) (*estate.State, error) {
	matches := slices.Concat(s.States, s.Absent)
	var names []string
	for _, state := range matches {
		names = append(names, state.Ref().String())
	}

	if text != "" {
		wanted, err := ref.NewSet([]string{text})
		if err != nil {
			return nil, err
		}
		matches = slices.DeleteFunc(matches, func(state *estate.State) bool { return wanted.Fit(state.Ref()) != ref.ByState })
	}

	switch len(matches) {
	case 0:
		return nil, fault.Hint(fault.Usage("no state is named %q", text), fault.Suggest(text, names))
	case 1:
		return matches[0], nil
	}
	return nil, fault.New(ErrSeveralStates, "it could be for any of %d", len(matches))
}
