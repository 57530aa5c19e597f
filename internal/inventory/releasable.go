package inventory

import (
	"iter"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/ref"
)

// releasable yields each value that `release` may name: the outputs, and every variable. A search ends once each name
// is found, so the many that are public come last.
func releasable(in Input, groups []groupDefinition, hosts []*host) iter.Seq[*estate.Value] {
	return func(yield func(*estate.Value) bool) {
		for _, value := range append(in.Selection.All(), ruleVariables(in)...) {
			if !yield(value) {
				return
			}
		}

		for _, variablesOf := range []func(groupDefinition) []*estate.Value{secretOnes, publicOnes} {
			for owner := range owners(groups, hosts) {
				for _, value := range variablesOf(owner) {
					if !yield(value) {
						return
					}
				}
			}
		}
	}
}

// ruleVariables has those that a rule gives, even where no host has a value for one.
func ruleVariables(in Input) (values []*estate.Value) {
	for _, written := range in.Plan.Variables() {
		for _, state := range in.Selection.States {
			values = append(values, &estate.Value{Ref: ref.Ref{Name: hostVariableName(written), Alias: written}, From: state})
		}
	}
	return values
}

func secretOnes(owner groupDefinition) []*estate.Value {
	return owner.secrets.values(owner.state, owner.name)
}

func publicOnes(owner groupDefinition) (values []*estate.Value) {
	for name := range owner.vars {
		values = append(values, &estate.Value{Ref: ref.Ref{Host: owner.name, Name: name}, From: owner.state})
	}
	return values
}

// owners yields all that have variables, each host as a group would be defined.
func owners(groups []groupDefinition, hosts []*host) iter.Seq[groupDefinition] {
	return func(yield func(groupDefinition) bool) {
		for _, group := range groups {
			if !yield(group) {
				return
			}
		}
		for _, h := range hosts {
			if !yield(groupDefinition{name: h.name, state: h.state, vars: h.vars, secrets: h.secrets}) {
				return
			}
		}
	}
}
