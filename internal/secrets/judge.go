// Package secrets answers two questions for every route. Judge.why says whether a value is secret, and Gate.Allows says
// whether a secret may go where it is wanted.
//
// Terraform's own marks are not enough. It loses them between states, and in every copy that a provider makes. It did
// not record providers' marks before 1.8, and OpenTofu still does not for a data source.
package secrets

import (
	"cmp"
	"slices"
	"strconv"
	"sync"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// Judge knows the secrets of one call's states. It is safe for concurrent use.
type Judge struct {
	// marked has each sensitive output, by its own name and its value.
	marked map[nameAndValue]*estate.Value
	// originals finds the texts of those outputs. It is made on first use, since one state's outputs do not need it.
	originals func() *originals
	// isAlone is true if the call has only one state, however many times.
	isAlone bool
}

type nameAndValue struct{ name, value string }

// NewJudge sets the Marks of every output of the states, and returns the judge for their resources.
func NewJudge(states []*estate.State) *Judge {
	j := &Judge{marked: map[nameAndValue]*estate.Value{}, isAlone: true}
	var sensitive []*estate.Value
	for _, state := range states {
		j.isAlone = j.isAlone && state.Identity == states[0].Identity
		for _, value := range state.Values {
			if value.Sensitive {
				sensitive = append(sensitive, value)
			}
		}
	}

	for _, value := range slices.Backward(sensitive) {
		j.marked[nameAndValue{value.OwnName, string(value.JSON)}] = value
	}
	j.originals = sync.OnceValue(func() *originals { return originalsOfOutputs(sensitive) })

	for _, state := range states {
		for _, value := range state.Values {
			value.Marks = cmp.Or(value.Marks, j.output(value))
		}
	}
	return j
}

// place is where in a state a value is.
type place struct {
	// key is the name of the output, attribute or member. The elements of a list have the list's.
	key string
	// marked has Terraform's marks here, and schema those of the provider.
	marked *estate.Marks
	schema *schema

	// output is set in an output, and is the state that has it.
	output *estate.State
	// twin is the sensitive output of another state that has this one's name and value.
	twin *estate.Value
	// hasOwnKeys is true where the user chose the keys, as in an output or in tags, and not a provider.
	hasOwnKeys bool

	// instance has the secrets of the same instance, and below is the path from the top of the attribute.
	instance *instanceSecrets
	below    []string
}

// why is the rule. It returns the reason for which all of a value is secret, or none. What is inside has its own turn.
func (j *Judge) why(value any, at place) estate.Reason {
	text, isText := value.(string)
	because := func(cause estate.Cause) estate.Reason { return estate.Reason{Cause: cause} }

	switch {
	case value == nil:
		return estate.Reason{}
	case isMarked(value, at.marked):
		return because(estate.MarkedByTerraform)
	case at.twin != nil:
		return estate.Reason{Cause: estate.Copy, Original: describe(at.twin)}
	case isBlank(value):
		return estate.Reason{}
	case at.schema.isSensitive():
		return because(estate.MarkedByProvider)
	case isAnsibleCredential(at.key):
		return because(estate.NamedAsSecret)
	case isText && !at.hasOwnKeys && !at.schema.isPlain() && IsNamedAsSecret(at.key):
		return because(estate.NamedAsSecret)
	}

	original := at.instance.under(at.below, value)
	if original == "" && isText {
		original = j.originalIn(text, at)
	}
	if original != "" {
		return estate.Reason{Cause: estate.Copy, Original: original}
	}
	return estate.Reason{}
}

// isMarked is also true for a set with a mark inside it, since its elements have no path.
func isMarked(value any, marked *estate.Marks) bool {
	list, isList := value.([]any)
	if marked == nil || marked.IsWhole() || !isList {
		return marked.IsWhole()
	}

	for key := range marked.Below {
		if index, err := strconv.Atoi(key); err != nil || index < 0 || index >= len(list) {
			return true
		}
	}
	return false
}

func isBlank(value any) bool {
	switch value := value.(type) {
	case string:
		return value == ""
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	}
	return false
}

// originalIn names a secret that the text holds. An output is not searched for its own state's, since Terraform tracks
// those, and whoever unmarked one meant to.
func (j *Judge) originalIn(text string, at place) string {
	if at.output != nil && j.isAlone {
		return ""
	}
	if original := j.originals().find(text, at.output); original != "" || at.instance == nil {
		return original
	}
	return at.instance.originals.find(text, nil)
}

// marks applies why to a value, and to everything in it.
func (j *Judge) marks(value any, at place) (marks *estate.Marks) {
	if why := j.why(value, at); why.Cause != estate.NotSecret {
		return &estate.Marks{Why: why}
	}

	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			marks = marks.With(key, j.marksOfMember(key, member, at))
		}
	case []any:
		for i, element := range value {
			inside, index := at, strconv.Itoa(i)
			inside.marked, inside.below = at.marked.Member(index), nil
			marks = marks.With(index, j.marks(element, inside))
		}
	}
	return marks
}

func (j *Judge) marksOfMember(key string, member any, at place) *estate.Marks {
	if original := j.originalIn(key, at); original != "" {
		return &estate.Marks{Why: estate.Reason{Cause: estate.CopyAsKey, Original: original}}
	}

	at.hasOwnKeys = at.hasOwnKeys || holdsOwnKeys(at.key)
	at.key, at.marked, at.schema = key, at.marked.Member(key), at.schema.member(key)
	if at.instance != nil && at.below != nil {
		at.below = append(slices.Clip(at.below), key)
	}
	return j.marks(member, at)
}

func (j *Judge) output(value *estate.Value) *estate.Marks {
	at := place{key: value.OwnName, output: value.From, hasOwnKeys: true}
	if value.Sensitive {
		at.marked = estate.Whole(estate.MarkedByTerraform)
	} else {
		at.twin = j.marked[nameAndValue{value.OwnName, string(value.JSON)}]
	}

	// Most outputs need not be decoded: either all of one is secret, or nothing in it can be.
	if at.marked != nil || at.twin != nil {
		return &estate.Marks{Why: j.why(value.JSON, at)}
	}
	mayHoldCopy := !j.isAlone && len(j.marked) > 0
	if !mayHoldCopy && !isAnsibleCredential(at.key) && !mayNameAnsibleCredential(value.JSON) {
		return nil
	}

	decoded, _ := jsonvalue.Decode(value.JSON)
	return j.marks(decoded, at)
}

// Variable judges a decoded value that is to go by a name: a part of a state's output, or what a rule or an option took
// from there.
func (j *Judge) Variable(from *estate.State, name string, value any) *estate.Marks {
	return j.marks(value, place{key: name, output: from, hasOwnKeys: true})
}

// describe names a sensitive output for a message about its copy.
func describe(original *estate.Value) string {
	if original.State != "" {
		return original.String()
	}
	return original.Name + " of " + original.From.Location
}
