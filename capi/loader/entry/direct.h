// DIRECT_ENTRY defines entry, which C calls as a covey_direct_entry. It calls a Go
// function of one pointer and one result through ABI0, in which both are on the
// stack and the callee preserves no register.

#ifdef GOARCH_amd64
// The assembler saves BP.
#define DIRECT_ENTRY(entry, function) \
TEXT entry(SB), NOSPLIT, $56-0 \
	MOVQ BX, 16(SP)   \
	MOVQ R12, 24(SP)  \
	MOVQ R13, 32(SP)  \
	MOVQ R14, 40(SP)  \
	MOVQ R15, 48(SP)  \
	MOVQ DI, 0(SP)    \
	CALL function(SB) \
	MOVQ 8(SP), AX    \
	MOVQ 16(SP), BX   \
	MOVQ 24(SP), R12  \
	MOVQ 32(SP), R13  \
	MOVQ 40(SP), R14  \
	MOVQ 48(SP), R15  \
	RET
#endif

#ifdef GOARCH_arm64
// The assembler would save R29 below the stack pointer, where a signal overwrites it. This
// frame is always on C's stack, so going through R16 keeps it out of the linker's nosplit limit.
#define DIRECT_ENTRY(entry, function) \
TEXT entry(SB), NOSPLIT|NOFRAME, $0-0 \
	SUB   $192, RSP, R16       \
	MOVD  R16, RSP             \
	STP   (R19, R20), 32(RSP)  \
	STP   (R21, R22), 48(RSP)  \
	STP   (R23, R24), 64(RSP)  \
	STP   (R25, R26), 80(RSP)  \
	STP   (R27, g), 96(RSP)    \
	FSTPD (F8, F9), 112(RSP)   \
	FSTPD (F10, F11), 128(RSP) \
	FSTPD (F12, F13), 144(RSP) \
	FSTPD (F14, F15), 160(RSP) \
	STP   (R29, R30), 176(RSP) \
	ADD   $176, RSP, R29       \
	MOVD  R0, 8(RSP)           \
	CALL  function(SB)         \
	MOVD  16(RSP), R0          \
	LDP   32(RSP), (R19, R20)  \
	LDP   48(RSP), (R21, R22)  \
	LDP   64(RSP), (R23, R24)  \
	LDP   80(RSP), (R25, R26)  \
	LDP   96(RSP), (R27, g)    \
	FLDPD 112(RSP), (F8, F9)   \
	FLDPD 128(RSP), (F10, F11) \
	FLDPD 144(RSP), (F12, F13) \
	FLDPD 160(RSP), (F14, F15) \
	LDP   176(RSP), (R29, R30) \
	ADD   $192, RSP, R16       \
	MOVD  R16, RSP             \
	RET
#endif
