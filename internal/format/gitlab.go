package format

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// gitlab is for artifacts:reports:dotenv. GitLab keeps quotes, trims each value, and expands references to other
// variables before a job sees it.
func gitlab() Dialect {
	const maxNameLength = 255
	cannotCarry := func(variable Variable) string {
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
	}
	return Dialect{Name: "gitlab", PastUsualLimit: pastGitLabLimit, set: assign, cannotCarry: cannotCarry}
}

// pastGitLabLimit has the defaults of a self-managed instance, which refuses the whole report past either.
func pastGitLabLimit(report []byte) string {
	const maxVariables, maxBytes = 20, 5 << 10
	if count := bytes.Count(report, []byte("\n")); count > maxVariables {
		return fmt.Sprintf("this has %d variables, and GitLab takes %d (50 or more on GitLab.com)", count, maxVariables)
	}

	// GitLab measures the artifact as it is stored. Writing to memory cannot fail.
	var stored bytes.Buffer
	packer := gzip.NewWriter(&stored)
	_, _ = packer.Write(report)
	_ = packer.Close()
	if stored.Len() > maxBytes {
		return fmt.Sprintf("this has %d bytes once gzipped, and GitLab takes %d", stored.Len(), maxBytes)
	}
	return ""
}

// gitlabReference matches $NAME, ${NAME}, $$ and %NAME%. It spares %C3%, since two characters are percent-encoding.
var gitlabReference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$[\w{$*#@!?-]|%[A-Za-z_]\w{2,}%|%CI%`)
})
