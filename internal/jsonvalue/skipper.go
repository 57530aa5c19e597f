package jsonvalue

// Skipper finds the end of one list or object, whose bytes may come in pieces. The zero value is ready for its opening
// bracket.
//
// It follows only strings and depth, 64 bytes at a time. So it does not notice a bad number, word, comma or escape, or
// a [ that a } closes. On amd64 with AVX2 it runs in assembly, and elsewhere as a twin in Go.
//
// It is tfout's own because the libraries that are as fast need the whole file in memory. Those that stream took this
// much processor time for one pass over a state, on the machine of docs/performance.md:
//
//	                                      indented, 94 MB   compact, 64 MB
//	only reading the file                       8 ms             5 ms
//	jsontext                                  157 ms           120 ms
//	json-iterator 1.1.12, jsoniter_sloppy     125 ms            77 ms
//	go-faster/jx 1.2.0                        107 ms            86 ms
//	all of `tfout vars`, 9 ms to start         29 ms            23 ms
type Skipper struct {
	depth int
	// inString is all ones inside a string, and otherwise zero.
	inString uint64
	// escaped is 1 if the next byte follows a backslash that escapes it.
	escaped uint64
}

// Outcome says why a Skipper stopped.
type Outcome int

const (
	// Unfinished means that the value goes on after the piece.
	Unfinished Outcome = iota
	// Finished means that the value's closing bracket was the last byte skipped.
	Finished
	// Damaged means that the next byte cannot be where it is.
	Damaged
)

// Skip returns how many of the piece's bytes it has passed over.
func (s *Skipper) Skip(piece []byte) (length int, outcome Outcome) {
	length, outcome = skipBlocks(s, piece)
	if outcome != Unfinished || length == len(piece) {
		return length, outcome
	}

	// Spaces, which change nothing, fill up the last block. They go in front, so that an escape at the end carries on into
	// the next piece. One that was carried to here is written out again after them.
	const spaces = "                                                                "
	block, padding := [blockSize]byte([]byte(spaces)), blockSize-len(piece[length:])
	copy(block[padding:], piece[length:])
	if s.escaped != 0 {
		block[padding-1], s.escaped = '\\', 0
	}

	inBlock, outcome := skipBlocks(s, block[:])
	return length + inBlock - padding, outcome
}
