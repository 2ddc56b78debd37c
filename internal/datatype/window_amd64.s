//go:build !race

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
