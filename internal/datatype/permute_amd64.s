//go:build !race

#include "go_asm.h"
#include "textflag.h"

// func permute(dst, src unsafe.Pointer, dstStep, srcStep int, dstMask, srcMask uint64, from *[64]byte, n int)
TEXT ·permute(SB), NOSPLIT, $0-64
	MOVQ      dst+0(FP), DI
	MOVQ      src+8(FP), SI
	MOVQ      dstStep+16(FP), R8
	MOVQ      srcStep+24(FP), R9
	KMOVQ     dstMask+32(FP), K1
	KMOVQ     srcMask+40(FP), K2
	MOVQ      from+48(FP), AX
	MOVQ      n+56(FP), CX
	VMOVDQU64 (AX), Z16
	PCALIGN   $32

next:
	VMOVDQU8.Z (SI), K2, Z17
	VPERMB     Z17, Z16, Z17
	VMOVDQU8   Z17, K1, (DI)
	ADDQ       R9, SI
	ADDQ       R8, DI
	DECQ       CX
	JNZ        next
	RET

// func gatherFours(packed, memory unsafe.Pointer, w *window, n int)
TEXT ·gatherFours(SB), NOSPLIT, $0-32
	MOVQ      packed+0(FP), DI
	MOVQ      memory+8(FP), SI
	MOVQ      w+16(FP), AX
	MOVQ      n+24(FP), DX
	VMOVDQU64 window_memoryOf(AX), Z16
	MOVQ      window_memoryStep(AX), R8
	LEAQ      (R8)(R8*2), R9
	KMOVQ     window_memoryMask(AX), K1

	// K2, K3 and K4 select the last three windows' bytes in the result, and K5 all four's.
	MOVQ  window_packedStep(AX), CX
	MOVQ  window_packedMask(AX), BX
	MOVQ  BX, R10
	SHLQ  CX, BX
	KMOVQ BX, K2
	ORQ   BX, R10
	SHLQ  CX, BX
	KMOVQ BX, K3
	ORQ   BX, R10
	SHLQ  CX, BX
	KMOVQ BX, K4
	ORQ   BX, R10
	KMOVQ R10, K5
	PCALIGN $32

next:
	VMOVDQU8.Z (SI), K1, Z17
	VMOVDQU8.Z (SI)(R8*1), K1, Z18
	VMOVDQU8.Z (SI)(R8*2), K1, Z19
	VMOVDQU8.Z (SI)(R9*1), K1, Z20
	VPERMB     Z17, Z16, Z17
	VPERMB     Z18, Z16, K2, Z17
	VPERMB     Z19, Z16, K3, Z17
	VPERMB     Z20, Z16, K4, Z17
	VMOVDQU8   Z17, K5, (DI)
	LEAQ       (SI)(R8*4), SI
	LEAQ       (DI)(CX*4), DI
	DECQ       DX
	JNZ        next
	RET
