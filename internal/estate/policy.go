package estate

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfout/tfout/internal/ref"
)

// Filter is what one state, or a whole call, asks for. It applies in the order of its fields.
type Filter struct {
	Attributes    []Attribute
	Expect        []Expectation
	Only, Exclude []string
	// Release names secrets to deliver, and selects nothing.
	Release []string
}

// Attribute is a value in a resource, which is to be an output of this name.
type Attribute struct{ Name, Address string }

// Expectation is one line of a contract: an output or a part of one, and the type that it must have.
type Expectation struct {
	Name       ref.Name
	Type       cty.Type
	IsOptional bool
}

// Policy says what one state gives.
type Policy struct {
	Filter
	// Prefix goes before the name of each output, after Filter has been applied.
	Prefix    string
	Sensitive Choice
	// IgnoresRelease is true where `sensitive: false` beats Release.
	IgnoresRelease bool
	// AllowEmpty accepts a state that has no outputs, and a pattern that matches none.
	AllowEmpty bool
}

// Choice is what the option `sensitive` says.
type Choice int

// The choices.
const (
	NotChosen Choice = iota
	ReleaseAll
	WithholdAll
)
