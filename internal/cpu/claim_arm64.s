#include "textflag.h"

TEXT ·Claim(SB), NOSPLIT, $0-8
	MOVD line+0(FP), R0
	PRFM (R0), PSTL1KEEP
	RET
