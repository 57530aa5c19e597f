package outputs

import (
	"path"
	"strings"

	"github.com/tfout/tfout/internal/fault"
)

// Selection chooses among outputs. Each pattern is a name or a glob, and matches an output's Name, its FullName
// or its Namespace. The zero value takes all that are not sensitive.
type Selection struct {
	// Only keeps just what it matches. An output's exact name also releases it if it is sensitive.
	Only []string
	// Exclude wins over Only.
	Exclude []string
	// Sensitive releases every sensitive output.
	Sensitive bool
}

// Apply returns the chosen outputs, with those that stay secret set apart. It fails with ErrNoOutput when a
// pattern in Only, or an exact name in Exclude, matches nothing.
func (s Selection) Apply(all []Output) (selected, withheld []Output, err error) {
	only, err := newMatcher(s.Only)
	if err != nil {
		return nil, nil, err
	}

	exclude, err := newMatcher(s.Exclude)
	if err != nil {
		return nil, nil, err
	}

	selected = make([]Output, 0, len(all))
	for _, output := range all {
		wanted, named := only.match(output)
		switch excluded, _ := exclude.match(output); {
		case excluded, !wanted && len(s.Only) > 0:
		case output.Sensitive && !s.Sensitive && !named:
			withheld = append(withheld, output)
		default:
			selected = append(selected, output)
		}
	}

	for _, pattern := range s.Only {
		if !only.used[pattern] {
			return nil, nil, missing(pattern, all)
		}
	}

	for _, pattern := range s.Exclude {
		if !exclude.used[pattern] && !isGlob(pattern) {
			return nil, nil, missing(pattern, all)
		}
	}
	return selected, withheld, nil
}

type matcher struct {
	globs []string
	// used has every pattern as a key, and says whether it has matched.
	used map[string]bool
}

func newMatcher(patterns []string) (*matcher, error) {
	m := &matcher{used: map[string]bool{}}
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
			return nil, fault.Usage("%q is not a valid name or glob", pattern)
		}
		m.used[pattern] = false
		if isGlob(pattern) {
			m.globs = append(m.globs, pattern)
		}
	}
	return m, nil
}

func (m *matcher) match(output Output) (matched, named bool) {
	if len(m.used) == 0 {
		return false, false
	}
	for i, name := range []string{output.Name, output.FullName(), output.Namespace} {
		if _, listed := m.used[name]; listed {
			m.used[name], matched, named = true, true, named || i < 2
		}
		for _, glob := range m.globs {
			if ok, _ := path.Match(glob, name); ok && name != "" {
				m.used[glob], matched = true, true
			}
		}
	}
	return matched, named
}

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }

func missing(pattern string, all []Output) error {
	names := make([]string, len(all))
	for i, output := range all {
		names[i] = output.FullName()
	}

	const neverStored = "Terraform stores no null or ephemeral output, and a new one only after an apply"
	hint := neverStored
	if suggestion := fault.Suggest(pattern, names); suggestion != "" {
		hint = suggestion + " (" + neverStored + ")"
	}

	if isGlob(pattern) {
		return fault.Hint(fault.New(ErrNoOutput, "no output matches %q", pattern), hint)
	}
	return fault.Hint(fault.New(ErrNoOutput, "no output named %q", pattern), hint)
}
