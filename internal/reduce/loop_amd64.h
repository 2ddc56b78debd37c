// LOOP is the body of a kernel, func(dst, left, right unsafe.Pointer, n int). It runs STEP
// on n bytes, a positive multiple of 64.

#ifdef AVX512
#define A Z0
#define B Z1
#define T Z2
#define U Z3
#define ZERO Z4
#define ALL Z5
#define CONSTANTS VPXOR X4, X4, X4; VPTERNLOGQ $0xff, ZERO, ZERO, ALL
#define BLOCK VMOVDQU64 (SI)(AX*1), A; VMOVDQU64 (DX)(AX*1), B; STEP; VMOVDQU64 A, (DI)(AX*1)
#else
#define A Y0
#define B Y1
#define T Y2
#define U Y3
#define ZERO Y4
#define ALL Y5
#define CONSTANTS VPXOR X4, X4, X4; VPCMPEQB ZERO, ZERO, ALL
#define HALF(at) VMOVDQU at(SI)(AX*1), A; VMOVDQU at(DX)(AX*1), B; STEP; VMOVDQU A, at(DI)(AX*1)
#define BLOCK HALF(0); HALF(32)
#endif

#define LOOP \
	MOVQ dst+0(FP), DI; \
	MOVQ left+8(FP), SI; \
	MOVQ right+16(FP), DX; \
	MOVQ n+24(FP), CX; \
	XORL AX, AX; \
	CONSTANTS; \
	PCALIGN $64; \
next: \
	BLOCK; \
	ADDQ $64, AX; \
	CMPQ AX, CX; \
	JB   next; \
	VZEROUPPER; \
	RET
