package estate

import (
	"testing"

	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/outputs"
)

func pathOf(text string) jsonvalue.Path { return testkit.Must(jsonvalue.ParsePath(text)) }

func someFields() Fields {
	var marks, tags, list *Marks
	tags = tags.With("a", Whole(MarkedByTerraform))
	list = list.With("1", tags)
	marks = marks.With("tags", tags).With("list", list).With("user", Whole(NamedAsSecret)).With("id", nil)

	return NewFields(testkit.DecodeObject(
		`{"id":"i","user":"u","other":"o","tags":{"a":"1","b":"2"},"list":[{"a":"x"},{"a":"y"}]}`), marks)
}

func TestMarksFollowAPath(t *testing.T) {
	for text, want := range map[string]Cause{
		"id": NotSecret, "user": NamedAsSecret, "user.below": NamedAsSecret, "tags": MarkedByTerraform, "tags.b": NotSecret,
		"list[0].a": NotSecret, "list[1].a": MarkedByTerraform, "list[01].a": MarkedByTerraform,
		"list[*].a": MarkedByTerraform, "list[*].b": NotSecret,
	} {
		t.Run(text, func(t *testing.T) { testkit.Equal(t, someFields().MarksAt(pathOf(text)).Reason().Cause, want) })
	}
}

func TestOnlyWholeFieldsHaveTheSecrets(t *testing.T) {
	fields := someFields()
	testkit.Equal(t, testkit.Encode(fields.Object()), `{"id":"i","list":[{"a":"x"},{}],"other":"o","tags":{"b":"2"}}`)
	testkit.Equal(t, fields.Texts(pathOf("tags"), pathOf("user")), []string{"2"})
	testkit.Equal(t, fields.Whole().Find(pathOf("list[*].a")), []any{"x", "y"})
}

func TestALaterPathNeverStandsInForASecret(t *testing.T) {
	text, marks := someFields().MarkedText(pathOf("absent"), pathOf("user"), pathOf("other"))
	testkit.Equal(t, []any{text, marks.Reason().String()}, []any{"u", "is named as a secret"})
}

func TestAValueHasItsStatesNameAndPrefix(t *testing.T) {
	state := &State{Entry: Entry{Group: "prod", Name: "net", Policy: Policy{Prefix: "p_"}}}
	values := NewValues(state, outputs.Output{Name: "id", Value: []byte("1")})
	values[0].Marks = Whole(Copy)

	testkit.Equal(t, []string{values[0].String(), values[0].OwnRef().String()}, []string{"prod.net.p_id", "prod.net.id"})
	testkit.Equal(
		t,
		Outputs(values),
		[]outputs.Output{{Namespace: "net", Name: "p_id", Value: []byte("1"), Sensitive: true}},
	)
}
