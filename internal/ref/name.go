package ref

import (
	"strings"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// Name is what a user writes to point at a value, or into one: [GROUP.][STATE.]NAME[.PATH], with * for any state.
type Name struct {
	text  string
	steps jsonvalue.Path
}

// Parse reads a name such as app.db.hosts[0] or tags["a.b"]. Which steps are the state's and the output's is known only
// once the states are, so Index decides that.
func Parse(text string) (Name, error) {
	if err := fault.Argument(text).CheckIsName(); err != nil {
		return Name{}, err
	}

	steps, err := jsonvalue.ParsePath(text)
	return Name{text, steps}, err
}

func (n Name) String() string { return n.text }

// Steps returns the name's parts.
func (n Name) Steps() jsonvalue.Path { return n.steps }

// IsInAnyState is true for *.NAME.
func (n Name) IsInAnyState() bool { return len(n.steps) > 1 && n.steps[0].Key == anyState }

// InState returns what follows the name of a state, or its group and name, or *. It is false if none of those leads.
func (n Name) InState(state Ref) (rest jsonvalue.Path, isIn bool) {
	if n.IsInAnyState() {
		return n.steps[1:], true
	}

	for _, known := range state.spellings(nil) {
		for _, part := range n.readings() {
			if known.fit == ByState && known.text == part.text && len(part.rest) > 0 {
				return part.rest, true
			}
		}
	}
	return nil, false
}

// reading is one way to cut a name into a value's spelling, and a path into that value.
type reading struct {
	text string
	rest jsonvalue.Path
}

func (n Name) readings() (all []reading) {
	// GROUP.STATE.NAME
	const longestSpelling = 3

	text := ""
	for i, step := range n.steps[:min(len(n.steps), longestSpelling)] {
		if step.Each {
			break
		}
		text = join(text, step.Key)
		all = append(all, reading{text, n.steps[i+1:]})
	}
	return all
}

// AddressIn returns a reference to a resource without the state's name in front. It is false if the text is not for
// that state: a named state's resources are written STATE.REFERENCE, or GROUP.STATE.REFERENCE.
func AddressIn(state Ref, text string) (address string, isMeant bool) {
	if address, isInAny := strings.CutPrefix(text, anyState+"."); isInAny || state.State == "" {
		return address, true
	}

	for _, known := range state.spellings(nil) {
		if address, isMeant := strings.CutPrefix(text, known.text+"."); isMeant {
			return address, true
		}
	}
	return "", false
}
