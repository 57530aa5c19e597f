package secrets

import (
	"fmt"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/outputs"
)

func TestAKeeperTakesInstancesWhoseAttributesDiffer(t *testing.T) {
	keeper := NewKeeper("other_thing", false, map[string]bool{"id": true})
	for _, c := range [][2]string{
		{`{"a":"1","id":"2","password":"3"}`, `{"id":"2","password":"3"}`},
		{`{"id":"1","password":"2","z":"3","zz":{"token":"4"}}`, `{"id":"1","password":"2","zz":{"token":"4"}}`},
		{`{"a":"1","b":"2"}`, `{}`},
		{`{"a":"1","id":"2","password":null}`, `{"id":"2"}`},
	} {
		testkit.Equal(t, string(keeper.Keep(outputs.Resource{Attributes: []byte(c[0])}).Attributes), c[1])
	}
}

func BenchmarkKeep(b *testing.B) {
	attributes := testkit.Object{"id": "i-1"}
	for i := range 50 {
		attributes[fmt.Sprint("some_setting_", i)] = "a typical value"
	}
	resource := outputs.Resource{Type: "aws_instance", Attributes: []byte(testkit.Encode(attributes))}
	wanted := map[string]bool{"id": true}

	b.Run("each alone", func(b *testing.B) {
		for b.Loop() {
			Keep(resource, wanted)
		}
	})
	b.Run("with one keeper", func(b *testing.B) {
		keeper := NewKeeper(resource.Type, false, wanted)
		for b.Loop() {
			keeper.Keep(resource)
		}
	})
}

func BenchmarkIsNamedAsSecret(b *testing.B) {
	for way, isNamed := range map[string]func(string) bool{"with a quick look": IsNamedAsSecret, "without": endsAsSecret} {
		b.Run(way, func(b *testing.B) {
			for b.Loop() {
				isNamed("availability_zone")
			}
		})
	}
}
