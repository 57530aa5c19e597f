package ref

import (
	"path"
	"strings"
)

// Outputs' names and resource types take globs, with *, ? and [a-z]. References to resources are full of brackets, so
// they take only *. A source's pattern is about paths, and package load has it.

// IsGlob is true for text with a wildcard in it.
func IsGlob(text string) bool { return strings.ContainsAny(text, "*?[") }

// IsValidGlob is false for a glob with an open bracket, say.
func IsValidGlob(glob string) bool {
	_, err := path.Match(glob, "")
	return err == nil
}

// MatchesGlob takes a name or a type.
func MatchesGlob(glob, text string) bool {
	isMatch, _ := path.Match(glob, text)
	return isMatch
}

// MatchesStars takes a reference to a resource.
func MatchesStars(pattern, text string) bool {
	parts := strings.Split(pattern, "*")
	if len(parts) == 1 {
		return pattern == text
	}

	text, isMatch := strings.CutPrefix(text, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		var found bool
		_, text, found = strings.Cut(text, part)
		isMatch = isMatch && found
	}
	return isMatch && strings.HasSuffix(text, parts[len(parts)-1])
}

// MatchesText is MatchesGlob for a value such as a tag, in which a slash is a character like any other.
func MatchesText(glob, text string) bool {
	return MatchesGlob(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(text, "/", "\x00"))
}
