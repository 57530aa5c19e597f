package jsonvalue

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// skipByBytes is the plainest way to do a Skipper's job.
func skipByBytes(raw []byte) (length int, outcome Outcome) {
	depth, inString, isEscaped := 0, false, false
	for at, c := range raw {
		switch {
		case inString && c < ' ', !inString && (c == '<' || c == 0 || c == '\\'):
			return at, Damaged
		case isEscaped:
			isEscaped = false
		case c == '\\':
			isEscaped = true
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
			if depth == 0 {
				return at + 1, Finished
			}
		}
	}
	return len(raw), Unfinished
}

func skipInPieces(raw []byte, size int) (length int, outcome Outcome) {
	var skipper Skipper
	for piece := range slices.Chunk(raw, size) {
		skipped, outcome := skipper.Skip(piece)
		length += skipped
		if outcome != Unfinished {
			return length, outcome
		}
	}
	return length, Unfinished
}

// checkSkipper compares the skipper with the plain loop, the kernel with its twin, and both with the decoder.
func checkSkipper(t *testing.T, raw []byte, pieceSize int) {
	length, outcome := skipInPieces(raw, pieceSize)
	if wantLength, want := skipByBytes(raw); length != wantLength || outcome != want {
		t.Fatalf("%q in pieces of %d: got %d and %d, want %d and %d", raw, pieceSize, length, outcome, wantLength, want)
	}

	value, err := jsontext.NewDecoder(bytes.NewReader(raw), lenient...).ReadValue()
	if err == nil && (length != len(value) || outcome != Finished) {
		t.Fatalf("%q: got %d and outcome %d, and the decoder %d", raw, length, outcome, len(value))
	}

	var native, portable Skipper
	for piece := range slices.Chunk(slices.Concat(raw, bytes.Repeat([]byte(" "), blockSize)), 2*blockSize) {
		length, outcome := skipBlocks(&native, piece)
		twinLength, twinOutcome := skipByWords(&portable, piece)
		if length != twinLength || outcome != twinOutcome || native != portable {
			t.Fatalf("%q: the kernel gives %d, %d and %+v, and its twin %d, %d and %+v",
				raw, length, outcome, native, twinLength, twinOutcome, portable)
		}
		if outcome != Unfinished {
			break
		}
	}
}

func TestEveryByteInEveryPlace(t *testing.T) {
	for c := range 256 {
		for at := range blockSize {
			padding := strings.Repeat(" ", at)
			checkSkipper(t, []byte("["+padding+string([]byte{byte(c)})+strings.Repeat("]", blockSize)), 1000)
			checkSkipper(t, []byte(`["`+padding+string([]byte{byte(c)})+`"`+strings.Repeat("]", blockSize)), 1000)
		}
	}
}

func TestBackslashesAcrossEveryEdge(t *testing.T) {
	for before := range blockSize + 2 {
		for _, count := range []int{1, 2, 3, 4, 63, 64, 65, 128, 129} {
			raw := `["` + strings.Repeat("a", before) + strings.Repeat(`\`, count) + `"]"]` + strings.Repeat(" ", blockSize)
			for _, pieceSize := range []int{1, 2, 7, 63, 64, 65, 1000} {
				checkSkipper(t, []byte(raw), pieceSize)
			}
		}
	}
}

func FuzzSkipper(f *testing.F) {
	for _, seed := range []string{
		`]`, `{"a":[1,{"b":"]}"}]},2] [`, `"\\","\"]","\\\"["]`, "\n<<<<<<< HEAD\n]", "\"a\nb\"]", "\x00]", `"<"]`,
		strings.Repeat(`"{\"a\":\"\\\\\"}",`, 20) + "0]", strings.Repeat("[", 70) + strings.Repeat("]", 71),
	} {
		f.Add([]byte(seed), uint8(60), uint8(200))
	}

	// The indentation moves the text against the blocks' edges, and the size of the pieces against the buffer's.
	f.Fuzz(func(t *testing.T, text []byte, indentation, pieceSize uint8) {
		raw := slices.Concat([]byte("["), bytes.Repeat([]byte(" "), int(indentation)), text)
		checkSkipper(t, raw, int(pieceSize)+1)
		checkSkipper(t, raw, len(raw))
	})
}

// BenchmarkSkip sets the skipper beside the library and the loop that could do its job.
func BenchmarkSkip(b *testing.B) {
	for name, member := range map[string]string{
		"indented": "\n            \"availability_zone\": \"eu-west-1a\",\n            \"groups\": [],",
		"compact":  `"availability_zone":"eu-west-1a","groups":[],`,
		"escaped":  `"policy":"{\"Effect\":\"Allow\",\"Action\":[\"s3:Get*\"]}",`,
	} {
		raw := []byte("{" + strings.Repeat(member, 10_000) + `"id":1}`)
		measure := func(way string, skip func()) {
			b.Run(name+"/"+way, func(b *testing.B) {
				b.SetBytes(int64(len(raw)))
				for b.Loop() {
					skip()
				}
			})
		}

		measure("skipper", func() { containerLength(raw) })
		measure("portable twin", func() { skipByWords(new(Skipper), raw) })
		measure("decoder", func() { _, _ = CheckedLength(raw) })
		measure("byte by byte", func() { skipByBytes(raw) })
	}
}
