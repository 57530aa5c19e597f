package query

import (
	"bytes"
	"errors"
	"iter"
	"slices"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/secrets"
)

// ErrClash is one name with two values.
var ErrClash = errors.New("outputs clash")

// Merged is the chosen values once each, in order of name.
type Merged struct{ Delivered, Withheld []*estate.Value }

// Merge joins the values that several states have, and sets apart the secrets that may not go to a use. One name with
// two values is an error, and so is a secret that `only` asks for by name and nothing releases.
func (s Selection) Merge(use secrets.Use) (merged Merged, err error) {
	var once []*estate.Value
	for namesakes := range ByName(s.Chosen) {
		value, err := s.one(namesakes, use)
		if err != nil {
			return Merged{}, err
		}

		isNamed := slices.ContainsFunc(namesakes, func(v *estate.Value) bool { return s.named[v] })
		if isNamed && !s.Gate.Allows(value, use) {
			return Merged{}, namedAndWithheld(value)
		}
		once = append(once, value)
	}

	merged.Delivered, merged.Withheld = s.Gate.Split(once, use)
	return merged, nil
}

func namedAndWithheld(value *estate.Value) error {
	err := fault.Usage("%s %s, and selecting a secret does not release it", value, value.Marks.Reason())
	release := fault.Option{Name: "release", Value: value.String()}
	if value.From.IgnoresRelease {
		return fault.HintWith(err, "add %s, and leave %s unset", release, fault.Named("sensitive"))
	}
	return fault.HintWith(err, "add %s", release)
}

// ByName takes values in order of name, and yields those that share one together.
func ByName(sorted []*estate.Value) iter.Seq[[]*estate.Value] {
	return func(yield func([]*estate.Value) bool) {
		for len(sorted) > 0 {
			count := 1
			for count < len(sorted) && estate.ByName(sorted[0], sorted[count]) == 0 {
				count++
			}
			if !yield(sorted[:count]) {
				return
			}
			sorted = sorted[count:]
		}
	}
}

// one returns the value that stands for its namesakes. A state that marks a secret speaks for those that pass it on,
// and among equals the one that withholds it does.
func (s Selection) one(namesakes []*estate.Value, use secrets.Use) (*estate.Value, error) {
	first := namesakes[0]
	for _, other := range namesakes[1:] {
		if !bytes.Equal(first.JSON, other.JSON) {
			return nil, fault.HintWith(
				fault.New(ErrClash, "output %q has different values in %s and %s",
					other.InGroup(), first.From.Location, other.From.Location),
				"name the states, as in net=SOURCE app=SOURCE, or leave it out with %s", fault.Named("exclude"))
		}
	}

	weight := func(value *estate.Value) (sum int) {
		for _, counts := range []bool{value.Sensitive, value.IsSecret(), !s.Gate.Allows(value, use)} {
			sum *= 2
			if counts {
				sum++
			}
		}
		return sum
	}
	return slices.MaxFunc(namesakes, func(a, b *estate.Value) int { return weight(a) - weight(b) }), nil
}
