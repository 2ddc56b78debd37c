package main

import (
	"fmt"
	"math/bits"
	"strings"
)

// x86 fills in the lane's letter.
func x86(code string, l lane) []string {
	letter := map[int]string{8: "B", 16: "W", 32: "D", 64: "Q"}[l.bits]
	if l.float {
		letter = map[int]string{32: "S", 64: "D"}[l.bits]
	}
	return strings.Split(strings.ReplaceAll(code, "#", letter), "; ")
}

// Go's assembler lacks most of NEON's arithmetic, so these are encoded here. All
// are of the class "three registers of the same type", on 128 bits.
var (
	neonSized = map[string]uint32{
		"ADD": 0x4e208400, "SUB": 0x6e208400, "MUL": 0x4e209c00,
		"SMAX": 0x4e206400, "SMIN": 0x4e206c00, "UMAX": 0x6e206400, "UMIN": 0x6e206c00,
		"CMGT": 0x4e203400, "CMHI": 0x6e203400, "CMTST": 0x4e208c00,
	}
	neonFloat   = map[string]uint32{"FADD": 0x4e20d400, "FMUL": 0x6e20dc00, "FMAX": 0x4e20f400, "FMIN": 0x4ea0f400}
	neonBitwise = map[string]uint32{"AND": 0x4e201c00, "OR": 0x4ea01c00, "XOR": 0x6e201c00, "BIT": 0x6ea01c00}
)

// neon encodes a step for each of the four pairs of registers that loop_arm64.h loads.
func neon(code string, l lane) []string {
	var lines []string
	for instruction := range strings.SplitSeq(code, "; ") {
		fields := strings.Fields(strings.ReplaceAll(instruction, ",", ""))
		base, sized := neonSized[fields[0]]
		switch {
		case sized:
			base |= uint32(bits.TrailingZeros(uint(l.bits/8))) << 22
		case l.float:
			base = neonFloat[fields[0]] | uint32(l.bits/64)<<22
		default:
			base = neonBitwise[fields[0]]
		}
		var words []string
		for i := range uint32(4) {
			register := map[string]uint32{"A": i, "B": 4 + i, "T": 16 + i, "ZERO": 31}
			word := base | register[fields[1]]<<16 | register[fields[2]]<<5 | register[fields[3]]
			words = append(words, fmt.Sprintf("WORD $%#x", word))
		}
		lines = append(lines, fmt.Sprintf("/* %s */ %s", instruction, strings.Join(words, "; ")))
	}
	return lines
}
