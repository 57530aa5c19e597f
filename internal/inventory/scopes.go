package inventory

import (
	"cmp"
	"errors"
	"sync"

	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/internal/ref"
	"github.com/tfout/tfout/internal/secrets"
	"github.com/tfout/tfout/outputs"
)

// outputScope is where one application of an `output` rule looks: in one group's states, or in one state.
type outputScope struct {
	query.Selection
	resolver *query.Resolver
}

// outputScopes has the scopes of both kinds of rule. Each list is made on first use.
type outputScopes struct{ groups, states func() []outputScope }

func newOutputScopes(selection query.Selection) outputScopes {
	onFirstUse := func(split func() []query.Selection) func() []outputScope {
		return sync.OnceValue(func() (scopes []outputScope) {
			for _, part := range split() {
				scopes = append(scopes, outputScope{part, part.Resolver(part.All(), secrets.Shown)})
			}
			return scopes
		})
	}
	return outputScopes{groups: onFirstUse(selection.ByGroup), states: onFirstUse(selection.ByState)}
}

// apply applies a rule in each group, or for *.OUTPUT in each state, that has the output. One must.
func (s outputScopes) apply(plan Plan, rule *hostrule.Rule) (findings, error) {
	name, err := ref.Parse(rule.Output)
	if err != nil {
		return findings{}, err
	}
	scopes := s.groups
	if name.IsInAnyState() {
		scopes = s.states
	}

	var parts []findings
	var firstMiss error
	for _, scope := range scopes() {
		output, err := scope.resolver.Resolve(rule.Output)
		if errors.Is(err, outputs.ErrNoOutput) {
			firstMiss = cmp.Or(firstMiss, err)
			continue
		}
		if err != nil {
			return findings{}, err
		}

		found, err := fromOutput(plan, rule, name, output, scope)
		if err != nil {
			return findings{}, err
		}
		parts = append(parts, found)
	}

	switch {
	case len(parts) > 0 || rule.Optional:
		return combine(parts...), nil
	case name.IsInAnyState():
		return findings{}, fault.New(outputs.ErrNoOutput, "no state has an output %q", name.Steps()[1:])
	}
	return findings{}, cmp.Or(firstMiss, fault.New(outputs.ErrNoOutput, "no state has an output %q", name))
}
