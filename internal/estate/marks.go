package estate

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/tfout/tfout/internal/jsonvalue"
)

// Marks says which parts of a value are secret. It has the value's shape, down to each secret. Nil is none.
type Marks struct {
	// Why is set where the whole of this part is secret.
	Why Reason
	// Below has the marks inside it otherwise, by key or index. A key may itself be secret, so none is ever shown.
	Below map[string]*Marks
}

// Reason is why something is secret. The zero value is that it is not.
type Reason struct {
	Cause Cause
	// Original names the secret that a copy holds.
	Original string
}

// Cause is the kind of a Reason.
type Cause int

// The causes.
const (
	NotSecret Cause = iota
	MarkedByTerraform
	MarkedByProvider
	NamedAsSecret
	WholeInstance
	// Copy holds another secret's text. CopyAsKey is a map's entry whose key does.
	Copy
	CopyAsKey
)

// String completes "it ...".
func (r Reason) String() string {
	switch r.Cause {
	case MarkedByProvider:
		return "is sensitive to its provider"
	case NamedAsSecret:
		return "is named as a secret"
	case WholeInstance:
		return "is a whole instance, which may hold secrets"
	case Copy, CopyAsKey:
		return "holds the secret " + r.Original
	}
	return "is marked sensitive"
}

// Whole returns the marks of a value that is secret from end to end.
func Whole(cause Cause) *Marks { return &Marks{Why: Reason{Cause: cause}} }

// IsWhole is true if no part of the value is public.
func (m *Marks) IsWhole() bool { return m != nil && m.Why.Cause != NotSecret }

// Reason returns that of the first secret.
func (m *Marks) Reason() Reason {
	switch {
	case m == nil:
		return Reason{}
	case m.IsWhole():
		return m.Why
	}
	return m.Below[slices.Min(slices.Collect(maps.Keys(m.Below)))].Reason()
}

// With returns the marks with those of one member added. It may change m.
func (m *Marks) With(key string, member *Marks) *Marks {
	if member == nil {
		return m
	}
	if m == nil {
		m = &Marks{Below: map[string]*Marks{}}
	}

	m.Below[key] = member
	return m
}

// Member returns the marks of one member or element.
func (m *Marks) Member(key string) *Marks {
	if m == nil || m.IsWhole() {
		return m
	}
	if member := m.Below[key]; member != nil {
		return member
	}

	// A path may write an index as 00 or +0.
	if index, err := strconv.Atoi(key); err == nil {
		return m.Below[strconv.Itoa(index)]
	}
	return nil
}

// At returns the marks of what a path leads to. Where it takes every element, they are those of any one that has some,
// and whole if one is.
func (m *Marks) At(path jsonvalue.Path) *Marks {
	switch {
	case m == nil || m.IsWhole() || len(path) == 0:
		return m
	case !path[0].Each:
		return m.Member(path[0].Key).At(path[1:])
	}

	var found *Marks
	for _, key := range slices.Sorted(maps.Keys(m.Below)) {
		member := m.Below[key].At(path[1:])
		if member.IsWhole() {
			return member
		}
		found = cmp.Or(found, member)
	}
	return found
}

// Public returns a decoded value without its secrets: a map lacks them, and a list has null in their place.
func (m *Marks) Public(value any) any {
	if m == nil {
		return value
	}
	if m.IsWhole() {
		return nil
	}

	switch value := value.(type) {
	case map[string]any:
		public := make(map[string]any, len(value))
		for key, member := range value {
			if marks := m.Below[key]; !marks.IsWhole() {
				public[key] = marks.Public(member)
			}
		}
		return public
	case []any:
		public := make([]any, len(value))
		for i, element := range value {
			public[i] = m.Below[strconv.Itoa(i)].Public(element)
		}
		return public
	}
	return nil
}
