// Package outputs reads the root outputs of a Terraform or OpenTofu state from an io.Reader, and selects among
// them. It opens nothing, and no error from it quotes a value.
package outputs

import (
	"encoding/json"
	"errors"

	"github.com/tfout/tfout/internal/ref"
)

var (
	// ErrEmpty matches input of zero bytes, which Terraform treats as no state.
	ErrEmpty = errors.New("no state: it is empty (zero bytes)")
	// ErrTruncated matches input that ends before its JSON does.
	ErrTruncated = errors.New("the state is cut off")
	// ErrNoOutput matches a name that no output has.
	ErrNoOutput = ref.ErrNoOutput
	// ErrNotState is input of another kind altogether, as against a state that is damaged.
	ErrNotState = errors.New("not a Terraform state")
)

// State is what Read keeps of a state.
type State struct {
	// Serial and Lineage are nil and empty for `show -json` and `output -json`, which carry neither.
	Serial  *uint64
	Lineage string
	// Outputs are sorted by name.
	Outputs []Output
	// OutputsOnly is true for `output -json`, which says nothing of the resources.
	OutputsOnly bool
	// HasResources is true if the state has any.
	HasResources bool
}

// Output is one root output.
type Output struct {
	// Namespace is the name that the output nests under, if any. Read leaves it empty; a caller sets it to keep
	// the outputs of several states apart.
	Namespace string
	Name      string
	// Value is compact JSON with sorted keys. Numbers have the digits that the state has.
	Value json.RawMessage
	// Type is in Terraform's JSON notation, such as "string" or ["list","string"].
	Type      json.RawMessage
	Sensitive bool
}

// FullName is Name, behind Namespace and a dot if there is one.
func (o Output) FullName() string {
	if o.Namespace == "" {
		return o.Name
	}
	return o.Namespace + "." + o.Name
}

// Options adjust Read. The zero value reads the outputs, and stops as early as it can.
type Options struct {
	// ToEnd reads the input to its end, which shows if it is cut off, joined to another or has a merge conflict.
	// In the parts that are not used, only strings and brackets are followed.
	ToEnd bool
	// Verify reads to the end too, and checks all of the JSON.
	Verify bool
	// Decrypt turns OpenTofu's encrypted envelope into a state. Without it, such input is an error.
	Decrypt func(envelope []byte) ([]byte, error)
	// Visit, if set, is called for each resource. The input is then read to its end, unless Passed stops it. If Read
	// fails, what was visited must be thrown away.
	Visit func(Resource) error
	// VisitChecks lets Visit be given a resource that is Unchecked, for a caller that needs few of the attributes.
	VisitChecks bool
	// WantName, if set, says which resources to visit. The instances that it turns down are not decoded.
	WantName func(resourceType, name string) bool
	// Passed, if set, is told of each resource after its last instance, wanted or not, by its address without a key.
	// Once it returns true, Read may stop as it would without Visit.
	Passed func(address string) (enough bool)
}

// PointerError is returned for the file that `terraform init` leaves in .terraform, which is not a state but says
// where the state is.
type PointerError struct {
	// Backend is the pointer's "backend" object. It may hold credentials.
	Backend json.RawMessage
}

func (*PointerError) Error() string {
	return "this is the record of the backend that `terraform init` writes, not a state"
}
