package format

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// GitHub is the name of the format for $GITHUB_ENV.
const GitHub = "github"

func github() Dialect {
	return Dialect{Name: GitHub, set: func(name, value string) string {
		if !hasLineBreak(value) {
			return assign(name, value)
		}
		// A value cannot hold its own hash, so it cannot end the block early and set another variable.
		delimiter := fmt.Sprintf("tfout_%.16x", sha256.Sum256([]byte(value)))
		return name + "<<" + delimiter + "\n" + value + "\n" + delimiter
	}}
}

// GitHubMasks returns the workflow commands that hide each secret from the log.
func GitHubMasks(variables []Variable) string {
	var commands strings.Builder
	for _, variable := range variables {
		for _, line := range linesOf(append([]string{variable.Value}, variable.inside...)) {
			if variable.Sensitive {
				commands.WriteString("::add-mask::" + strings.ReplaceAll(line, "%", "%25") + "\n")
			}
		}
	}
	return commands.String()
}
