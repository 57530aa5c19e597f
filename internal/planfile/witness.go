package planfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/outputs"
)

// This file tells whether a plan is of a state, and whether it has been applied to it.

// Witness keeps what that takes of a state's resources as they stream past.
type Witness struct {
	sides Sides
	// ids has that of each live instance by its address, and meanings all of each one that the plan updates.
	ids      map[string]string
	meanings map[string][]byte
	// Outputs has the state's values by name. The caller fills it before a check.
	Outputs map[string]json.RawMessage
}

// NewWitness returns one for a single read.
func (s Sides) NewWitness() *Witness {
	return &Witness{
		sides: s, ids: map[string]string{}, meanings: map[string][]byte{}, Outputs: map[string]json.RawMessage{},
	}
}

// Want takes every resource.
func (*Witness) Want(_, _ string) bool { return true }

// Passed never has enough.
func (*Witness) Passed(string) bool { return false }

// Visit notes one instance.
func (w *Witness) Visit(resource outputs.Resource) error {
	if resource.Data || resource.Deposed {
		return nil
	}

	w.ids[resource.Address] = idIn(resource.Attributes)
	if change := w.sides.changes[resource.Address]; change.does("update") || change.does("delete") {
		w.meanings[resource.Address] = jsonvalue.Meaning(resource.Values())
	}
	return nil
}

func idIn(attributes []byte) string {
	for name, value := range jsonvalue.Members(attributes) {
		if string(name) == "id" && string(value) != "null" {
			return jsonvalue.Text(value)
		}
	}
	return ""
}

// storedIDs is to the plan's start what ids is to the state.
func (w *Witness) storedIDs() map[string]string {
	ids := map[string]string{}
	for address, found := range w.sides.stored() {
		if found.Mode != "data" {
			ids[address] = idIn(found.Values)
		}
	}
	return ids
}

// ErrStale is a plan that was not made from the state as it is now.
var ErrStale = errors.New("it was made from another state, or has been applied")

// CheckIsPending fails unless the state has exactly the instances that the plan starts from, and the same outputs.
func (w *Witness) CheckIsPending() error {
	stored := w.storedIDs()
	for _, address := range slices.Sorted(maps.Keys(w.ids)) {
		if id, isKnown := stored[address]; !isKnown || id != w.ids[address] {
			return fmt.Errorf("%w: %s differs", ErrStale, address)
		}
	}
	for _, address := range slices.Sorted(maps.Keys(stored)) {
		if _, exists := w.ids[address]; !exists {
			return fmt.Errorf("%w: the state has no %s", ErrStale, address)
		}
	}

	for _, name := range slices.Sorted(maps.Keys(w.sides.Outputs)) {
		// A plan to destroy has refreshed the values that it starts from.
		if change := w.sides.Outputs[name]; !change.Actions.Delete() && !w.hasOutput(name, change.Before) {
			return fmt.Errorf("%w: the output %s differs", ErrStale, name)
		}
	}
	return nil
}

// hasOutput takes nil for an output that is absent.
func (w *Witness) hasOutput(name string, value any) bool {
	return bytes.Equal(jsonvalue.Meaning(w.Outputs[name]), jsonvalue.Meaning(jsonvalue.Encode(value)))
}

// CheckWasApplied passes an apply that failed half way, and later ones after it.
func (w *Witness) CheckWasApplied() error {
	kept, survivors := 0, 0
	for address, found := range w.sides.prior {
		change := w.sides.changes[address]
		if id := idIn(found.Values); found.Mode != "data" && id != "" && !change.does("delete") && !change.does("forget") {
			kept++
			if w.ids[address] == id || w.ids[change.PreviousAddress] == id {
				survivors++
			}
		}
	}
	if kept > 0 && survivors == 0 {
		return errors.New("it is another state's plan, since this one has none of the resources that it keeps")
	}

	if w.isUntouched() {
		return fault.Hint(errors.New("it has not been applied, so nothing would count as changed"),
			"apply it first; to see what it would do, give it as `plan`")
	}
	return nil
}

// isUntouched is true if the plan has something to do, and the state shows none of it.
func (w *Witness) isUntouched() bool {
	stored, hasWork := w.sides.stored(), false
	for address, change := range w.sides.changes {
		before, existed := stored[address]
		_, exists := w.ids[address]

		switch {
		case change.Mode == "data", change.does("no-op") && change.PreviousAddress == "":
			continue
		case existed != exists:
			return false
		case w.meanings[address] != nil && !bytes.Equal(w.meanings[address], jsonvalue.Meaning(before.Values)):
			return false
		}

		// An update of what is only written, or of a mark, leaves no trace.
		isTraceless := change.does("update") && !bytes.Contains(change.Change.AfterUnknown, []byte("true")) &&
			bytes.Equal(jsonvalue.Meaning(before.Values), jsonvalue.Meaning(change.Change.After))
		hasWork = hasWork || !isTraceless
	}

	for name, change := range w.sides.Outputs {
		isAsBefore := w.hasOutput(name, change.Before)
		// A plan to destroy has refreshed its values, so only their absence shows an apply.
		awaitsRemoval := change.Actions.Delete() && w.Outputs[name] != nil
		if !isAsBefore && !awaitsRemoval {
			return false
		}

		wouldDiffer := !hasTrue(change.AfterUnknown) && !w.hasOutput(name, change.After)
		hasWork = hasWork || isAsBefore && wouldDiffer
	}
	return hasWork
}
