package main

import (
	"fmt"
	"strings"
)

// A lane is the element type of a vector.
type lane struct {
	bits          int
	signed, float bool
}

// A step is the code that turns vector A into A op B. It may overwrite B, T and U,
// and read ZERO and ALL, whose bits are all clear and all set. An empty step
// leaves the operation to the Go loop.
type step struct{ avx2, avx512, neon string }

// An operation describes its kernels for all instruction sets.
type operation struct {
	code  string
	lanes []lane
	step  func(lane) step
}

var (
	signed   = []lane{{bits: 8, signed: true}, {bits: 16, signed: true}, {bits: 32, signed: true}, {bits: 64, signed: true}}
	unsigned = []lane{{bits: 8}, {bits: 16}, {bits: 32}, {bits: 64}}
	floats   = []lane{{bits: 32, float: true}, {bits: 64, float: true}}
	wrapping = append(unsigned[:4:4], floats...) // signed integers add and multiply as unsigned ones
	ordered  = append(signed[:4:4], wrapping...)
	bytes    = unsigned[:1]
)

var operations = []operation{
	{"Sum", wrapping, sum},
	{"Prod", wrapping, prod},
	{"Min", ordered, func(l lane) step { return extreme(l, "MIN") }},
	{"Max", ordered, func(l lane) step { return extreme(l, "MAX") }},
	{"LogicalAnd", unsigned, func(l lane) step { return logical(l, "AND", "VPOR") }},
	{"LogicalOr", unsigned, func(l lane) step { return logical(l, "OR", "VPAND") }},
	{"LogicalXor", unsigned, func(l lane) step { return logical(l, "XOR", "VPCMPEQ#") }},
	{"BitAnd", bytes, func(lane) step { return bitwise("AND") }},
	{"BitOr", bytes, func(lane) step { return bitwise("OR") }},
	{"BitXor", bytes, func(lane) step { return bitwise("XOR") }},
}

// In the x86 steps, # stands for the lane's letter: B, W, D or Q, and S or D for floats.

func sum(l lane) step {
	if l.float {
		return step{"VADDP# B, A, A", "VADDP# B, A, A", "FADD B, A, A"}
	}
	return step{"VPADD# B, A, A", "VPADD# B, A, A", "ADD B, A, A"}
}

func prod(l lane) step {
	switch {
	case l.float:
		return step{"VMULP# B, A, A", "VMULP# B, A, A", "FMUL B, A, A"}
	case l.bits == 8: // x86 multiplies the odd bytes and the even ones apart, as words
		const words = "VPSRLW $8, A, T; VPSRLW $8, B, U; VPMULLW U, T, T; VPSLLW $8, T, T; " +
			"VPMULLW B, A, A; VPSLLW $8, A, A; VPSRLW $8, A, A; VPADDW T, A, A"
		return step{words, words, "MUL B, A, A"}
	case l.bits == 64:
		const halves = "VPSRLQ $32, A, T; VPSRLQ $32, B, U; VPMULUDQ B, T, T; VPMULUDQ A, U, U; " +
			"VPADDQ U, T, T; VPSLLQ $32, T, T; VPMULUDQ B, A, A; VPADDQ T, A, A"
		return step{halves, "VPMULLQ B, A, A", ""}
	}
	return step{"VPMULL# B, A, A", "VPMULL# B, A, A", "MUL B, A, A"}
}

func extreme(l lane, which string) step {
	if l.float {
		// x86 returns one fixed operand for NaNs and for zeros, so take both and
		// merge their bits. The maximum is the negated minimum of the negations.
		x86 := "VMINP# B, A, T; VMINP# A, T, A; VORP# T, A, A"
		if which == "MAX" {
			shift := map[int]string{32: "VPSLLD $31", 64: "VPSLLQ $63"}[l.bits]
			x86 = shift + ", ALL, U; VXORP# U, A, A; VXORP# U, B, B; " + x86 + "; VXORP# U, A, A"
		}
		return step{x86, x86, "F" + which + " B, A, A"}
	}
	sign := map[bool]string{true: "S", false: "U"}[l.signed]
	x86 := "VP" + which + sign + "# B, A, A"
	if l.bits < 64 {
		return step{x86, x86, sign + which + " B, A, A"}
	}
	// Only AVX-512 has these for 64 bits. The others find where B wins, and select.
	wins := map[string]string{"MIN": "B, A", "MAX": "A, B"}[which]
	compare, neon := "VPCMPGTQ "+wins+", T", "CMGT "
	if !l.signed {
		flipped := strings.NewReplacer("A", "T", "B", "U").Replace(wins)
		compare, neon = "VPSLLQ $63, ALL, U; VPXOR U, A, T; VPXOR U, B, U; VPCMPGTQ "+flipped+", T", "CMHI "
	}
	return step{compare + "; VPBLENDVB T, B, A, A", x86, neon + wins + ", T; BIT T, B, A"}
}

// logical gives 1 or 0. AVX2 finds the lanes that are zero, so it needs the operation's dual.
func logical(_ lane, op, dual string) step {
	return step{
		"VPCMPEQ# ZERO, A, A; VPCMPEQ# ZERO, B, B; " + dual + " B, A, A; VPSUB# ALL, A, A",
		fmt.Sprintf("VPABS# ALL, T; VPMINU# T, A, A; VPMINU# T, B, B; VP%sQ B, A, A", op),
		fmt.Sprintf("CMTST A, A, A; CMTST B, B, B; %s B, A, A; SUB A, ZERO, A", op),
	}
}

func bitwise(op string) step {
	return step{"VP" + op + " B, A, A", "VP" + op + "Q B, A, A", op + " B, A, A"}
}
