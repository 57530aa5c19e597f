// Package contract holds outputs, as they are stored or as a plan would leave them, to the types that `expect` gives.
package contract

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/note"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/internal/ref"
	"github.com/tfout/tfout/internal/secrets"
)

// ErrBreach is an output that is missing or has another type than expected.
var ErrBreach = errors.New("breach of contract")

// Verdict is how a call's outputs compare with its contract. No line of it holds a value.
type Verdict struct {
	Breaches []string
	// Checked counts the expectations.
	Checked int
}

// Err names the first breaches on one line, or is nil.
func (v Verdict) Err() error {
	const maxShown = 10
	if len(v.Breaches) == 0 {
		return nil
	}

	text := strings.Join(v.Breaches[:min(len(v.Breaches), maxShown)], "; ")
	if len(v.Breaches) > maxShown {
		text += fmt.Sprintf("; and %d more, which `tfout check` lists", len(v.Breaches)-maxShown)
	}
	return fault.HintWith(fault.New(ErrBreach, "not as expected: %s", text),
		"change the output back, or bring %s and the playbook up to date", fault.Named("expect"))
}

// checker gathers a verdict.
type checker struct {
	Verdict
	gate    secrets.Gate
	outlook Outlook
	notes   note.Sink
	// decoded keeps each output, since many expectations may lead into one.
	decoded map[*estate.Value]any
}

// Check holds each state to its own expectations, and what the states give the call to the call's.
func Check(s query.Selection, ofCall []estate.Expectation, outlook Outlook, notes note.Sink) (Verdict, error) {
	c := &checker{gate: s.Gate, outlook: outlook, notes: notes, decoded: map[*estate.Value]any{}}
	for _, state := range s.States {
		c.checkOwn(state)
	}
	if len(ofCall) == 0 {
		return c.Verdict, nil
	}

	given, err := s.Select(estate.Filter{})
	if err != nil && len(c.Breaches) > 0 {
		// A filter fails for an output that is gone, which the breach says better.
		return c.Verdict, nil
	}
	if err != nil {
		return Verdict{}, err
	}

	c.checkCall(given, ofCall)
	return c.Verdict, nil
}

// candidates are the values that an expectation may mean, by the name that it would have for them.
type candidates struct {
	byName map[string][]*estate.Value
	// from is the state that should have the output, or nil if any may.
	from *estate.State
}

func newCandidates(from *estate.State, values []*estate.Value, nameOf func(*estate.Value) string) candidates {
	all := candidates{map[string][]*estate.Value{}, from}
	for _, value := range values {
		if name := nameOf(value); name != "" {
			all.byName[name] = append(all.byName[name], value)
		}
	}
	return all
}

func (c *checker) checkOwn(state *estate.State) {
	if len(state.Expect) == 0 {
		return
	}

	own := newCandidates(state, state.Values, func(value *estate.Value) string { return value.OwnName })
	for _, expected := range state.Expect {
		path := expected.Name.Steps()
		if expected.Name.IsInAnyState() {
			path = path[1:]
		}
		c.check(expected, path, own)
	}
}

// checkCall asks every state that a name fits for its output, since an inventory's groups may each have one.
func (c *checker) checkCall(given query.Selection, expectations []estate.Expectation) {
	var inStates []candidates
	for _, alone := range given.ByState() {
		state := alone.States[0]
		inStates = append(inStates, newCandidates(state, alone.Chosen, nameIn(state.Name)))
	}
	states := ref.NewIndex(inStates, func(inState candidates) ref.Ref { return inState.from.Ref() })
	atTop := newCandidates(nil, given.Chosen, nameIn(""))
	if len(given.States) == 1 && given.States[0].Name == "" {
		atTop.from = given.States[0]
	}

	for _, expected := range expectations {
		meant := inStates
		if !expected.Name.IsInAnyState() {
			meant = states.Leading(expected.Name)
		}

		isInState := false
		for _, inState := range meant {
			if path, isIn := expected.Name.InState(inState.from.Ref()); isIn {
				isInState = true
				c.check(expected, path, inState)
			}
		}
		if !isInState {
			c.check(expected, expected.Name.Steps(), atTop)
		}
	}
}

// nameIn gives the names of the values that nest under a state's name, or with none of those that do not nest.
func nameIn(state string) func(*estate.Value) string {
	return func(value *estate.Value) string {
		if value.State != state {
			return ""
		}
		return value.Name
	}
}

// check takes the expectation's name without its state's.
func (c *checker) check(expected estate.Expectation, path jsonvalue.Path, among candidates) {
	c.Checked++
	found := among.byName[path[0].Key]
	hidesKeys := slices.ContainsFunc(found, (*estate.Value).IsSecret)
	for _, value := range found {
		c.judge(value, expected, path[1:], conformance{hidesKeys: hidesKeys})
	}
	if len(found) > 0 || expected.IsOptional {
		return
	}

	line := path.String() + ": " + wantedAndFound(expected.Type, "no such output")
	if among.from != nil {
		line = among.from.Location + ": " + strings.TrimPrefix(among.from.Name+"."+line, ".")
	}
	if nearest := fault.Nearest(path[0].Key, slices.Collect(maps.Keys(among.byName))); nearest != "" {
		line += fmt.Sprintf(" (did you mean %q?)", nearest)
	}
	c.Breaches = append(c.Breaches, line)
}

func (c *checker) judge(output *estate.Value, expected estate.Expectation, inside jsonvalue.Path, result conformance) {
	name, location := output.InGroup(), output.From.Location+": "
	planned := c.outlook[output]

	if c.decoded[output] == nil {
		c.decoded[output], _ = jsonvalue.Decode(output.JSON)
	}
	result.checkAt(place{c.decoded[output], planned.unknown, name, name}, inside, expected)
	for _, found := range result.mismatches {
		c.Breaches = append(c.Breaches, location+found.String())
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(result.unknowns))) {
		c.notes.Warnf("warning: %s%s: the plan does not give its value, so it is not checked", location, path)
	}

	if planned.becomesSensitive && !c.gate.Allows(output, secrets.Shown) {
		c.Breaches = append(c.Breaches,
			location+name+": the plan makes it sensitive, so an inventory, vars and env would withhold it unless it is released")
	}
}
