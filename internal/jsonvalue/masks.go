package jsonvalue

import "encoding/binary"

// masks say where in a block each kind of byte is. Bit 0 stands for the first byte.
type masks struct {
	quotes, backslashes uint64
	// opening has { and [, and closing has } and ].
	opening, closing uint64
	// controls are below the space, and so cannot be in a string.
	controls uint64
	// strays cannot be outside one: the < of a merge conflict's marker, and the zeros that a crash leaves in a file.
	strays uint64
}

// classify first sorts the block's bits, so that each word has the same bit of all 64 bytes.
// A few operations on those words then compare every byte at once.
func classify(block *[blockSize]byte, found *masks) {
	word := func(i int) uint64 { return binary.LittleEndian.Uint64(block[8*i:]) }

	const ones, pairs, fours = 0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f
	b0, b1 := trade(word(0), word(1), 1, ones)
	b2, b3 := trade(word(2), word(3), 1, ones)
	b4, b5 := trade(word(4), word(5), 1, ones)
	b6, b7 := trade(word(6), word(7), 1, ones)
	b0, b2 = trade(b0, b2, 2, pairs)
	b1, b3 = trade(b1, b3, 2, pairs)
	b4, b6 = trade(b4, b6, 2, pairs)
	b5, b7 = trade(b5, b7, 2, pairs)
	b0, b4 = trade(b0, b4, 4, fours)
	b1, b5 = trade(b1, b5, 4, fours)
	b2, b6 = trade(b2, b6, 4, fours)
	b3, b7 = trade(b3, b7, 4, fours)

	// The comments give each byte from b7 down to b0, with a dot for either.
	controls := ^(b7 | b6 | b5)                        // 000.....
	zeros := controls &^ (b4 | b3 | b2 | b1 | b0)      // 00000000
	brackets := b6 & b4 & b3 & b0 &^ b7                // 01.11..1
	backslashOrLess := b4 & b3 & b2 &^ (b7 | b1 | b0)  // 0..11100
	quotes := b5 & b1 &^ (b7 | b6 | b4 | b3 | b2 | b0) // 00100010

	found.quotes = inOrder(quotes)
	found.controls = inOrder(controls)
	found.opening = inOrder(brackets & b1 &^ b2)            // 01.11011
	found.closing = inOrder(brackets & b2 &^ b1)            // 01.11101
	found.backslashes = inOrder(backslashOrLess & b6 &^ b5) // 01011100
	found.strays = inOrder(backslashOrLess&b5&^b6 | zeros)  // 00111100
}

// trade swaps the bits of b that are in the mask with the bits of a that lie a distance above them.
func trade(a, b uint64, distance int, mask uint64) (newA, newB uint64) {
	differing := (a>>distance ^ b) & mask
	return a ^ differing<<distance, b ^ differing
}

// inOrder puts a mask's bits in the order of the bytes. Sorting left it as a square of 8 by 8, flipped on its diagonal.
func inOrder(mask uint64) uint64 {
	differing := (mask ^ mask>>7) & 0x00aa00aa00aa00aa
	mask ^= differing ^ differing<<7
	differing = (mask ^ mask>>14) & 0x0000cccc0000cccc
	mask ^= differing ^ differing<<14
	differing = (mask ^ mask>>28) & 0x00000000f0f0f0f0
	return mask ^ differing ^ differing<<28
}
