package jsonvalue

import (
	"encoding/binary"
	"math/bits"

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

// plainStringLength is 0 for all but a string of printable ASCII, with no escape but that of a quote, and may be 0 at
// the very end of raw. A resource's names are such, and a decoder for each would cost more than skipping all the rest.
func plainStringLength(raw []byte) int {
	if len(raw) == 0 || raw[0] != '"' {
		return 0
	}

	for at := 1; at+wordSize < len(raw); {
		word := binary.LittleEndian.Uint64(raw[at:])
		controlsAndNonASCII := ((word - ' '*inEachByte) | word) & topBits
		special := quotesAndBackslashes(word) | controlsAndNonASCII
		if special == 0 {
			at += wordSize
			continue
		}

		switch at += bits.TrailingZeros64(special) / 8; {
		case raw[at] == '"':
			return at + 1
		case raw[at] != '\\' || raw[at+1] != '"':
			return 0
		}
		at += len(`\"`)
	}
	return 0
}

// IsChecked is true if raw is exactly one value that passes CheckedLength.
func IsChecked(raw []byte) bool {
	if len(raw) >= len(`""`) && raw[0] == '"' && raw[len(raw)-1] == '"' && isPlain(raw[1:len(raw)-1]) {
		return true
	}
	length, err := CheckedLength(raw)
	return err == nil && length == len(raw)
}
