#include "go_asm.h"
#include "textflag.h"

// blocks.go has the same steps in Go, and says why they work. ANDNQ a, b, c sets c to a &^ b.

// Each constant is four bytes, which one load repeats through a vector.
DATA bytes<>+0(SB)/4, $0x22222222
DATA bytes<>+4(SB)/4, $0x5c5c5c5c
DATA bytes<>+8(SB)/4, $0x7b7b7b7b
DATA bytes<>+12(SB)/4, $0x7d7d7d7d
DATA bytes<>+16(SB)/4, $0x3c3c3c3c
DATA bytes<>+20(SB)/4, $0x20202020
DATA bytes<>+24(SB)/4, $0xe0e0e0e0
GLOBL bytes<>(SB), RODATA|NOPTR, $28

#define QUOTE     Y6
#define BACKSLASH Y7
#define LEFT      Y8  // {
#define RIGHT     Y9  // }
#define LESS      Y10 // <
#define CASE_BIT  Y11 // all that tells [ from { and ] from }
#define HIGH_BITS Y12 // those that a control character lacks
#define ZERO      Y13
#define ALL_ONES  X14

#define DEPTH         R8
#define WAS_IN_STRING R9
#define ESCAPED       R10
#define EVEN_PLACES   R14

// COMPARE marks, in Y4 and Y5, the bytes of a block's two halves that equal those of a vector.
#define COMPARE(first, second, vector) \
	VPCMPEQB first, vector, Y4; \
	VPCMPEQB second, vector, Y5

// PACK makes one mask of those marks. It changes BX.
#define PACK(mask) \
	VPMOVMSKB Y4, mask; \
	VPMOVMSKB Y5, BX; \
	SHLQ      $32, BX; \
	ORQ       BX, mask

// func skipByVectors(s *Skipper, blocks []byte) (length int, outcome Outcome)
TEXT ·skipByVectors(SB), NOSPLIT, $0-48
	VPBROADCASTD bytes<>+0(SB), QUOTE
	VPBROADCASTD bytes<>+4(SB), BACKSLASH
	VPBROADCASTD bytes<>+8(SB), LEFT
	VPBROADCASTD bytes<>+12(SB), RIGHT
	VPBROADCASTD bytes<>+16(SB), LESS
	VPBROADCASTD bytes<>+20(SB), CASE_BIT
	VPBROADCASTD bytes<>+24(SB), HIGH_BITS
	VPXOR        ZERO, ZERO, ZERO
	VPCMPEQB     ALL_ONES, ALL_ONES, ALL_ONES
	MOVQ         $0x5555555555555555, EVEN_PLACES

	MOVQ s+0(FP), DI
	MOVQ Skipper_depth(DI), DEPTH
	MOVQ Skipper_inString(DI), WAS_IN_STRING
	MOVQ Skipper_escaped(DI), ESCAPED

	// CX is the length so far, and DX is where the last whole block may start.
	MOVQ blocks_base+8(FP), SI
	MOVQ blocks_len+16(FP), DX
	SUBQ $const_blockSize, DX
	XORQ CX, CX

block:
	CMPQ    CX, DX
	JGT     unfinished
	VMOVDQU (SI)(CX*1), Y0
	VMOVDQU 32(SI)(CX*1), Y1

	// R11 has the backslashes, and R12 the quotes.
	COMPARE(Y0, Y1, BACKSLASH)
	PACK(R11)
	COMPARE(Y0, Y1, QUOTE)
	PACK(R12)
	MOVQ R11, AX
	ORQ  ESCAPED, AX
	JZ   strings

	// As findEscaped. R13 has the backslashes that are not escaped from the last block.
	ANDNQ R11, ESCAPED, R13
	LEAQ  (R13)(R13*1), AX
	ANDNQ R13, AX, AX          // the starts of runs
	ANDNQ AX, EVEN_PLACES, BX  // the odd starts
	ANDQ  EVEN_PLACES, AX      // the even starts
	ADDQ  R13, AX
	ANDNQ AX, EVEN_PLACES, AX
	XORQ  R15, R15
	ADDQ  R13, BX
	ADCQ  $0, R15              // the overflow
	ANDQ  EVEN_PLACES, BX
	ORQ   BX, AX
	ANDNQ AX, R13, AX
	ORQ   ESCAPED, AX          // the escaped bytes
	MOVQ  R15, ESCAPED
	ANDNQ R12, AX, R12

strings:
	// R12 becomes the bytes in strings. Multiplying by all ones, without carries, is betweenPairs.
	VMOVQ      R12, X4
	VPCLMULQDQ $0, ALL_ONES, X4, X4
	VMOVQ      X4, R12
	XORQ       WAS_IN_STRING, R12
	MOVQ       R12, WAS_IN_STRING
	SARQ       $63, WAS_IN_STRING

	// R13 has the damage: strays and backslashes outside strings, and controls inside them.
	COMPARE(Y0, Y1, LESS)
	VPCMPEQB Y0, ZERO, Y2
	VPCMPEQB Y1, ZERO, Y3
	VPOR     Y2, Y4, Y4
	VPOR     Y3, Y5, Y5
	PACK(R13)
	ORQ      R11, R13
	ANDNQ    R13, R12, R13
	VPAND    Y0, HIGH_BITS, Y2
	VPAND    Y1, HIGH_BITS, Y3
	COMPARE(Y2, Y3, ZERO)
	PACK(AX)
	ANDQ     R12, AX
	ORQ      AX, R13

	// R11 has the opening brackets outside strings, and R15 the closing ones.
	VPOR  Y0, CASE_BIT, Y2
	VPOR  Y1, CASE_BIT, Y3
	COMPARE(Y2, Y3, LEFT)
	PACK(R11)
	ANDNQ R11, R12, R11
	COMPARE(Y2, Y3, RIGHT)
	PACK(R15)
	ANDNQ R15, R12, R15

	POPCNTQ R15, BX
	TESTQ   R13, R13
	JNZ     mayEnd
	CMPQ    BX, DEPTH
	JGE     mayEnd
	POPCNTQ R11, AX
	SUBQ    BX, AX
	ADDQ    AX, DEPTH

nextBlock:
	ADDQ $const_blockSize, CX
	JMP  block

mayEnd:
	// As findEnd. R15 has the marks that are left, and BX the place of the one at hand.
	ORQ R11, R15
	ORQ R13, R15

mark:
	TESTQ  R15, R15
	JZ     nextBlock
	TZCNTQ R15, BX
	BLSRQ  R15, R15
	BTQ    BX, R13
	JCS    damaged
	BTQ    BX, R11
	JCC    closing
	INCQ   DEPTH
	JMP    mark

closing:
	DECQ DEPTH
	JNZ  mark
	LEAQ 1(CX)(BX*1), CX
	MOVQ $const_Finished, AX
	JMP  done

damaged:
	ADDQ BX, CX
	MOVQ $const_Damaged, AX
	JMP  done

unfinished:
	MOVQ $const_Unfinished, AX

done:
	MOVQ DEPTH, Skipper_depth(DI)
	MOVQ WAS_IN_STRING, Skipper_inString(DI)
	MOVQ ESCAPED, Skipper_escaped(DI)
	MOVQ CX, length+32(FP)
	MOVQ AX, outcome+40(FP)
	VZEROUPPER
	RET
