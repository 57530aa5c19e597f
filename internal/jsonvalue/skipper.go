package jsonvalue

import "math/bits"

// Skipper finds the end of one list or object, whose bytes may come in pieces. The zero value is ready for its opening
// bracket.
//
// It follows only strings and depth, 64 bytes at a time. So it does not notice a bad number, word, comma or escape, or
// a [ that a } closes. docs/performance.md has the reasons for it.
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
	var found masks
	for length < len(piece) {
		size := min(len(piece)-length, blockSize)
		if size == blockSize {
			classify((*[blockSize]byte)(piece[length:]), &found)
		} else {
			classifyPart(piece[length:], &found)
		}

		if found.backslashes|s.escaped != 0 {
			found.quotes &^= s.findEscaped(found.backslashes, size)
		}
		inString := betweenPairs(found.quotes) ^ s.inString
		s.inString = -(inString >> (blockSize - 1))

		opening, closing := found.opening&^inString, found.closing&^inString
		damage := found.controls&inString | (found.strays|found.backslashes)&^inString
		closed := bits.OnesCount64(closing)
		if damage != 0 || closed >= s.depth {
			if at, outcome := findEnd(s.depth, opening, closing, damage); outcome != Unfinished {
				return length + at, outcome
			}
		}

		s.depth += bits.OnesCount64(opening) - closed
		length += size
	}
	return length, Unfinished
}

// classifyPart takes less than a block. Spaces, which are in no mask, stand for the rest.
func classifyPart(part []byte, found *masks) {
	const spaces = "                                                                "
	block := [blockSize]byte([]byte(spaces))
	copy(block[:], part)
	classify(&block, found)
}

// findEscaped marks each byte that follows an odd number of backslashes, in a block of which size bytes are real.
func (s *Skipper) findEscaped(backslashes uint64, size int) uint64 {
	const evenPlaces = 0x5555555555555555

	// Adding its first bit to a run of ones carries to the place after it. The run is odd if just one of the two
	// places is even.
	backslashes &^= s.escaped
	starts := backslashes &^ (backslashes << 1)
	afterEvenStarts := backslashes + starts&evenPlaces
	afterOddStarts, overflow := bits.Add64(backslashes, starts&^evenPlaces, 0)
	escaped := (afterEvenStarts&^evenPlaces|afterOddStarts&evenPlaces)&^backslashes | s.escaped

	s.escaped = overflow | escaped>>size
	return escaped
}

// betweenPairs sets the bits from each odd mark up to the one before the next mark.
func betweenPairs(marks uint64) uint64 {
	marks ^= marks << 1
	marks ^= marks << 2
	marks ^= marks << 4
	marks ^= marks << 8
	marks ^= marks << 16
	return marks ^ marks<<32
}

// findEnd goes bracket by bracket through a block in which the value may end.
func findEnd(depth int, opening, closing, damage uint64) (length int, outcome Outcome) {
	for left := opening | closing | damage; left != 0; left &= left - 1 {
		at := bits.TrailingZeros64(left)
		switch bit := uint64(1) << at; {
		case damage&bit != 0:
			return at, Damaged
		case opening&bit != 0:
			depth++
		case depth == 1:
			return at + 1, Finished
		default:
			depth--
		}
	}
	return 0, Unfinished
}
