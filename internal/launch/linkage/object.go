// Package linkage reads what an ELF program links, without running it or its loader.
package linkage

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
)

// ErrNotELF is the error for a script, or any other file that is no ELF object.
var ErrNotELF = errors.New("it is not an ELF program or library")

// An Object is an open executable or shared library.
type Object struct {
	Path        string
	Interpreter string // the loader, if it names one
	Class       elf.Class
	Machine     elf.Machine
	Needed      []string

	file    *elf.File
	closer  io.Closer
	symbols func() []elf.Symbol // those that the loader sees
}

// Open opens an object.
func Open(path string) (*Object, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO must not block
	if err != nil {
		return nil, err
	}
	o, err := read(f)
	if err != nil {
		f.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	o.Path, o.closer = path, f
	return o, nil
}

func read(r io.ReaderAt) (*Object, error) {
	magic := make([]byte, len(elf.ELFMAG))
	if _, err := r.ReadAt(magic, 0); err != nil || string(magic) != elf.ELFMAG {
		return nil, ErrNotELF
	}
	file, err := safely(func() (*elf.File, error) { return elf.NewFile(r) })
	if err != nil {
		return nil, fmt.Errorf("its ELF headers are damaged: %w", err)
	}
	o := &Object{Class: file.Class, Machine: file.Machine, file: file}
	o.Needed = o.dynamic(elf.DT_NEEDED)
	o.symbols = sync.OnceValue(func() []elf.Symbol { return orNone(file.DynamicSymbols) })
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			name := orNone(func() ([]byte, error) { return io.ReadAll(io.LimitReader(segment.Open(), 4096)) })
			o.Interpreter = strings.TrimRight(string(name), "\x00")
		}
	}
	return o, nil
}

// safely calls into package elf, which does not promise to survive a damaged file.
func safely[T any](f func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return f()
}

// orNone takes a table that is absent or damaged as empty.
func orNone[T any](f func() ([]T, error)) []T {
	table, _ := safely(f)
	return table
}

func (o *Object) dynamic(tag elf.DynTag) []string {
	return orNone(func() ([]string, error) { return o.file.DynString(tag) })
}

func (o *Object) section(name string) []byte {
	if s := o.file.Section(name); s != nil {
		return orNone(s.Data)
	}
	return nil
}

// Close closes the object's file.
func (o *Object) Close() { o.closer.Close() }

// IsGo reports whether Go's linker made the object.
func (o *Object) IsGo() bool { return o.file.Section(".go.buildinfo") != nil }

// UsesMusl reports whether the object is a program for musl's loader.
func (o *Object) UsesMusl() bool { return strings.Contains(o.Interpreter, "ld-musl") }

// Mentions reports whether one of the object's names for the loader has this part.
func (o *Object) Mentions(part string) bool {
	return bytes.Contains(o.section(".dynstr"), []byte(part))
}

// Contains reports whether the object has a definition of a symbol, exported or not. Stripping hides the latter.
func (o *Object) Contains(name string) bool {
	// Most objects lack the name, and searching for it is far quicker than decoding their symbols.
	if end := name + "\x00"; !o.Mentions(end) && !bytes.Contains(o.section(".strtab"), []byte(end)) {
		return false
	}
	for _, table := range [][]elf.Symbol{o.symbols(), orNone(o.file.Symbols)} {
		for _, s := range table {
			if s.Name == name && s.Section != elf.SHN_UNDEF {
				return true
			}
		}
	}
	return false
}

// Symbols returns what the object must find in others, and what it offers them.
func (o *Object) Symbols() (imports, exports []string) {
	copied := o.copied()
	for i, s := range o.symbols() {
		switch {
		case copied[i+1]: // package elf leaves out symbol 0
			imports = append(imports, s.Name)
		case s.Section != elf.SHN_UNDEF:
			exports = append(exports, s.Name)
		case elf.ST_BIND(s.Info) != elf.STB_WEAK:
			imports = append(imports, s.Name)
		}
	}
	return imports, exports
}

// copied returns the numbers of the variables that an executable holds, and that the loader fills from a library.
func (o *Object) copied() map[int]bool {
	const size, infoOffset = 24, 8 // of an elf.Rela64
	kind, known := map[elf.Machine]uint32{elf.EM_X86_64: uint32(elf.R_X86_64_COPY), elf.EM_AARCH64: uint32(elf.R_AARCH64_COPY)}[o.Machine]
	if !known || o.Interpreter == "" {
		return nil
	}
	numbers := map[int]bool{}
	for table := o.section(".rela.dyn"); len(table) >= size; table = table[size:] {
		if info := o.file.ByteOrder.Uint64(table[infoOffset:]); elf.R_TYPE64(info) == kind {
			numbers[int(elf.R_SYM64(info))] = true
		}
	}
	return numbers
}
