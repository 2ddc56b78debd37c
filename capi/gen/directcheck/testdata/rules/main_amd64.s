#include "textflag.h"

TEXT ·readG(SB), NOSPLIT, $0-8
	MOVQ (TLS), AX
	MOVQ AX, ret+0(FP)
	RET

// Assembly may use R14 for its own ends.
TEXT ·vectors(SB), NOSPLIT, $0
	LEAQ    ·a(SB), R14
	VMOVDQU (R14), Y0
	VPADDQ  Z0, Z1, Z2
	RET

TEXT ·vectorsThenCall(SB), NOSPLIT, $0
	VPADDQ    Z0, Z1, Z2
	VPERMQ    $0xe8, Y0, Y1
	VMOVDQU64 Z2, 64(AX)
	CALL      AX
	RET
