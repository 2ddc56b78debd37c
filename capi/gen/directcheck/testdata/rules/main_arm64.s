#include "textflag.h"

TEXT ·readG(SB), NOSPLIT, $0-8
	MOVD g, ret+0(FP)
	RET

// The constant lies among the code, and reads as two calls through x28.
TEXT ·vectors(SB), NOSPLIT, $0
	VMOVD $0xd63f0380d63f0380, V0
	VADD  V0.D2, V1.D2, V2.D2
	RET

TEXT ·vectorsThenCall(SB), NOSPLIT, $0
	VADD V0.D2, V1.D2, V2.D2
	CALL (R0)
	RET
