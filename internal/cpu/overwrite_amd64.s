//go:build !race

#include "textflag.h"

TEXT ·moveString(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX
	REP; MOVSB
	RET

TEXT ·moveLines(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX

line:
	VMOVDQU  (SI), Y0
	VMOVDQU  32(SI), Y1
	VMOVNTDQ Y0, (DI)
	VMOVNTDQ Y1, 32(DI)
	ADDQ     $64, SI
	ADDQ     $64, DI
	SUBQ     $64, CX
	JNZ      line
	SFENCE
	VZEROUPPER
	RET

TEXT ·moveWide(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX
	SUBQ $256, CX
	XORL AX, AX

block:
	VMOVDQU64 (SI)(AX*1), Z16
	VMOVDQU64 64(SI)(AX*1), Z17
	VMOVDQU64 128(SI)(AX*1), Z18
	VMOVDQU64 192(SI)(AX*1), Z19
	VMOVDQU64 Z16, (DI)(AX*1)
	VMOVDQU64 Z17, 64(DI)(AX*1)
	VMOVDQU64 Z18, 128(DI)(AX*1)
	VMOVDQU64 Z19, 192(DI)(AX*1)
	CMPQ      AX, CX
	JEQ       done
	ADDQ      $256, AX
	CMPQ      AX, CX
	CMOVQGT   CX, AX
	JMP       block

done:
	RET
