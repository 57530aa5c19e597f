package inventory

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/outputs"
)

// This file takes what Terraform marked sensitive out of a subject.

// markedSensitive is the error for something that a host cannot do without.
func markedSensitive(what string) error {
	return fault.Hint(fmt.Errorf("%s is marked sensitive", what), "wrap it in nonsensitive() in Terraform, or release every secret with --sensitive")
}

// hide takes out what is at path, and reports whether anything was there.
func hide(value any, path []string) bool {
	switch value := value.(type) {
	case map[string]any:
		if len(path) == 0 {
			clear(value)
			return true
		}
		member := value[path[0]]
		if len(path) > 1 && hide(member, path[1:]) {
			return true
		}
		// A path that cannot be followed, as into a set, hides the whole collection.
		if _, isList := member.([]any); member != nil && (len(path) == 1 || isList && !isIndex(path[1])) {
			delete(value, path[0])
			return true
		}
	case []any:
		at, err := strconv.Atoi(path[0])
		if err != nil || at < 0 || at >= len(value) || value[at] == nil {
			return false
		}
		if len(path) > 1 {
			return hide(value[at], path[1:])
		}
		value[at] = nil
		return true
	}
	return false
}

func isIndex(step string) bool {
	_, err := strconv.Atoi(step)
	return err == nil
}

// hides reports whether any of the paths leads into, or passes through, something that was hidden.
func (s subject) hides(paths ...jsonvalue.Path) bool {
	return slices.ContainsFunc(s.hidden, func(hidden []string) bool {
		return slices.ContainsFunc(paths, func(path jsonvalue.Path) bool {
			for i := range min(len(path), len(hidden)) {
				if !path[i].Each && path[i].Key != hidden[i] {
					return false
				}
			}
			return true
		})
	})
}

// hideMarked takes out what Terraform marked.
func (s *subject) hideMarked(marks [][]string) {
	for _, path := range marks {
		if hide(s.values, path) {
			s.hidden = append(s.hidden, path)
		}
	}
}

// hideCopies takes out the copies of marked values. Providers copy values without their marks: from tags to tags_all,
// from a name to a computer name, and into an ID.
func (s *subject) hideCopies(resource outputs.Resource) {
	marked := map[string]bool{}
	for _, path := range resource.Sensitive {
		if len(path) > 0 {
			marked[path[0]] = true
		}
	}
	originals := project(resource, marked)

	var copies [][]string
	for _, path := range resource.Sensitive {
		for _, original := range keySteps(path).Find(originals.values) {
			s.secrets = append(s.secrets, secretTexts(original)...)
			copies = s.copiesUnderTheSameKey(original, path[min(1, len(path)):], copies)
		}
		if resource.Type == "terraform_data" && len(path) > 0 && path[0] == "input" {
			copies = append(copies, append([]string{"output"}, path[1:]...))
		}
	}
	s.hideMarked(s.secrets.copiesIn(s.values, nil, copies))
}

// copiesUnderTheSameKey finds copies of any kind of value, where the key says that it is one.
func (s *subject) copiesUnderTheSameKey(original any, below []string, copies [][]string) [][]string {
	if members, isMap := original.(map[string]any); isMap {
		for key, member := range members {
			copies = s.copiesUnderTheSameKey(member, append(slices.Clone(below), key), copies)
		}
		return copies
	}

	for attribute := range s.values {
		path := append([]string{attribute}, below...)
		found := keySteps(path).Find(s.values)
		if len(below) > 0 && len(found) > 0 && reflect.DeepEqual(found[0], original) {
			copies = append(copies, path)
		}
	}
	return copies
}

// secrets are the texts of marked values, in lower case, since some providers change the case of what they copy.
type secrets []string

// shortestDistinctive is the length from which a number, or text inside other text, is no coincidence.
const shortestDistinctive = 4

func secretTexts(value any) (texts secrets) {
	switch value := value.(type) {
	case string:
		if text := strings.TrimSpace(value); text != "" {
			texts = append(texts, strings.ToLower(text))
		}
	case json.Number:
		if len(value) >= shortestDistinctive {
			texts = append(texts, string(value))
		}
	default:
		for _, element := range jsonvalue.Elements(value) {
			texts = append(texts, secretTexts(element)...)
		}
	}
	return texts
}

func (s secrets) copiesIn(value any, path []string, copies [][]string) [][]string {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			copies = s.copiesIn(member, append(path, key), copies)
		}
	case []any:
		for i, element := range value {
			copies = s.copiesIn(element, append(path, strconv.Itoa(i)), copies)
		}
	case string, json.Number:
		text := strings.ToLower(strings.TrimSpace(fmt.Sprint(value)))
		if slices.ContainsFunc(s, func(secret string) bool { return holdsWord(text, secret) }) {
			copies = append(copies, slices.Clone(path))
		}
	}
	return copies
}

// holds is true for an address that is, or is part of, a marked value.
func (s secrets) holds(address string) bool {
	return slices.ContainsFunc(s, func(secret string) bool { return holdsWord(secret, address) })
}

// holdsWord is true if text is word, or has it between separators.
func holdsWord(text, word string) bool {
	if len(word) < shortestDistinctive {
		return text == word
	}

	isSeparator := func(at int) bool {
		return at < 0 || at >= len(text) || !unicode.IsLetter(rune(text[at])) && !unicode.IsDigit(rune(text[at]))
	}
	for from := 0; ; from++ {
		offset := strings.Index(text[from:], word)
		if offset < 0 {
			return false
		}
		from += offset
		if isSeparator(from-1) && isSeparator(from+len(word)) {
			return true
		}
	}
}

func keySteps(keys []string) jsonvalue.Path {
	path := make(jsonvalue.Path, len(keys))
	for i, key := range keys {
		path[i].Key = key
	}
	return path
}

// hiddenTexts returns what was taken out at a path.
func (s subject) hiddenTexts(path jsonvalue.Path) secrets {
	left := secretTexts(path.Find(s.values))
	return slices.DeleteFunc(secretTexts(path.Find(s.whole.values)), func(text string) bool { return slices.Contains(left, text) })
}
