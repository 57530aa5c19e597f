package jsonvalue

import (
	"bytes"
	"iter"
)

// The functions below scan JSON that a decoder has already validated. They find boundaries and check nothing,
// which makes a second pass over a large state several times cheaper than decoding it again.

// Members yields each name and value of a valid JSON object, and nothing for another kind of value. The name
// keeps its quotes.
func Members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		if len(object) == 0 || object[0] != '{' {
			return
		}
		for at := skipSeparators(object, 1); object[at] == '"'; {
			nameEnd := stringEnd(object, at)
			start := skipSeparators(object, nameEnd)
			end := valueEnd(object, start)
			if !yield(object[at:nameEnd], object[start:end:end]) {
				return
			}
			at = skipSeparators(object, end)
		}
	}
}

// Name returns a quoted member name bare, copying it only if it holds an escape.
func Name(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	return []byte(Text(quoted))
}

// ReplaceStrings returns canonical JSON with each string, quotes included, passed through replace.
func ReplaceStrings(raw []byte, replace func(quoted []byte, isKey bool) []byte) []byte {
	result := make([]byte, 0, len(raw))
	for {
		start := bytes.IndexByte(raw, '"')
		if start < 0 {
			return append(result, raw...)
		}
		end := stringEnd(raw, start)
		isKey := end < len(raw) && raw[end] == ':'
		result = append(append(result, raw[:start]...), replace(raw[start:end], isKey)...)
		raw = raw[end:]
	}
}

// Depth returns how many lists and objects deep valid JSON goes.
func Depth(raw []byte) int {
	depth, deepest := 0, 0
	for at := 0; at < len(raw); at++ {
		switch raw[at] {
		case '"':
			at = stringEnd(raw, at) - 1
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		case '}', ']':
			depth--
		}
	}
	return deepest
}

func skipSeparators(data []byte, at int) int {
	for data[at] <= ' ' || data[at] == ',' || data[at] == ':' {
		at++
	}
	return at
}

func stringEnd(data []byte, start int) int {
	for at := start + 1; ; at++ {
		switch data[at] {
		case '\\':
			at++
		case '"':
			return at + 1
		}
	}
}

func valueEnd(data []byte, start int) int {
	switch data[start] {
	case '"':
		return stringEnd(data, start)
	case '{', '[':
	default:
		return start + bytes.IndexAny(data[start:], ",} \n\r\t")
	}
	for at, depth := start, 0; ; at++ {
		switch data[at] {
		case '"':
			at = stringEnd(data, at) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return at + 1
			}
		}
	}
}
