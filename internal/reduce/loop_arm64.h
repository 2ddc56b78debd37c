// LOOP is the body of a kernel, func(dst, left, right unsafe.Pointer, n int). It runs STEP
// on n bytes, a positive multiple of 64. A is V0 to V3, B is V4 to V7, and ZERO is V31.

#define LOOP \
	MOVD   dst+0(FP), R0; \
	MOVD   left+8(FP), R1; \
	MOVD   right+16(FP), R2; \
	MOVD   n+24(FP), R3; \
	VEOR   V31.B16, V31.B16, V31.B16; \
next: \
	VLD1.P 64(R1), [V0.B16, V1.B16, V2.B16, V3.B16]; \
	VLD1.P 64(R2), [V4.B16, V5.B16, V6.B16, V7.B16]; \
	STEP; \
	VST1.P [V0.B16, V1.B16, V2.B16, V3.B16], 64(R0); \
	SUBS   $64, R3; \
	BNE    next; \
	RET
