package jsonvalue

import (
	"github.com/go-json-experiment/json/jsontext"
)

// strict is how a state is checked. Tracking every name would double the cost, so outputs
// get their own check for duplicates.
var strict = []jsontext.Options{jsontext.AllowDuplicateNames(true)}

// CheckedLength checks in full the value that raw starts with, and returns its length. An error is jsontext's, whose
// text may quote the value. It matches io.ErrUnexpectedEOF if more bytes could complete the value.
func CheckedLength(raw []byte) (int, error) {
	if length := plainStringLength(raw); length > 0 {
		return length, nil
	}

	w := newWalker(raw, strict)
	defer w.release()
	value, err := w.ReadValue()
	return len(value), err
}

// plainStringLength is 0 for all but a string of printable ASCII, with no escape but that of a quote. Nearly all that
// says whose a resource is are such, and setting up a decoder for each would cost more than skipping the rest.
func plainStringLength(raw []byte) int {
	if len(raw) == 0 || raw[0] != '"' {
		return 0
	}

	for at := 1; at < len(raw); at++ {
		switch c := raw[at]; {
		case c == '"':
			return at + 1
		case c == '\\' && at+1 < len(raw) && raw[at+1] == '"':
			at++
		case c < ' ' || c == '\\' || c > '~':
			return 0
		}
	}
	return 0
}
