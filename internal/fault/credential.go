package fault

import "strings"

// Argument is text that a user gave, for a message to quote. It may be a URL in the wrong place, or one that is
// mistyped, so it prints without its password and its query.
type Argument string

func (a Argument) String() string {
	const redacted = "(redacted)"
	text := string(a)
	// What is in a quoted key is Terraform's, as in member["user:ann@example.com"].
	if before, _, hasKey := strings.Cut(text, `["`); hasKey && !strings.ContainsAny(before, ":?") {
		return text
	}

	scheme := ""
	if before, after, isURL := strings.Cut(text, "://"); isURL && !strings.Contains(before, ":") {
		scheme, text = before+"://", after
	}
	if colon, at := strings.Index(text, ":"), strings.LastIndex(text, "@"); 0 <= colon && colon < at {
		text = text[:colon+1] + redacted + text[at:]
	}
	if before, query, _ := strings.Cut(text, "?"); strings.Contains(query, "=") && !strings.HasSuffix(before, "[") {
		text = before + "?" + redacted
	}
	return scheme + text
}

// MayHoldCredential is true if some of it is not printed.
func (a Argument) MayHoldCredential() bool { return a.String() != string(a) }

// CheckIsName refuses what should be a name, and has the shape of a URL with a credential. Later messages may then
// quote it.
func (a Argument) CheckIsName() error {
	if a.MayHoldCredential() {
		return Hint(Usage("%q is not a name", a), "a URL goes in the place of a source")
	}
	return nil
}
