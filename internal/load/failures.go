package load

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/outputs"
)

// maxFailuresShown keeps one cause that fails a thousand states from filling the screen.
const maxFailuresShown = 10

// IsAbsent is true for the error of a state that does not exist, as against one that could not be read.
func IsAbsent(err error) bool {
	isOther := errors.Is(err, backends.ErrDenied) || errors.Is(err, backends.ErrTemporary) ||
		errors.Is(err, fault.ErrUsage)
	return errors.Is(err, backends.ErrNotFound) && !isOther
}

// Failed returns the rows that failed, apart from those that `optional` passes over. Those that could not be read come
// before those that are merely absent.
func Failed(states []*estate.State) []*estate.State {
	var faults, absences []*estate.State
	for _, state := range states {
		switch {
		case state.Err == nil:
		case !IsAbsent(state.Err):
			faults = append(faults, state)
		case !state.Optional:
			absences = append(absences, state)
		}
	}
	return append(faults, absences...)
}

// isStray is true for something that a wildcard caught, and that neither its name nor its contents make a state.
func isStray(state *estate.State) bool {
	return state.IsMatch && errors.Is(state.Err, outputs.ErrNotState) && !strings.Contains(state.Location, ".tfstate")
}

// Failure gives one error for all the rows that failed, or nil. Its kind and hint are those of the first that is not
// merely absent.
func Failure(states []*estate.State) error {
	failed := Failed(states)
	if len(failed) == 0 {
		return nil
	}

	first := failed[0].Locate(failed[0].Err)
	if len(failed) == 1 && (!IsAbsent(first) || !failed[0].IsMatch) {
		return first
	}

	faults := slices.DeleteFunc(slices.Clone(failed), func(state *estate.State) bool { return IsAbsent(state.Err) })
	parts := slices.Concat(describeFaults(faults), describeAbsences(failed[len(faults):]))
	err := fault.Reword(first, strings.Join(parts, "; "))
	if len(faults) == 0 && failed[0].Location != "" {
		return fault.HintWith(err, "%s passes over a state that does not exist", fault.TurnOn("optional"))
	}
	return err
}

func describeFaults(faults []*estate.State) (parts []string) {
	for _, state := range faults[:min(len(faults), maxFailuresShown)] {
		parts = append(parts, state.Locate(state.Err).Error())
	}

	if len(faults) > 1 {
		parts[0] = fmt.Sprintf("%d states cannot be read: %s", len(faults), parts[0])
	}
	if len(faults) > maxFailuresShown {
		parts = append(parts, fmt.Sprintf("and %d more, which `tfout states` lists", len(faults)-maxFailuresShown))
	}
	return parts
}

// describeAbsences names every match that was never applied. A source that was written out keeps its own message.
func describeAbsences(absences []*estate.State) (parts []string) {
	var matches []string
	for _, state := range absences {
		if state.IsMatch && state.Location != "" {
			matches = append(matches, fmt.Sprintf("%s (%s)", state.Name, state.Location))
		} else {
			parts = append(parts, state.Locate(state.Err).Error())
		}
	}

	if len(matches) > 0 {
		parts = append(parts, "never applied: "+strings.Join(matches, ", "))
	}
	return parts
}
