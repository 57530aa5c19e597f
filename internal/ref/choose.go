package ref

import (
	"errors"
	"slices"

	"github.com/tfout/tfout/internal/fault"
)

// ErrNoOutput matches a name that no output has.
var ErrNoOutput = errors.New("no such output")

// Choose applies `only` and `exclude`. It returns how closely `only` points at each value: NoFit for one that is left
// out, and ByGlob for the rest if there is no `only`. Anything in `only`, or an exact name in `exclude`, must match.
// After ErrNoOutput, the fits are still those of the other names.
func Choose(refs []Ref, only, exclude []string) ([]Fit, error) {
	wanted, err := NewSet(only)
	if err != nil {
		return nil, err
	}
	unwanted, err := NewSet(exclude)
	if err != nil {
		return nil, err
	}

	found, foundUnwanted := wanted.NewTally(ByGlob), unwanted.NewTally(ByGlob)
	for _, r := range refs {
		found.Add(r)
		foundUnwanted.Add(r)
	}
	unmatched := slices.Concat(found.Unmatched(), slices.DeleteFunc(foundUnwanted.Unmatched(), IsGlob))

	fits := make([]Fit, len(refs))
	for i, r := range refs {
		switch {
		case unwanted.Fit(r) != NoFit:
		case wanted.IsEmpty():
			fits[i] = ByGlob
		default:
			fits[i] = wanted.Fit(r)
		}
	}

	if len(unmatched) > 0 {
		return fits, noOutput(unmatched[0], refs)
	}
	return fits, nil
}

func noOutput(text string, known []Ref) error {
	if IsGlob(text) {
		return fault.Hint(fault.New(ErrNoOutput, "no output matches %q", text), SuggestOutput(text, known))
	}
	return fault.Hint(fault.New(ErrNoOutput, "no output named %q", text), SuggestOutput(text, known))
}

// SuggestOutput is the hint for a name that none of the known outputs has.
func SuggestOutput(text string, known []Ref) string {
	names := make([]string, len(known))
	for i, r := range known {
		names[i] = r.InGroup()
	}

	const neverStored = "Terraform stores no null or ephemeral output, and a new one only after an apply"
	if suggestion := fault.Suggest(text, names); suggestion != "" {
		return suggestion + " (" + neverStored + ")"
	}
	return neverStored
}
