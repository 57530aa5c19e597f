package planfile

import (
	"slices"

	"github.com/tfout/tfout/internal/jsonvalue"
)

// Forecast is what a plan says that the two states do not show.
type Forecast struct {
	// Instances has what happens to each one that the plan touches, by the address that it has now, or else will get.
	Instances map[string]Step
	// UnknownOutputs names those of which some part is known only after the apply, and RemovedOutputs those that go.
	UnknownOutputs, RemovedOutputs map[string]bool
	// DestroyedTexts has every string in the instances that are destroyed. It may hold secrets.
	DestroyedTexts map[string]bool
}

// Step is what a plan does to one instance.
type Step struct {
	// Address is the one that it has afterwards.
	Address                    string
	Creates, Destroys, Forgets bool
	HasUnknowns                bool
}

// Forecast sums the plan up.
func (s Sides) Forecast() *Forecast {
	f := &Forecast{
		Instances:      map[string]Step{},
		UnknownOutputs: map[string]bool{}, RemovedOutputs: map[string]bool{}, DestroyedTexts: map[string]bool{},
	}

	for _, change := range s.changes {
		// An address that one instance moves away from may be given to a new one.
		if _, isTaken := f.Instances[change.storedAddress()]; isTaken && change.PreviousAddress == "" {
			continue
		}

		unknown, _ := jsonvalue.Decode(change.Change.AfterUnknown)
		f.Instances[change.storedAddress()] = Step{
			Address: change.Address, HasUnknowns: hasTrue(unknown),
			Creates: change.does("create"), Destroys: change.does("delete"), Forgets: change.does("forget"),
		}

		if change.does("delete") {
			before, _ := jsonvalue.Decode(change.Change.Before)
			for _, text := range jsonvalue.Leaves(before) {
				f.DestroyedTexts[text] = true
			}
		}
	}

	for name, change := range s.Outputs {
		f.UnknownOutputs[name] = hasTrue(change.AfterUnknown)
		f.RemovedOutputs[name] = change.After == nil && !f.UnknownOutputs[name]
	}
	return f
}

func hasTrue(value any) bool { return slices.Contains(jsonvalue.Leaves(value), "true") }
