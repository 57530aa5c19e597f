package jsonvalue

import "math/bits"

// blockSize is how many bytes the skipper takes at once: one for each bit of a mask.
const blockSize = 64

// skipByWords is the portable twin of the vector kernel in blocks_amd64.s. Both take only whole blocks.
func skipByWords(s *Skipper, blocks []byte) (length int, outcome Outcome) {
	var found masks
	for ; length+blockSize <= len(blocks); length += blockSize {
		classify((*[blockSize]byte)(blocks[length:]), &found)
		if found.backslashes|s.escaped != 0 {
			found.quotes &^= s.findEscaped(found.backslashes)
		}
		inString := betweenPairs(found.quotes) ^ s.inString
		s.inString = -(inString >> (blockSize - 1))

		damage := found.controls&inString | (found.strays|found.backslashes)&^inString
		opening, closing := found.opening&^inString, found.closing&^inString
		if closed := bits.OnesCount64(closing); damage == 0 && closed < s.depth {
			s.depth += bits.OnesCount64(opening) - closed
			continue
		}

		if at, outcome := s.findEnd(opening, closing, damage); outcome != Unfinished {
			return length + at, outcome
		}
	}
	return length, Unfinished
}

// findEscaped marks each byte that follows an odd number of backslashes.
func (s *Skipper) findEscaped(backslashes uint64) uint64 {
	const evenPlaces = 0x5555555555555555

	// Adding its first bit to a run of ones carries to the place after it. The run is odd if just one of the two
	// places is even.
	backslashes &^= s.escaped
	starts := backslashes &^ (backslashes << 1)
	afterEvenStarts := backslashes + starts&evenPlaces
	afterOddStarts, overflow := bits.Add64(backslashes, starts&^evenPlaces, 0)
	escaped := (afterEvenStarts&^evenPlaces|afterOddStarts&evenPlaces)&^backslashes | s.escaped

	s.escaped = overflow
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
func (s *Skipper) findEnd(opening, closing, damage uint64) (length int, outcome Outcome) {
	for left := opening | closing | damage; left != 0; left &= left - 1 {
		at := bits.TrailingZeros64(left)
		switch bit := uint64(1) << at; {
		case damage&bit != 0:
			return at, Damaged
		case opening&bit != 0:
			s.depth++
		default:
			s.depth--
			if s.depth == 0 {
				return at + 1, Finished
			}
		}
	}
	return 0, Unfinished
}
