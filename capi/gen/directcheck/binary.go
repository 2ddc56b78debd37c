package main

import (
	"cmp"
	"debug/elf"
	"debug/gosym"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A binary is a linked program or library.
type binary struct {
	path, objdump string
	machine       machine
	functions     []elf.Symbol // by address
	textBias      uint64       // the address of code, less its offset in the file
	lines         *gosym.Table
}

func open(path, objdump string) (*binary, error) {
	file, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	m, known := machines[file.Machine]
	if !known {
		return nil, fmt.Errorf("%s is for %v, which has no direct calls", path, file.Machine)
	}
	symbols, err := file.Symbols()
	if err != nil {
		return nil, fmt.Errorf("%s: %w; link without -s, and strip afterwards", path, err)
	}
	b, named := &binary{path: path, objdump: objdump, machine: m}, map[string]elf.Symbol{}
	for _, s := range symbols {
		if named[s.Name] = s; elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Size > 0 {
			b.functions = append(b.functions, s)
		}
	}
	slices.SortFunc(b.functions, func(a, b elf.Symbol) int { return cmp.Compare(a.Value, b.Value) })
	text, table := named["runtime.text"], named["runtime.pclntab"]
	if text.Value == 0 || table.Value == 0 {
		return nil, fmt.Errorf("%s has no Go code", path)
	}
	b.textBias = file.Sections[text.Section].Addr - file.Sections[text.Section].Offset
	data, err := file.Sections[table.Section].Data()
	if err != nil {
		return nil, err
	}
	b.lines, err = gosym.NewTable(nil, gosym.NewLineTable(data[table.Value-file.Sections[table.Section].Addr:], text.Value))
	return b, err
}

// functionAt returns the function that holds an address.
func (b *binary) functionAt(address uint64) (elf.Symbol, bool) {
	i, _ := slices.BinarySearchFunc(b.functions, address+1, func(s elf.Symbol, a uint64) int { return cmp.Compare(s.Value, a) })
	if i == 0 || address-b.functions[i-1].Value >= b.functions[i-1].Size {
		return elf.Symbol{}, false
	}
	return b.functions[i-1], true
}

// place returns the source file and line of an address.
func (b *binary) place(address uint64) string {
	file, line, _ := b.lines.PCToLine(address)
	return fmt.Sprintf("%s:%d", file, line)
}

// An instruction is one line of a disassembly, without its comment.
type instruction struct {
	address uint64
	text    string
}

var instructionLine = regexp.MustCompile(`(?m)^ *([0-9a-f]+):\t(.*?)(?:\s+(?:# |//).*)?$`)

// disassemble has objdump read the file as raw code, which spares it loading the symbols each time.
func (b *binary) disassemble(f elf.Symbol) ([]instruction, error) {
	cmd := exec.Command(b.objdump, "-D", "-z", "-b", "binary", "-m", b.machine.name, "--no-show-raw-insn",
		fmt.Sprint("--adjust-vma=", b.textBias), fmt.Sprint("--start-address=", f.Value), fmt.Sprint("--stop-address=", f.Value+f.Size), b.path)
	listing, err := cmd.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%v: %w\n%s", cmd, err, listing)
	}
	var code []instruction
	for _, m := range instructionLine.FindAllStringSubmatch(string(listing), -1) {
		address, _ := strconv.ParseUint(m[1], 16, 64) // The pattern has matched only digits.
		code = append(code, instruction{address, strings.Join(strings.Fields(m[2]), " ")})
	}
	if len(code) == 0 {
		return nil, fmt.Errorf("%v printed no instructions", cmd)
	}
	return code, nil
}
