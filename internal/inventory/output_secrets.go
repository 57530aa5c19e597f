package inventory

import (
	"fmt"
	"maps"

	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/secrets"
)

// hostSource says what is secret in the outputs that one rule takes its hosts from.
type hostSource struct {
	scope outputScope
	state *estate.State
	// released has the fields that come from a secret which was released as a whole.
	released map[string]bool
}

// wholeOutput stands for the rule's own output, as against one that zip makes a field of.
const wholeOutput = ""

// decode fails for a secret that is not released. Of an output that only has secrets inside it, those stay secret.
func (s hostSource) decode(output *estate.Value, field string) (any, error) {
	isAllowed := s.scope.Gate.Allows(output, secrets.Shown)
	if !isAllowed && (output.Marks.IsWhole() || field != wholeOutput) {
		return nil, fault.HintWith(
			fmt.Errorf("output %q %s, and Ansible shows every host's name and address", output.InGroup(), output.Marks.Reason()),
			"release it with %s, or every secret with %s",
			fault.Option{Name: "release", Value: output.String()}, fault.TurnOn("sensitive"))
	}

	s.released[field] = isAllowed && output.IsSecret() || releasesAll(s.scope.Gate, output.From)
	return jsonvalue.Decode(output.JSON)
}

// judge returns an entry's fields, if it is an object. It fails if the entry's key, or its plain address, is secret.
func (s hostSource) judge(rule *hostrule.Rule, e entry) (estate.Fields, error) {
	if marks := s.marksOf("", e.name); marks != nil {
		return estate.Fields{}, needsSecret("a key of output "+rule.Output, marks)
	}

	object, isObject := e.value.(map[string]any)
	if !isObject {
		if marks := s.marksOf(e.name, e.value); marks != nil {
			return estate.Fields{}, needsSecret(e.origin, marks)
		}
		return estate.Fields{}, nil
	}

	unreleased := object
	if rule.Zip != nil {
		unreleased = maps.Clone(object)
		maps.DeleteFunc(unreleased, func(field string, _ any) bool { return s.released[field] })
	}
	marks := s.marksOf("", unreleased)
	return estate.NewFields(object, marks), checkKeys(e.origin, marks)
}

func (s hostSource) marksOf(name string, value any) *estate.Marks {
	if s.released[wholeOutput] {
		return nil
	}
	return s.scope.Judge.Variable(s.state, name, value)
}
