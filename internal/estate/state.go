// Package estate is the plain data that every stage shares: the states of one call, their values, and which parts of
// those are secret. It reads nothing and decides nothing.
package estate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/ref"
	"github.com/tfout/tfout/outputs"
)

// Entry is one state as a call asks for it, whatever its source.
type Entry struct {
	// Name, if set, is what the outputs nest under. Group is the inventory group that the name must be unique in.
	Name, Group string
	// Number is the entry's place in the call. The matches of one pattern share it, and have IsMatch set. Their filter
	// need only fit one of them, and any of them may have no outputs.
	Number  int
	IsMatch bool
	// Optional passes over a state that does not exist.
	Optional bool
	// Jump is the host that the state's hosts are behind, or empty.
	Jump string
	// Via is the tunnel to those of its hosts that are behind no jump host.
	Via Via

	Policy
}

// Via is a kind of tunnel, and what no state says about it. The zero value is none.
type Via struct{ Type, Profile, Region, Project string }

// Ref is the state's name, behind its group's.
func (e Entry) Ref() ref.Ref { return ref.Ref{Group: e.Group, State: e.Name} }

// State is what came of reading one entry. A failure is a State too, with Err set and no values.
type State struct {
	Entry
	// Identity is equal for two that are the same state. Location names it for people, and Credential the kind that opened
	// it. None holds a secret, and the first two are empty for a state that could not be found.
	Identity, Location, Credential string

	// Serial and Lineage are nil and empty for `show -json` and `output -json`.
	Serial  *uint64
	Lineage string
	// Written is zero if the store does not say.
	Written time.Time
	// Lock is set by a survey, if it is known, and Stack if the survey found the state through a folder.
	Lock  *backends.Lock
	Stack *Stack

	// Version is the ID of the earlier version that this is, or the file that it was saved in. It is empty for the current
	// one.
	Version string
	// Earlier is the same state as it once was, and History all its versions, if the call asked for that.
	Earlier *State
	History []Version

	// Values has the outputs in order of name, and after them any attributes that were asked for.
	Values []*Value
	// OutputsOnly is true for input that could have no resources.
	OutputsOnly, HasResources bool
	// Visitors have what they kept of the resources.
	Visitors []Visitor

	Err error
}

// Version is one in a state's history. Err says why its serial could not be read.
type Version struct {
	backends.Version
	Err error
}

// Clone returns a copy that can be judged and added to, with no effect on this one.
func (s *State) Clone() *State {
	clone := *s
	clone.Values = make([]*Value, len(s.Values))
	for i, value := range s.Values {
		clone.Values[i] = new(*value)
		clone.Values[i].From = &clone
	}
	return &clone
}

// Label is the state's name if it has one, and else its location.
func (s *State) Label() string { return cmp.Or(s.Name, s.Location) }

// Locate puts the state's location before an error.
func (s *State) Locate(err error) error {
	if err == nil || s.Location == "" {
		return err
	}
	return fmt.Errorf("%s: %w", s.Location, err)
}

// Visitor receives the resources of one state as they stream past, as outputs.Options describes.
type Visitor interface {
	Want(resourceType, name string) bool
	Visit(outputs.Resource) error
	Passed(address string) (enough bool)
}

// CheckingVisitor can be given a resource that is Unchecked, since it checks what it uses of the attributes.
type CheckingVisitor interface {
	Visitor
	ChecksAttributes()
}

// VisitorOf returns the state's visitor of one type, or the zero value if it had none.
func VisitorOf[V Visitor](state *State) (none V) {
	for _, visitor := range state.Visitors {
		if found, isOfType := visitor.(V); isOfType {
			return found
		}
	}
	return none
}

// Instance is what a visitor keeps of one instance of a resource, until every state is read and it can be judged.
type Instance struct {
	// Address, Module, Type and Data are as in outputs.Resource.
	Address, Module, Type string
	Data                  bool
	// Attributes is a JSON object with some of the attributes, as `show -json` gives them.
	Attributes json.RawMessage
	// Sensitive has the paths that Terraform marked.
	Sensitive [][]string
}
