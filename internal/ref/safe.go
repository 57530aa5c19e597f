package ref

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file makes names that Ansible and shells accept out of any text.

// Identifier has an _ in place of each character that is not an ASCII letter or digit.
func Identifier(text string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, text)
}

// StateName joins a pattern's own name and what its wildcards matched, as a name for a variable.
func StateName(parts ...string) string {
	name := Identifier(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "_"))
	if startsWithDigit(name) {
		return "tf_" + name
	}
	return name
}

// GroupName returns a name that Ansible accepts for a group without a warning.
func GroupName(text string) string {
	name := joinWords(text, "_")
	if startsWithDigit(name) {
		return "_" + name
	}
	return name
}

// GroupNameOfValue has one _ for each character that a group's name cannot have, as in Ansible's keyed_groups, so that
// C and C++ stay apart. The prefix may be empty.
func GroupNameOfValue(prefix, value string) string {
	name := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '_'
	}, value)

	if prefix = GroupName(prefix); prefix != "" || startsWithDigit(name) {
		return prefix + "_" + name
	}
	return name
}

// HostName keeps dots and dashes. What goes is what a host pattern would split on or expand.
func HostName(text string) string { return joinWords(text, "_.-") }

// joinWords puts one _ in place of each run of characters other than letters, digits and those that are kept.
func joinWords(text, kept string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(kept, r)
	}), "_")
}

func startsWithDigit(name string) bool {
	initial, _ := utf8.DecodeRuneInString(name)
	return unicode.IsDigit(initial)
}
