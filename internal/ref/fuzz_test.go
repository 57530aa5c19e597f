package ref

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tfout/tfout/internal/fault"
)

// FuzzName holds that a name is printed as it is read, and that Index and Set agree on what it points at.
func FuzzName(f *testing.F) {
	for _, seed := range []string{
		"vpc_id", "net.vpc_id", "prod.net.vpc_id", "*.vpc_id", "net", `app.db.hosts[0]`, `tags["a.b"]`, "a[*].b[?c=d]", "a[",
	} {
		f.Add(seed, "prod", "net", "vpc_id")
	}

	f.Fuzz(func(t *testing.T, text, group, state, output string) {
		name, err := Parse(text)
		if err != nil {
			if !errors.Is(err, fault.ErrUsage) {
				t.Fatalf("not a usage error: %v", err)
			}
			return
		}

		again, err := Parse(name.Steps().String())
		if err == nil && !slices.Equal(again.Steps(), name.Steps()) {
			t.Errorf("%q is printed as %q, which is another path", text, name.Steps())
		}

		value := Ref{Group: Identifier(group), State: Identifier(state), Name: Identifier(output)}
		index := NewIndex([]Ref{value}, func(r Ref) Ref { return r })
		hits := index.Find(name, ByState, ByBareName, ByFullName)
		set, err := NewSet([]string{text})
		if err == nil && !strings.Contains(text, "[") && set.Fit(value) > ByGlob && len(hits) == 0 {
			t.Errorf("%q points at %q in a set, and not in an index", text, value)
		}
	})
}

// FuzzStars compares a pattern for resources with the same as a regular expression.
func FuzzStars(f *testing.F) {
	f.Add("module.*.aws_instance.web[*]", `module.a["b"].aws_instance.web[0]`)
	f.Add("a*a*a", "aa")

	f.Fuzz(func(t *testing.T, pattern, text string) {
		expression, err := regexp.Compile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + `$`)
		if err != nil || !utf8.ValidString(text) {
			return
		}
		if got := MatchesStars(pattern, text); got != expression.MatchString(text) {
			t.Errorf("%q against %q gives %t", pattern, text, got)
		}
	})
}
