package main

import (
	"debug/elf"
	"regexp"
)

// A machine has patterns for the instructions of one architecture, as objdump prints them.
type machine struct {
	name      string
	branch    *regexp.Regexp // a call or jump to the address in its group
	indirect  *regexp.Regexp // a call or jump to an address in a register or in memory
	jumpTable *regexp.Regexp // two instructions, of which the second is the jump of a switch
	literal   *regexp.Regexp // a load of the constant at the address in its group, which lies among the code
	unknown   *regexp.Regexp // bytes that objdump cannot decode

	usesG    *regexp.Regexp // names the register of g, or thread-local storage
	restoreG *regexp.Regexp // is part of loading g into its register, which follows each call of assembly
	dropG    *regexp.Regexp // overwrites that register, which assembly may then use as any other
}

var never = regexp.MustCompile(`$.`)

var machines = map[elf.Machine]machine{
	elf.EM_X86_64: {
		name:      "i386:x86-64",
		branch:    regexp.MustCompile(`^(?:callq?|j\w+|loop\w*) 0x([0-9a-f]+)$`),
		indirect:  regexp.MustCompile(`\b(?:call|jmp)q? \*`),
		jumpTable: regexp.MustCompile(`\njmpq? \*(?:0x0)?\(%r\w+,%r\w+,8\)$`),
		literal:   never,
		unknown:   regexp.MustCompile(`\(bad\)|^\.byte`),
		usesG:     regexp.MustCompile(`%r14|%fs:`),
		restoreG:  regexp.MustCompile(`^mov (?:%fs:[^,]+|[^,]+\(%rip\)|\$0xffffffff\w{8}),%r14$`),
		dropG:     regexp.MustCompile(`^(?:(?:mov\w*|lea) (?:[^%]|%[^rf]|%r[^1]|%r1[^4])*,%r14d?|xor %r14d?,%r14d?)$`),
	},
	elf.EM_AARCH64: {
		name:      "aarch64",
		branch:    regexp.MustCompile(`^(?:bl?|b\.\w+|[ct]bn?z) (?:.*, )?0x([0-9a-f]+)$`),
		indirect:  regexp.MustCompile(`^bl?r `),
		jumpTable: regexp.MustCompile(`^ldr x27, \[x\d+, x\d+, lsl #3\]\nbr x27$`),
		literal:   regexp.MustCompile(`^ldr \w+, 0x([0-9a-f]+)$`),
		unknown:   regexp.MustCompile(`^\.inst`),
		usesG:     regexp.MustCompile(`\b[xw]28\b|tpidr_el0`),
		restoreG:  never,
		dropG:     never,
	},
}
