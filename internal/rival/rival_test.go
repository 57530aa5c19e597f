package rival

import (
	"slices"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/testkit"
)

// loadOf takes NAME=VALUE, or a NAME alone for one that is withheld.
func loadOf(id, values string) Load {
	load := Load{ID: id, Values: map[string]string{}}
	for word := range strings.FieldsSeq(values) {
		name, value, _ := strings.Cut(word, "=")
		load.Values[name] = value
	}
	return load
}

func TestRelationTo(t *testing.T) {
	for name, c := range map[string]struct {
		earlier, later string
		want           Relation
	}{
		"one stack in two environments": {"a=1 b=1 c=1", "a=2 b=1", IsRival},
		"a withheld name is shared":     {"a=1 b c=1", "a=2 b", IsRival},
		"and never disagrees":           {"a=1 b c=1", "a=1 b=2", AddsUp},
		"one shared name":               {"a=1", "a=2", AddsUp},
		"just half of the smaller":      {"a=1 b=1 c=1 d=1", "a=2 b=1 e=1 f=1 g=1", AddsUp},
		"a stack that passes values on": {"a=1 b=1", "a=1 b=1 c=1", AddsUp},
	} {
		t.Run(name, func(t *testing.T) {
			testkit.Equal(t, loadOf("y", c.later).RelationTo(loadOf("x", c.earlier)), c.want)
			testkit.Equal(t, loadOf("", c.earlier).RelationTo(loadOf("", c.later)), c.want)
			testkit.Equal(t, loadOf("x", c.later).RelationTo(loadOf("x", c.earlier)), Replaces)
		})
	}
}

func TestIDOf(t *testing.T) {
	idOf := func(identity, lineage, prefix string) string {
		return IDOf([]*estate.State{{Identity: identity, Lineage: lineage}}, prefix)
	}

	ids := []string{idOf("s", "l", "p"), idOf("other", "l", "p"), idOf("s", "other", "p"), idOf("s", "l", "other")}
	testkit.Equal(t, idOf("s", "l", "p"), ids[0])
	testkit.Equal(t, len(slices.Compact(slices.Sorted(slices.Values(ids)))), len(ids))
	testkit.Equal(t, idOf("s", "", "p"), "")
}
