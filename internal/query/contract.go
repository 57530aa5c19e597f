package query

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// This file finds the outputs that a contract names, and judges them.

// ErrBreach is an output that is missing or has another type than expected.
var ErrBreach = errors.New("breach of contract")

// Verdict is how a call's outputs compare with its contract. No line of it holds a value.
type Verdict struct {
	Breaches, Warnings []string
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

// CheckContract holds each state to its own expectations, and what the states give the call to the call's. The
// states have been through WithAttributes.
func CheckContract(states []*State, call Filter, hostVariables ...string) (Verdict, error) {
	var verdict Verdict
	for _, state := range states {
		if len(state.Expect) == 0 {
			continue
		}
		all := release(state.all(), call.Release)
		for _, expected := range state.Expect {
			verdict.check(expected, all, state)
		}
	}
	if len(call.Expect) == 0 {
		return verdict, nil
	}

	given, err := Select(states, Filter{}, hostVariables...)
	if err != nil && len(verdict.Breaches) > 0 {
		// A filter fails for an output that is gone, which the breach says better.
		return verdict, nil
	}
	if err != nil {
		return Verdict{}, err
	}

	given.Chosen = release(given.Chosen, call.Release)
	for _, expected := range call.Expect {
		verdict.checkInCall(expected, given)
	}
	return verdict, nil
}

// checkInCall asks every state of a name for its output, since an inventory's groups may each have one.
func (v *Verdict) checkInCall(expected Expectation, given Selection) {
	isInState := false
	for _, state := range given.States {
		if len(expected.steps) > 1 && state.Name == expected.steps[0] {
			isInState = true
			v.check(expected.inState(), outputsWhere(given.Chosen, func(o Output) bool {
				return o.From == state && o.Namespace != ""
			}), state)
		}
	}
	if isInState {
		return
	}

	var only *State
	if len(given.States) == 1 && given.States[0].Name == "" {
		only = given.States[0]
	}
	v.check(expected, outputsWhere(given.Chosen, func(o Output) bool { return o.Namespace == "" }), only)
}

func outputsWhere(list []Output, keeps func(Output) bool) (kept []Output) {
	for _, output := range list {
		if keeps(output) {
			kept = append(kept, output)
		}
	}
	return kept
}

// check judges each candidate of the expected name. from is the state that should have it, or nil if any may.
func (v *Verdict) check(expected Expectation, candidates []Output, from *State) {
	v.Checked++
	name := expected.steps[0]
	found := outputsWhere(candidates, func(o Output) bool { return o.Name == name })
	isSensitive := slices.ContainsFunc(found, func(o Output) bool { return o.Sensitive })
	for _, output := range found {
		v.judge(expected, output, conformance{hidesKeys: isSensitive})
	}
	if len(found) > 0 || expected.isOptional {
		return
	}

	line := strings.Join(expected.steps, ".") + ": " + wantedAndFound(expected.constraint, "no such output")
	if from != nil {
		line = from.Location + ": " + strings.TrimPrefix(from.Name+"."+line, ".")
	}

	var names []string
	for _, candidate := range candidates {
		names = append(names, candidate.Name)
	}
	if nearest := fault.Nearest(name, names); nearest != "" {
		line += fmt.Sprintf(" (did you mean %q?)", nearest)
	}
	v.Breaches = append(v.Breaches, line)
}

func (v *Verdict) judge(expected Expectation, output Output, result conformance) {
	name, location := output.FullName(), output.From.Location+": "
	planned := output.From.plannedFor(output)

	value, _ := jsonvalue.Decode(output.Value)
	result.check(place{value, planned.unknown, name, name}, expected.ofOutput())
	for _, found := range result.mismatches {
		v.Breaches = append(v.Breaches, location+found.String())
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(result.unknowns))) {
		v.Warnings = append(v.Warnings, location+path+": the plan does not give its value, so it is not checked")
	}

	if planned.becomesSensitive && output.Withheld {
		v.Breaches = append(v.Breaches,
			location+name+": the plan makes it sensitive, so an inventory, vars and env would withhold it unless it is released")
	}
}
