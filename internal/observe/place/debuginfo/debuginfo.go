// Package debuginfo names addresses in a process's C code, from the symbols and the
// debug information of its ELF files. Only the C library imports it.
package debuginfo

import (
	"debug/elf"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/covey-mpi/covey/internal/observe/place"
)

// An object is an executable or a library.
type object struct {
	file    *elf.File
	symbols []elf.Symbol
	debug   *debugInfo // nil if it has none
}

var (
	mu      sync.Mutex
	objects = map[string]*object{} // nil for a file that cannot be read
)

// Caller returns the place of the call that returns to an address. It leaves Call empty.
func Caller(address uintptr) place.Place {
	path, offset := mapping(uint64(address) - 1)
	if path == "" {
		return place.Place{}
	}
	mu.Lock()
	defer mu.Unlock()
	o, known := objects[path]
	if !known {
		o = open(path)
		objects[path] = o
	}
	if o == nil {
		return place.Place{File: path}
	}
	pc := o.addressOf(offset)
	// An address is what addr2line takes, given a copy that has its symbols.
	p := place.Place{Function: fmt.Sprintf("%#x", pc), File: path}
	if i := slices.IndexFunc(o.symbols, func(s elf.Symbol) bool {
		return elf.ST_TYPE(s.Info) == elf.STT_FUNC && pc-s.Value < s.Size
	}); i >= 0 {
		p.Function = o.symbols[i].Name
	}
	if o.debug != nil {
		o.debug.refine(&p, pc)
	}
	return p
}

// mapping returns the file that is mapped at an address, and the offset in it.
func mapping(address uint64) (path string, offset uint64) {
	maps, _ := os.ReadFile("/proc/self/maps") // without it, the place is unknown
	for line := range strings.Lines(string(maps)) {
		var low, high uint64
		var permissions string
		_, err := fmt.Sscanf(line, "%x-%x %s %x", &low, &high, &permissions, &offset)
		if start := strings.IndexByte(line, '/'); err == nil && start >= 0 && low <= address && address < high {
			return strings.TrimSuffix(line[start:], "\n"), offset + address - low
		}
	}
	return "", 0
}

func open(path string) *object {
	contents, err := mapFile(path)
	if err != nil {
		return nil
	}
	file, err := elf.NewFile(contents)
	if err != nil {
		return nil
	}
	o := &object{file: file, debug: readDebugInfo(file, contents.data)}
	if o.symbols, err = file.Symbols(); err != nil {
		o.symbols, _ = file.DynamicSymbols() // a stripped file may have none at all
	}
	return o
}

// addressOf returns the address that the linker gave to an offset in the file.
func (o *object) addressOf(offset uint64) uint64 {
	for _, segment := range o.file.Progs {
		if segment.Type == elf.PT_LOAD && offset-segment.Off < segment.Filesz {
			return segment.Vaddr + offset - segment.Off
		}
	}
	return offset
}
