package jsonvalue

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"

	"github.com/go-json-experiment/json/jsontext"
)

// The functions here cut up JSON in memory. They only look for where each value ends, since checking every attribute of
// every host would be a fifth of an inventory's work.

// Members yields each name and value of an object, and nothing for another kind of value. The name is bytes, so
// that passing over it costs nothing.
func Members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) { EachMember(object, yield) }
}

// EachMember is Members for an object that may not have been checked. It is false if visit is, or if a name, a colon, a
// value or a comma is not where one must be. It does not look inside them.
func EachMember(object []byte, visit func(name, value []byte) bool) (isWhole bool) {
	at, isObject := after(object, 0, '{')
	if _, isEmpty := after(object, at, '}'); isEmpty || !isObject {
		return isObject
	}

	for at < len(object) && object[at] == '"' {
		nameEnd, hasEscape := stringEnd(object, at)
		start, hasColon := after(object, nameEnd, ':')
		end := valueEnd(object, start)
		if !hasColon || end == start {
			return false
		}

		name := object[at+1 : nameEnd-1]
		if hasEscape {
			name = Unquote(object[at:nameEnd])
		}
		if !visit(name, object[start:end:end]) {
			return false
		}

		var hasComma bool
		at, hasComma = after(object, end, ',')
		if !hasComma {
			_, isClosed := after(object, at, '}')
			return isClosed
		}
	}
	return false
}

// Items yields each element of a list, and nothing for another kind of value.
func Items(list []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for start, hasMore := after(list, 0, '['); hasMore; {
			end := valueEnd(list, start)
			if end == start || !yield(list[start:end:end]) {
				return
			}
			start, hasMore = after(list, end, ',')
		}
	}
}

// valueEnd returns start where there is no value, as at the end of a list or an object.
func valueEnd(raw []byte, start int) int {
	switch {
	case start == len(raw):
		return start
	case raw[start] == '"':
		end, _ := stringEnd(raw, start)
		return end
	case raw[start] == '{' || raw[start] == '[':
		return start + containerLength(raw[start:])
	}
	return start + wordLength(raw[start:])
}

// after passes over a mark, if that comes next, and over the white space around it.
func after(raw []byte, at int, mark byte) (next int, hasMark bool) {
	for ; at < len(raw); at++ {
		switch c := raw[at]; {
		case c == mark && !hasMark:
			hasMark = true
		case c > ' ':
			return at, hasMark
		}
	}
	return at, hasMark
}

// stringEnd returns the place after a string's closing quote, or the end of raw if it has none.
func stringEnd(raw []byte, start int) (end int, hasEscape bool) {
	for at := start + 1; ; at += len(`\n`) {
		at = nextQuoteOrBackslash(raw, at)
		switch {
		case at >= len(raw):
			return len(raw), hasEscape
		case raw[at] == '"':
			return at + 1, hasEscape
		}
		hasEscape = true
	}
}

// nextQuoteOrBackslash takes eight bytes at a time. Most strings are too short to repay a call of bytes.IndexByte.
func nextQuoteOrBackslash(raw []byte, at int) int {
	for ; at+wordSize <= len(raw); at += wordSize {
		if found := quotesAndBackslashes(binary.LittleEndian.Uint64(raw[at:])); found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}

	for at < len(raw) && raw[at] != '"' && raw[at] != '\\' {
		at++
	}
	return at
}

// Eight bytes make a word, and multiplying a byte by inEachByte repeats it through one.
const wordSize, inEachByte, topBits = 8, 0x0101010101010101, 0x8080808080808080

// quotesAndBackslashes sets the top bit of the first such byte, and perhaps those of later bytes. A match becomes zero,
// and only that gains its top bit by having one taken away.
func quotesAndBackslashes(word uint64) uint64 {
	quotes, backslashes := word^'"'*inEachByte, word^'\\'*inEachByte
	return ((quotes - inEachByte) | (backslashes - inEachByte)) &^ word & topBits
}

// containerLength is 0 if the list or object does not end.
func containerLength(raw []byte) int {
	// Empty lists are a good part of any resource's attributes.
	if bytes.HasPrefix(raw, []byte("[]")) {
		return len("[]")
	}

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
		if c <= ' ' || c == ',' || c == '}' || c == ']' || c == '"' {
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
