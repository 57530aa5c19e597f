package load

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tfout/tfout/backends"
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

// Gravest returns the first error that is not a mere absence, or else the first.
func Gravest(failures []error) error {
	return failures[max(0, slices.IndexFunc(failures, func(err error) bool { return !IsAbsent(err) }))]
}

// isStray is true for something that a wildcard caught, and that neither its name nor its contents make a state.
func (o outcome) isStray() bool {
	return o.from.spec.IsMatch && errors.Is(o.err, outputs.ErrNotState) && !strings.Contains(o.from.location, ".tfstate")
}

// combineFailures gives one error for all the states that failed. Its kind and hint are those of the first that is
// not merely absent.
func combineFailures(outcomes []outcome) error {
	var faults, absences []outcome
	for _, read := range outcomes {
		switch {
		case read.err == nil, read.isStray():
		case !IsAbsent(read.err):
			faults = append(faults, read)
		case !read.from.spec.Optional:
			absences = append(absences, read)
		}
	}

	failed := slices.Concat(faults, absences)
	switch {
	case len(failed) == 0:
		return nil
	case len(failed) == 1 && (len(faults) == 1 || !failed[0].from.spec.IsMatch):
		return failed[0].err
	}

	err := fault.Reword(failed[0].err,
		strings.Join(slices.Concat(describeFaults(faults), describeAbsences(absences)), "; "))
	if len(faults) == 0 {
		return fault.HintWith(err, "%s passes over a state that does not exist", fault.TurnOn("optional"))
	}
	return err
}

func describeFaults(faults []outcome) (parts []string) {
	for _, read := range faults[:min(len(faults), maxFailuresShown)] {
		parts = append(parts, read.err.Error())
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
func describeAbsences(absences []outcome) (parts []string) {
	var matches []string
	for _, read := range absences {
		if read.from.spec.IsMatch && read.from.location != "" {
			matches = append(matches, fmt.Sprintf("%s (%s)", read.from.spec.Name, read.from.location))
		} else {
			parts = append(parts, read.err.Error())
		}
	}

	if len(matches) > 0 {
		parts = append(parts, "never applied: "+strings.Join(matches, ", "))
	}
	return parts
}
