package hostrule

import (
	"regexp"
	"strings"
	"sync"

	"github.com/tfout/tfout/internal/jsonvalue"
)

// This file finds the names in the Jinja expressions of compose, groups and keyed_groups.

var expressionToken = sync.OnceValue(func() *regexp.Regexp {
	const literal, name = `"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`, `[A-Za-z_]\w*`
	const step = `\.` + name + `\(?|\[(?:\d+|"[^"\\]*"|'[^'\\.]*')\]`
	return regexp.MustCompile(literal + `|[|.]\s*` + name + `|` + name + `(?:` + step + `)*`)
})

// PathsIn returns the path at which each variable of an expression is used, as far as that is spelt out. It may return
// a word that is no variable, such as `and`.
func PathsIn(expression string) (paths []jsonvalue.Path) {
	for _, token := range expressionToken().FindAllString(expression, -1) {
		if strings.ContainsAny(token[:1], `"'|.`) {
			continue
		}

		// A method, as in tags.get('Role'), is no part of the path.
		if call := strings.Index(token, "("); call >= 0 {
			token = token[:max(0, strings.LastIndex(token[:call], "."))]
		}
		path, err := jsonvalue.ParsePath(token)
		if err != nil {
			path = jsonvalue.KeyPath(token[:max(0, strings.IndexAny(token, ".["))])
		}
		paths = append(paths, path)
	}
	return paths
}
