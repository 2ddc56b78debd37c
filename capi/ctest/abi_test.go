package ctest

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// mpich returns a path in an independent implementation of the standard ABI.
func mpich(t *testing.T, path string) string {
	prefix := os.Getenv("COVEY_TEST_MPICH")
	if prefix == "" {
		t.Skip("set COVEY_TEST_MPICH to the prefix of an MPICH 5 that has mpicc_abi")
	}
	return filepath.Join(prefix, path)
}

// names returns the distinct first submatches of pattern in a file.
func names(t *testing.T, path, pattern string) []string {
	var all []string
	for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(read(t, path), -1) {
		all = append(all, m[1])
	}
	slices.Sort(all)
	return slices.Compact(all)
}

const prototypePattern = `(?m)^\w+ (MPI_\w+)\(`

// exports returns the symbols that an installed library defines.
func exports(t *testing.T, path string) map[string]bool {
	exported := map[string]bool{}
	for name := range definedSymbols(t, installed(t, path)) {
		exported[name] = true
	}
	return exported
}

func definedSymbols(t *testing.T, path string) map[string]elf.Symbol {
	library, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer library.Close()
	symbols, err := library.DynamicSymbols()
	if err != nil {
		t.Fatal(err)
	}
	defined := map[string]elf.Symbol{}
	for _, s := range symbols {
		if s.Section != elf.SHN_UNDEF {
			defined[s.Name] = s
		}
	}
	return defined
}

func TestEveryProcedureIsExportedTwice(t *testing.T) {
	begin(t)
	exported := exports(t, "lib/libmpi_abi.so.1")
	declared := names(t, installed(t, "include/mpi.h"), `(?m)^\w+ P(MPI_\w+)\(`)
	if len(declared) != 664+28 {
		t.Errorf("mpi.h declares %d procedures; the standard ABI has 664, and 28 convert for Fortran", len(declared))
	}
	for _, name := range declared {
		if !exported[name] || !exported["P"+name] {
			t.Errorf("%s or P%[1]s is not exported", name)
		}
	}
}

// C++ spells out types, so one program can describe either header.
func TestHeaderAgreesWithMPICH(t *testing.T) {
	begin(t, "c++")
	theirs := mpich(t, "include/mpi_abi.h")
	var source strings.Builder
	source.WriteString("#include <cstdio>\n#include <typeinfo>\nint main() {\n")
	constants := names(t, theirs, `(?m)^(?:#define|\s) *(MPI_[0-9A-Z_]+) +[=(0-9M]`)
	for _, name := range constants {
		fmt.Fprintf(&source, "printf(\"%s %%s %%ld\\n\", typeid(+%[1]s).name(), (long)%[1]s);\n", name)
	}
	procedures := names(t, theirs, prototypePattern)
	types := append(names(t, theirs, `typedef \w+ \((MPI_\w+)\)`), "MPI_Aint", "MPI_Count", "MPI_Offset", "char[sizeof(MPI_Status)]")
	for _, name := range procedures {
		types = append(types, "decltype("+name+")", "decltype(P"+name+")")
	}
	for _, name := range types {
		fmt.Fprintf(&source, "printf(\"%s %%s\\n\", typeid(%[1]s).name());\n", name)
	}
	if len(constants) < 360 || len(procedures) < 660 {
		t.Fatalf("found only %d constants and %d procedures in %s", len(constants), len(procedures), theirs)
	}
	program := filepath.Join(t.TempDir(), "describe")
	if err := os.WriteFile(program+".cpp", []byte(source.String()+"}\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	describe := func(header string) []string {
		run(t, "c++", "-include", header, "-o", program, program+".cpp")
		return strings.Split(run(t, program), "\n")
	}
	want := describe(theirs)
	for i, got := range describe(installed(t, "include/mpi.h")) {
		if got != want[i] {
			t.Errorf("got %s, want %s", got, want[i])
		}
	}
}

func TestBinariesMoveBetweenLibraries(t *testing.T) {
	begin(t, "cc")
	theirs := filepath.Join(t.TempDir(), "theirs")
	run(t, "env", "MPICH_CC=cc", mpich(t, "bin/mpicc_abi"), "-o", theirs, "testdata/special/ring.c")
	// Their mpicc's search path outranks LD_LIBRARY_PATH.
	preload := "LD_PRELOAD=" + installed(t, "lib/libmpi_abi.so.1")
	wantOutput(t, run(t, mpiexec(t, "2", "env", preload, theirs)...), ringOfTwo("Covey")...)

	ours := build(t, "special/ring.c")
	wantOutput(t, run(t, mpich(t, "bin/mpiexec"), "-n", "2", "env", "LD_LIBRARY_PATH="+mpich(t, "lib"), ours), ringOfTwo("MPICH")...)
}

func TestGlueKeepsCallsOnTheStack(t *testing.T) {
	begin(t)
	report := run(t, "go", "list", "-export", "-trimpath", "-buildmode=c-shared", "-gcflags=-m", "../../build/_engine")
	wantOutput(t, report, "inlining call to marshal.(*Call).AsInt")
	if escapes := regexp.MustCompile(`main.go.*moved to heap: c\n`).FindAllString(report, 5); escapes != nil {
		t.Errorf("these allocate in every call; see Table.Decode: %q", escapes)
	}
}
