package load

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/ref"
	"github.com/tfout/tfout/internal/testkit"
)

func TestNamesOfMatches(t *testing.T) {
	for _, c := range []struct{ pattern, path, want string }{
		{"prod/*/state", "prod/db-main/state", "db_main"},
		{"*/*.tfstate", "eu/1.tfstate", "eu_1"},
		{"app-*", "app-2", "tf_2"},
		{"**/state", "a/b/state", "a_b"},
		{"a/**/state", "a/state", ""},
		{"a/**", "a/b/é", "b__"},
		{"[a].?/*", "[a].?/b", "b"},
	} {
		t.Run(c.pattern, func(t *testing.T) {
			wildcards := testkit.Must(compilePattern(c.pattern)).match(c.path)
			testkit.Equal(t, []any{wildcards != nil, ref.StateName(wildcards...)}, []any{true, c.want})
		})
	}

	t.Run("* stays in its segment", func(t *testing.T) {
		testkit.Equal(t, testkit.Must(compilePattern("prod/*/state")).match("prod/a/b/state"), []string(nil))
	})
}

func FuzzPattern(f *testing.F) {
	for _, seed := range []string{"live/*/db", "s3://b/**/x*y.tfstate", "**", "a**", "[a]\\*/?"} {
		f.Add(seed, "10-eu")
	}

	f.Fuzz(func(t *testing.T, text, segment string) {
		compiled, err := compilePattern(text)
		if err != nil {
			testkit.Fails(t, err, fault.ErrUsage)
			return
		}
		if segment == "" || strings.ContainsAny(segment, "/*") || !utf8.ValidString(segment) {
			return
		}

		path := strings.ReplaceAll(strings.ReplaceAll(text, "**", "*"), "*", segment)
		wildcards := compiled.match(path)
		if wildcards == nil {
			t.Fatalf("%q does not match %q", text, path)
		}
		if name := ref.StateName(wildcards...); name != "" && !hclsyntax.ValidIdentifier(name) {
			t.Errorf("%q gives the name %q", path, name)
		}
	})
}
