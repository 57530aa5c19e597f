package format

import (
	"encoding/json"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/testkit"
)

func TestYAMLLayout(t *testing.T) {
	const object = `{"a":[[1,[]],{"b":{},"no":[1e3]},{"__ansible_unsafe":"{{"}],"c d":{"e":{"__ansible_unsafe":"{%\n"}}}`
	testkit.Equal(t, string(toYAML([]byte(object), unsafeKey)), `a:
  - - 1
    - []
  - b: {}
    "no":
      - !!float 1e3
  - !unsafe "{{"
"c d":
  e: !unsafe "{%\n"
`)
	testkit.Equal(t, string(toYAML([]byte("{}"), nil)), "{}\n")
}

// FuzzYAML holds that the library reads any key and any text back as it was.
func FuzzYAML(f *testing.F) {
	for _, seed := range []string{
		"", "plain", "null", "~", "<<", "a: b #c", "\x00\a\x1b\x7f\u0085\u00a0\u2028\ufeff\U0001f600\U000e0001", "\"\\\r\n\t",
		strings.Repeat("\x01", 128), strings.Repeat("long ", 300),
	} {
		f.Add(seed)
	}

	f.Fuzz(func(t *testing.T, text string) {
		inner := testkit.Object{text: testkit.Object{text: text}}
		raw := jsonvalue.Encode(testkit.Object{text: []any{text, inner, []any{nil, true}}})

		var got, want any
		testkit.Check(yaml.Unmarshal(toYAML(raw, nil), &got))
		testkit.Check(json.Unmarshal(raw, &want))
		testkit.Equal(t, got, want)
	})
}
