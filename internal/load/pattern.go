package load

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/fault"
)

// pattern matches paths with / between their segments. A * is any part of one segment, and ** is any number of them.
type pattern struct{ expression *regexp.Regexp }

func compilePattern(text string) (pattern, error) {
	var expression strings.Builder
	segments := strings.Split(text, "/")
	for i, segment := range segments {
		isLast := i == len(segments)-1
		switch {
		case segment == "**" && isLast:
			expression.WriteString(`(.*)`)
		case segment == "**":
			expression.WriteString(`(?:(.+?)/)?`)
		case strings.Contains(segment, "**"):
			return pattern{}, fault.Hint(fault.Usage("in a pattern, ** must be a whole segment"), "write **/*.tfstate")
		default:
			expression.WriteString(strings.ReplaceAll(regexp.QuoteMeta(segment), `\*`, `([^/]*)`))
			if !isLast {
				expression.WriteString("/")
			}
		}
	}

	compiled, err := regexp.Compile(`(?s)^` + expression.String() + `$`)
	if err != nil {
		return pattern{}, fault.Usage("a pattern is too long, or is not UTF-8")
	}
	return pattern{compiled}, nil
}

// match returns what each wildcard stood for, or nil.
func (p pattern) match(path string) []string {
	if found := p.expression.FindStringSubmatch(path); found != nil {
		return found[1:]
	}
	return nil
}

// isByproduct is true for a lock, a backup, or what is in a cache.
func isByproduct(name string) bool {
	endings := []string{"/", ".tflock", ".lock.info", ".backup", ".bak", "/errored.tfstate", ".terraform.lock.hcl"}
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix("/"+name, ending) }) ||
		strings.Contains(name, "/.terraform/") || strings.Contains(name, "/.terragrunt-cache/")
}
