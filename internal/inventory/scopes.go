package inventory

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/outputs"
)

// anyState starts an `output` that is looked for in every state.
const anyState = "*."

// outputScope is where one application of an `output` rule looks.
type outputScope struct {
	index *query.Index
	// prefix takes the place of anyState.
	prefix string
}

// outputScopes has the scopes of both kinds of rule. Each list is made on first use.
type outputScopes struct{ groups, states func() []outputScope }

func newOutputScopes(selection query.Selection) outputScopes {
	return outputScopes{
		groups: sync.OnceValue(func() (scopes []outputScope) {
			byGroup := selection.ByGroup()
			for _, group := range slices.Sorted(maps.Keys(byGroup)) {
				scopes = append(scopes, outputScope{index: byGroup[group].Index(byGroup[group].All())})
			}
			return scopes
		}),
		states: sync.OnceValue(func() (scopes []outputScope) {
			for _, alone := range selection.Apart() {
				prefix := strings.TrimPrefix(alone.States[0].Name+".", ".")
				scopes = append(scopes, outputScope{alone.Index(alone.All()), prefix})
			}
			return scopes
		}),
	}
}

// apply applies a rule in each group, or for *.OUTPUT in each state, that has the output. One must.
func (s outputScopes) apply(plan Plan, rule *hostrule.Rule) (findings, error) {
	output, isInAnyState := strings.CutPrefix(rule.Output, anyState)
	scopes := s.groups
	if isInAnyState {
		scopes = s.states
	}

	var parts []findings
	var firstMiss error
	for _, scope := range scopes() {
		if _, err := scope.index.Find(scope.path(rule.Output)); errors.Is(err, outputs.ErrNoOutput) {
			firstMiss = cmp.Or(firstMiss, err)
			continue
		}

		found, err := fromOutput(plan, rule, scope)
		if err != nil {
			return findings{}, err
		}
		parts = append(parts, found)
	}

	switch {
	case len(parts) > 0 || rule.Optional:
		return combine(parts...), nil
	case isInAnyState || firstMiss == nil:
		return findings{}, fault.New(outputs.ErrNoOutput, "no state has an output %q", output)
	}
	return findings{}, firstMiss
}

func (s outputScope) path(written string) string {
	if output, isInAnyState := strings.CutPrefix(written, anyState); isInAnyState {
		return s.prefix + output
	}
	return written
}
