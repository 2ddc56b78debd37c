package main

import (
	"debug/elf"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var (
	inRuntime    = regexp.MustCompile(`^(?:runtime[./]|internal/runtime/|gcWriteBarrier)`)
	memoryHelper = regexp.MustCompile(`^runtime\.(?:memmove|memclrNoHeapPointers|memequal)`)
	writeBarrier = regexp.MustCompile(`gcWriteBarrier|^runtime\.wb`)
)

// A reached function comes with the chain of calls that leads to it.
type reached struct {
	elf.Symbol
	chain string
}

// check returns what is wrong with the functions whose names contain root, and with all that they call.
func (b *binary) check(root string) (violations []string, err error) {
	var queue []reached
	seen := map[uint64]bool{}
	for _, f := range b.functions {
		if strings.Contains(f.Name, root) {
			queue, seen[f.Value] = append(queue, reached{Symbol: f}), true
		}
	}
	if len(queue) == 0 {
		return nil, fmt.Errorf("no function's name contains %q", root)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		f := queue[0]
		code, err := b.disassemble(f.Symbol)
		if err != nil {
			return nil, err
		}
		chainTo := func(address uint64) string {
			return fmt.Sprintf("\n\tin %s at %s%s", f.Name, b.place(address), f.chain)
		}
		reported := map[string]bool{}
		b.scan(f.Symbol, code, func(address uint64, problem string) {
			if message := b.place(address) + ": " + problem; !reported[message] {
				violations, reported[message] = append(violations, message+chainTo(address)), true
			}
		}, func(address uint64, callee elf.Symbol) {
			if !seen[callee.Value] {
				queue, seen[callee.Value] = append(queue, reached{callee, chainTo(address)}), true
			}
		})
	}
	return violations, nil
}

// scan calls report for each instruction of f that breaks a rule, and follow for each other one that leaves f.
func (b *binary) scan(f elf.Symbol, code []instruction, report func(uint64, string), follow func(uint64, elf.Symbol)) {
	m, holdsG, previous, endOfCode := b.machine, true, "", uint64(math.MaxUint64)
	for _, in := range code {
		if in.address >= endOfCode {
			break
		}
		if literal, ok := addressIn(m.literal, in); ok && literal > in.address {
			endOfCode = min(endOfCode, literal)
		}
		target, branches := addressIn(m.branch, in)
		switch {
		case branches && target-f.Value >= f.Size:
			if callee, problem := b.judgeCall(target); problem != "" {
				report(in.address, problem)
			} else {
				follow(in.address, callee)
			}
		case m.indirect.MatchString(in.text) && !m.jumpTable.MatchString(previous+"\n"+in.text):
			report(in.address, "indirect call")
		case m.unknown.MatchString(in.text):
			report(in.address, "unknown instruction")
		case m.restoreG.MatchString(in.text):
			holdsG = true
		case m.dropG.MatchString(in.text):
			holdsG = false
		case m.usesG.MatchString(in.text) && (holdsG || strings.Contains(in.text, "%fs:")):
			report(in.address, "use of g")
		}
		previous = in.text
	}
}

// judgeCall returns the function at target, and what is wrong with calling it, if anything.
func (b *binary) judgeCall(target uint64) (callee elf.Symbol, problem string) {
	callee, found := b.functionAt(target)
	switch {
	case !found:
		problem = fmt.Sprintf("call of %#x, which is in no function", target)
	case strings.HasPrefix(callee.Name, "runtime.morestack"):
		problem = "stack check"
	case writeBarrier.MatchString(callee.Name):
		problem = "write barrier"
	case inRuntime.MatchString(callee.Name) && !memoryHelper.MatchString(callee.Name):
		problem = "call of " + callee.Name
	}
	return callee, problem
}

// addressIn returns the address in the group of pattern, if that matches.
func addressIn(pattern *regexp.Regexp, in instruction) (uint64, bool) {
	m := pattern.FindStringSubmatch(in.text)
	if m == nil {
		return 0, false
	}
	address, err := strconv.ParseUint(m[1], 16, 64)
	return address, err == nil
}
