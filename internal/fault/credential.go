package fault

import (
	"regexp"
	"strings"
	"sync"
)

// credentialPatterns match what is left of a URL's credential when the URL is mistyped, or given in place of a name.
var credentialPatterns = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`(\w:)[^\s/]\S*(@)`),
		regexp.MustCompile(`(\?\w+=)[^\s"]+()`),
	}
})

// MayHoldCredential is true for text with the shape of USER:PASSWORD@HOST, or of a URL's query.
func MayHoldCredential(text string) bool {
	_, afterColon, _ := strings.Cut(text, ":")
	_, afterQuestionMark, _ := strings.Cut(text, "?")
	return strings.Contains(afterColon, "@") || strings.Contains(afterQuestionMark, "=")
}

// Scrub is the last step before a message is shown. It takes out what has the shape of a URL's credential, since
// a message may quote any argument that a user gave in the wrong place.
func Scrub(message string) string {
	if !MayHoldCredential(message) {
		return message
	}

	for _, pattern := range credentialPatterns() {
		message = pattern.ReplaceAllString(message, "$1(redacted)$2")
	}
	return message
}

type reworded struct {
	text  string
	cause error
}

func (r reworded) Error() string { return r.text }
func (r reworded) Unwrap() error { return r.cause }

// Reword returns err with other text, and the same kind and hint.
func Reword(err error, text string) error { return reworded{text, err} }

// Scrubbed returns err with its text passed through Scrub. Nil stays nil.
func Scrubbed(err error) error {
	if err == nil {
		return nil
	}
	return Reword(err, Scrub(err.Error()))
}
