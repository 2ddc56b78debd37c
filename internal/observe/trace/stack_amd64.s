#include "textflag.h"

// func callers(s *stack)
TEXT ·callers(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ (TLS), AX
	MOVQ s+0(FP), DI
	MOVQ BP, SI
	MOVQ $16, CX

next:
	CMPQ SI, 0(AX)
	JCS  done
	CMPQ SI, 8(AX)
	JCC  done
	MOVQ 8(SI), DX
	MOVQ DX, (DI)
	MOVQ (SI), SI
	ADDQ $8, DI
	DECQ CX
	JNZ  next

done:
	RET
