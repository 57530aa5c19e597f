package format

import (
	"regexp"
	"strings"
	"sync"
)

// gitlab is for artifacts:reports:dotenv. GitLab keeps quotes, trims each value, and expands references to other
// variables before a job sees it.
func gitlab() Dialect {
	const maxNameLength = 255
	return Dialect{Name: "gitlab", UsualMaxSize: 5 << 10, set: assign, cannotCarry: func(variable Variable) string {
		switch value := variable.Value; {
		case hasLineBreak(value):
			return "a line break"
		case strings.Trim(value, " \t\v\f") != value:
			return "white space at an end"
		case gitlabReference().MatchString(value):
			return "what GitLab would expand as a variable"
		case len(variable.Name) > maxNameLength:
			return "a name of over 255 characters"
		}
		return ""
	}}
}

// gitlabReference matches $NAME, ${NAME}, $$ and %NAME%. It spares %C3%, since two characters are percent-encoding.
var gitlabReference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$[\w{$*#@!?-]|%[A-Za-z_]\w{2,}%|%CI%`)
})
