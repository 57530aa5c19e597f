package load

import (
	"testing"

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
			testkit.Equal(t, []any{wildcards != nil, nameOf(wildcards...)}, []any{true, c.want})
		})
	}

	t.Run("* stays in its segment", func(t *testing.T) {
		testkit.Equal(t, testkit.Must(compilePattern("prod/*/state")).match("prod/a/b/state"), []string(nil))
	})
}
