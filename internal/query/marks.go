package query

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/outputs"
)

// This file takes what Terraform marked sensitive out of a resource's attributes.

// ProjectUnmarked is Project without the marked values. It is enough for attributes that are all the user's own,
// since their marks are complete.
func ProjectUnmarked(resource outputs.Resource, needed map[string]bool) Attributes {
	attributes := Project(resource, needed)
	if len(resource.Sensitive) > 0 {
		attributes.whole = Project(resource, needed).values
		attributes.hide(resource.Sensitive)
	}
	return attributes
}

// ProjectPublic is ProjectUnmarked without the copies of marked values too. Providers copy values without their
// marks: from tags to tags_all, from a name to a computer name, and into an ID.
func ProjectPublic(resource outputs.Resource, needed map[string]bool) Attributes {
	attributes := ProjectUnmarked(resource, needed)
	if len(resource.Sensitive) > 0 {
		attributes.hide(attributes.copiesOfMarked(resource))
	}
	return attributes
}

func (a *Attributes) hide(paths [][]string) {
	for _, path := range paths {
		if remove(a.values, path) {
			a.hidden = append(a.hidden, path)
		}
	}
}

// remove takes out what is at path, and reports whether anything was there.
func remove(value any, path []string) bool {
	switch value := value.(type) {
	case map[string]any:
		if len(path) == 0 {
			clear(value)
			return true
		}
		member := value[path[0]]
		if len(path) > 1 && remove(member, path[1:]) {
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
			return remove(value[at], path[1:])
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

func (a Attributes) copiesOfMarked(resource outputs.Resource) (copies [][]string) {
	marked := map[string]bool{}
	for _, path := range resource.Sensitive {
		if len(path) > 0 {
			marked[path[0]] = true
		}
	}
	originals := Project(resource, marked)

	var secrets Secrets
	for _, path := range resource.Sensitive {
		if len(path) == 0 {
			continue
		}
		for _, original := range originals.Find(jsonvalue.KeyPath(path...)) {
			secrets = append(secrets, secretTexts(original)...)
			copies = a.copiesUnderTheSameKey(original, path[1:], copies)
		}
		if resource.Type == "terraform_data" && path[0] == "input" {
			copies = append(copies, append([]string{"output"}, path[1:]...))
		}
	}
	return secrets.copiesIn(a.values, nil, copies)
}

// copiesUnderTheSameKey finds copies of any kind of value, where the key says that it is one.
func (a Attributes) copiesUnderTheSameKey(original any, below []string, copies [][]string) [][]string {
	if members, isMap := original.(map[string]any); isMap {
		for key, member := range members {
			copies = a.copiesUnderTheSameKey(member, append(slices.Clone(below), key), copies)
		}
		return copies
	}

	for attribute := range a.values {
		path := append([]string{attribute}, below...)
		found := a.Find(jsonvalue.KeyPath(path...))
		if len(below) > 0 && len(found) > 0 && reflect.DeepEqual(found[0], original) {
			copies = append(copies, path)
		}
	}
	return copies
}

// Secrets are the texts of marked values, in lower case, since some providers change the case of what they copy.
type Secrets []string

// shortestDistinctive is the length from which a number, or text inside other text, is no coincidence.
const shortestDistinctive = 4

func secretTexts(value any) (texts Secrets) {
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

func (s Secrets) copiesIn(value any, path []string, copies [][]string) [][]string {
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

// Hold is true for text that is, or is part of, a marked value.
func (s Secrets) Hold(text string) bool {
	return slices.ContainsFunc(s, func(secret string) bool { return holdsWord(secret, text) })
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
