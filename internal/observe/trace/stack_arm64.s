#include "textflag.h"

// func callers(s *stack)
TEXT ·callers(SB), NOSPLIT|NOFRAME, $0-8
	LDP  (g), (R4, R5)
	MOVD s+0(FP), R0
	MOVD R29, R1
	MOVD $16, R2

next:
	CMP    R4, R1
	BLO    done
	CMP    R5, R1
	BHS    done
	MOVD   8(R1), R3
	MOVD.P R3, 8(R0)
	MOVD   (R1), R1
	SUB    $1, R2
	CBNZ   R2, next

done:
	RET
