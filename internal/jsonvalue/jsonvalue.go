// Package jsonvalue handles JSON values without ever passing a number through float64.
package jsonvalue

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Encode returns value in canonical form. It panics on what JSON cannot hold, which only a bug can supply.
func Encode(value any) json.RawMessage {
	if text, ok := value.(string); ok {
		return Quote(text)
	}
	raw, err := json.Marshal(value)
	if err == nil {
		raw, err = Canonical(raw)
	}

	if err != nil {
		panic(fmt.Sprintf("encoding %T: %v", value, err))
	}
	return raw
}

// Canonical rewrites raw in place: compact, keys sorted, escapes minimal, numbers as written. Two values are
// the same if their canonical forms are.
func Canonical(raw []byte) (json.RawMessage, error) {
	value := jsontext.Value(raw)
	err := value.Format(jsontext.ReorderRawObjects(true))
	return json.RawMessage(value), err
}

// IsValid reports whether raw is one JSON value.
func IsValid(raw []byte) bool { return json.Valid(raw) }

// Quote returns text as a JSON string.
func Quote(text string) json.RawMessage { return AppendQuoted(make([]byte, 0, len(text)+2), text) }

// AppendQuoted appends what Quote returns.
func AppendQuoted(dst []byte, text string) []byte {
	if isPlain(text) {
		return append(append(append(dst, '"'), text...), '"')
	}

	// The only error is invalid UTF-8, for which the result holds U+FFFD.
	dst, _ = jsontext.AppendQuote(dst, text)
	return dst
}

// isPlain is true for ASCII that needs no escape.
func isPlain[Text string | []byte](text Text) bool {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return false
		}
	}
	return true
}

// String returns the text of raw, if it is a JSON string.
func String(raw []byte) (string, bool) {
	if len(raw) == 0 || raw[0] != '"' {
		return "", false
	}
	if bytes.IndexByte(raw, '\\') < 0 && len(raw) > 1 {
		return string(raw[1 : len(raw)-1]), true
	}
	text, err := jsontext.AppendUnquote(make([]byte, 0, len(raw)), raw)
	return string(text), err == nil
}

// Text returns a string bare, and any other value as JSON.
func Text(raw []byte) string {
	if text, ok := String(raw); ok {
		return text
	}
	return string(raw)
}

// Object returns the canonical object that has these canonical members.
func Object(members map[string]json.RawMessage) json.RawMessage {
	size := len("{}")
	for name, value := range members {
		size += len(`"":,`) + len(name) + len(value)
	}
	return AppendObject(make([]byte, 0, size), members)
}

// AppendObject appends what Object returns.
func AppendObject(dst []byte, members map[string]json.RawMessage) []byte {
	// An inventory does this for each host, and this many names need no allocation.
	const usualCount = 16
	names := make([]string, 0, usualCount)
	for name := range members {
		names = append(names, name)
	}
	slices.Sort(names)

	dst = append(dst, '{')
	for i, name := range names {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(AppendQuoted(dst, name), ':')
		dst = append(dst, members[name]...)
	}
	return append(dst, '}')
}

// List returns the list that has these elements.
func List(elements []json.RawMessage) json.RawMessage {
	list := []byte{'['}
	for i, element := range elements {
		if i > 0 {
			list = append(list, ',')
		}
		list = append(list, element...)
	}
	return append(list, ']')
}

// Indent returns raw laid out for people, with a final newline.
func Indent(raw []byte) ([]byte, error) {
	var indented bytes.Buffer
	err := json.Indent(&indented, raw, "", "  ")
	return append(indented.Bytes(), '\n'), err
}

// Kind names the JSON type of a decoded value, for messages that must not quote the value.
func Kind(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case map[string]any:
		return "a map"
	case []any:
		return "a list"
	case json.Number:
		return "a number"
	}
	return "a " + strings.ToLower(fmt.Sprintf("%T", value))
}

// Leaves returns every scalar in the decoded values that is not blank, as text.
func Leaves(values ...any) []string { return appendLeaves(nil, values) }

func appendLeaves(texts []string, values []any) []string {
	for _, value := range values {
		switch value := value.(type) {
		case string:
			if text := strings.TrimSpace(value); text != "" {
				texts = append(texts, text)
			}
		case json.Number, bool:
			texts = append(texts, fmt.Sprint(value))
		default:
			texts = appendLeaves(texts, Elements(value))
		}
	}
	return texts
}

// FloatText writes out a number that a Go caller decoded as a float64, which would otherwise print as 1.2e+11. One
// past 2^53 has already lost digits.
func FloatText(number float64) (text string, isExact bool) {
	const maxExact = 1<<53 - 1
	return strconv.FormatFloat(number, 'f', -1, 64), math.Abs(number) <= maxExact
}
