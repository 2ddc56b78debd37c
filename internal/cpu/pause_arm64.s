#include "textflag.h"

// YIELD does nothing on most cores, so this waits for the pipeline instead.
TEXT ·Pause(SB), NOSPLIT, $0-0
	ISB $15
	RET
