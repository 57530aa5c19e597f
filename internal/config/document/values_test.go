package document

import (
	"errors"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
)

// FuzzVariables holds that any text can be written so that it stays as it is, and that a variable's value is never
// expanded in its turn.
func FuzzVariables(f *testing.F) {
	for _, seed := range []string{"${A}", "${B:-b}/${A:-x}", "$${A}", "${", "${B:-${A}}", "$$${A}", "${1}", "${B:-}"} {
		f.Add(seed)
	}

	f.Fuzz(func(t *testing.T, text string) {
		expand := func(written string) (string, error) {
			node := FromJSON(written)
			node.file, node.env = "tfout.yml", environ.Env{"A": "<" + text + ">"}
			return node.expand()
		}

		if _, err := expand(text); err != nil && !errors.Is(err, fault.ErrUsage) {
			t.Errorf("not a usage error: %v", err)
		}
		got, err := expand("${A}" + strings.ReplaceAll(text, "${", "$${") + " ${B:-b}")
		if want := "<" + text + ">" + text + " b"; err != nil || got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	})
}
