package jsonvalue

import (
	"bytes"
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

// The functions here cut up JSON that a decoder has already checked. They only look for where each value ends, since
// checking every attribute of every host a second time would be a fifth of an inventory's work.

// Members yields each name and value of an object, and nothing for another kind of value. The name is bytes, so
// that passing over it costs nothing.
func Members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		rest, isObject := bytes.CutPrefix(skipSeparators(object), []byte("{"))
		if !isObject {
			return
		}

		for {
			var name, value []byte
			name, rest = cutValue(rest)
			value, rest = cutValue(rest)
			if value == nil || name[0] != '"' || !yield(Unquote(name), value) {
				return
			}
		}
	}
}

// Items yields each element of a list, and nothing for another kind of value.
func Items(list []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		rest, isList := bytes.CutPrefix(skipSeparators(list), []byte("["))
		if !isList {
			return
		}

		for {
			var element []byte
			element, rest = cutValue(rest)
			if element == nil || !yield(element) {
				return
			}
		}
	}
}

// cutValue returns the next value and what follows it. At the end of a list or an object, both are nil.
func cutValue(raw []byte) (value, rest []byte) {
	raw = skipSeparators(raw)
	if len(raw) == 0 {
		return nil, nil
	}

	var length int
	switch raw[0] {
	case '"':
		length = stringLength(raw)
	case '{', '[':
		length = containerLength(raw)
	default:
		length = wordLength(raw)
	}

	if length == 0 {
		return nil, nil
	}
	return raw[:length:length], raw[length:]
}

// isSeparator counts every control character as white space, since valid JSON has no others outside its strings.
func isSeparator(c byte) bool { return c <= ' ' || c == ',' || c == ':' }

func skipSeparators(raw []byte) []byte {
	for at, c := range raw {
		if !isSeparator(c) {
			return raw[at:]
		}
	}
	return nil
}

// stringLength includes both quotes. It is 0 if the string does not end.
func stringLength(raw []byte) int {
	for length := 1; ; {
		toQuote := bytes.IndexByte(raw[length:], '"')
		if toQuote < 0 {
			return 0
		}
		length += toQuote + 1

		// An odd number of backslashes escapes the quote.
		isEscaped := false
		for at := length - 2; raw[at] == '\\'; at-- {
			isEscaped = !isEscaped
		}
		if !isEscaped {
			return length
		}
	}
}

// containerLength is 0 if the list or object does not end.
func containerLength(raw []byte) int {
	var skipper Skipper
	length, outcome := skipper.Skip(raw)
	if outcome != Finished {
		return 0
	}
	return length
}

// wordLength is that of a number, true, false or null.
func wordLength(raw []byte) int {
	for at, c := range raw {
		if isSeparator(c) || c == '}' || c == ']' {
			return at
		}
	}
	return len(raw)
}

// Unquote returns the text of a string. It copies it only if it holds an escape.
func Unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	// The only error is invalid UTF-8, for which the result holds U+FFFD.
	text, _ := jsontext.AppendUnquote(nil, quoted)
	return text
}
