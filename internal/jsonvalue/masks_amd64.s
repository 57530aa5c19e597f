#include "go_asm.h"
#include "textflag.h"

// Each constant is four bytes, which one load repeats through a vector.
DATA wanted<>+0(SB)/4, $0x22222222  // "
DATA wanted<>+4(SB)/4, $0x5c5c5c5c  // the backslash
DATA wanted<>+8(SB)/4, $0x7b7b7b7b  // {
DATA wanted<>+12(SB)/4, $0x7d7d7d7d // }
DATA wanted<>+16(SB)/4, $0x3c3c3c3c // <
DATA wanted<>+20(SB)/4, $0x20202020 // the bit that tells [ from { and ] from }
DATA wanted<>+24(SB)/4, $0xe0e0e0e0 // the bits that a control character lacks
GLOBL wanted<>(SB), RODATA|NOPTR, $28

// COMPARE marks, in Y4 and Y5, the bytes of a block's two halves that equal those of a vector.
#define COMPARE(first, second, vector) \
	VPCMPEQB first, vector, Y4; \
	VPCMPEQB second, vector, Y5

// STORE packs those marks into one mask.
#define STORE(field) \
	VPMOVMSKB Y4, AX; \
	VPMOVMSKB Y5, BX; \
	SHLQ      $32, BX; \
	ORQ       BX, AX; \
	MOVQ      AX, field(DI)

// func classifyByVectors(block *[blockSize]byte, found *masks)
TEXT ·classifyByVectors(SB), NOSPLIT, $0-16
	MOVQ    block+0(FP), SI
	MOVQ    found+8(FP), DI
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	VPXOR   Y7, Y7, Y7

	VPBROADCASTD wanted<>+0(SB), Y6
	COMPARE(Y0, Y1, Y6)
	STORE(masks_quotes)

	VPBROADCASTD wanted<>+4(SB), Y6
	COMPARE(Y0, Y1, Y6)
	STORE(masks_backslashes)

	VPBROADCASTD wanted<>+20(SB), Y6
	VPOR         Y0, Y6, Y2
	VPOR         Y1, Y6, Y3
	VPBROADCASTD wanted<>+8(SB), Y6
	COMPARE(Y2, Y3, Y6)
	STORE(masks_opening)
	VPBROADCASTD wanted<>+12(SB), Y6
	COMPARE(Y2, Y3, Y6)
	STORE(masks_closing)

	VPBROADCASTD wanted<>+24(SB), Y6
	VPAND        Y0, Y6, Y2
	VPAND        Y1, Y6, Y3
	COMPARE(Y2, Y3, Y7)
	STORE(masks_controls)

	VPCMPEQB     Y0, Y7, Y2
	VPCMPEQB     Y1, Y7, Y3
	VPBROADCASTD wanted<>+16(SB), Y6
	COMPARE(Y0, Y1, Y6)
	VPOR         Y2, Y4, Y4
	VPOR         Y3, Y5, Y5
	STORE(masks_strays)

	VZEROUPPER
	RET
