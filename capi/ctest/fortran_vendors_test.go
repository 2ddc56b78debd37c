package ctest

import (
	"bytes"
	"debug/elf"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// eachFortranVendor is eachVendor for a test that needs a Fortran compiler.
func eachFortranVendor(t *testing.T, test func(t *testing.T, v vendor)) {
	beginFortran(t)
	if !strings.Contains(run(t, fortranCompiler(), "--version"), "GNU Fortran") {
		t.Skip("the vendors' modules are for gfortran")
	}
	eachVendor(t, "mpifort", test)
}

// fortranMacros leave out of the test programs what a vendor lacks.
var fortranMacros = map[string]string{
	"Debian's MPICH":    "-DMPICH -DBEFORE_MPI_5",
	"Debian's Open MPI": "-DOPEN_MPI -DBEFORE_MPI_5 -DBEFORE_MPI_4",
	"MPICH 5":           "-DMPICH",
	"Open MPI 5":        "-DOPEN_MPI -DBEFORE_MPI_5",
}

// buildFortran compiles a program in testdata/fortran. It skips the test if the compiler cannot read the vendor's modules.
func (v vendor) buildFortran(t *testing.T, source string, flags ...string) string {
	t.Helper()
	flags = slices.Concat(strings.Fields(fortranMacros[v.name]), flags, v.rpath(), []string{"-O0", "-g", "-fallow-argument-mismatch"})
	command, program := compileFortranWith(t, v.wrapper("mpifort"), source, flags...)
	output, status := try(t, append([]string{"env", "MPICH_FC=" + fortranCompiler(), "OMPI_FC=" + fortranCompiler()}, command...)...)
	if strings.Contains(output, "different version of GNU Fortran") {
		t.Skipf("%s cannot read its modules", fortranCompiler())
	}
	if status != 0 {
		t.Fatalf("%q: exit status %d\n%s", command, status, output)
	}
	return program
}

// runOnCovey runs a program on the fast paths, and again with a trace, which shows that Covey carried out its calls
// and found their lines in the source.
func runOnCovey(t *testing.T, ranks, program, source string) {
	t.Helper()
	run(t, mpiexec(t, ranks, program, t.TempDir())...)
	trace := filepath.Join(t.TempDir(), "trace.json")
	run(t, mpiexec(t, ranks, "--check", "--trace", trace, program, t.TempDir())...)
	wantOutput(t, read(t, trace), `"MPI_Finalize"`, filepath.Base(source)+":")
}

func TestFortranProgramsOfOtherMPIs(t *testing.T) {
	eachFortranVendor(t, func(t *testing.T, v vendor) {
		// Without PIE, a program has its own addresses for the predefined callbacks.
		sources := []string{"header.F", "module.F90", "f08.F90 -fno-pie -no-pie", "constants.F90"}
		if v.abi == "mpich" { // Open MPI's mpi_f08 passes no descriptors.
			sources = append(sources, "special/sections.F90")
		}
		for _, words := range sources {
			t.Run(words, func(t *testing.T) {
				t.Parallel()
				source := strings.Fields(words)
				runOnCovey(t, "3", v.buildFortran(t, source[0], source[1:]...), source[0])
			})
		}
	})
}

func TestHandlesPassBetweenFortranAndCOfOtherMPIs(t *testing.T) {
	eachFortranVendor(t, func(t *testing.T, v vendor) {
		runOnCovey(t, "2", v.buildFortran(t, "special/handles.f90", v.compile(t, "fortran/special/handles.c", "-c")), "handles.f90")
	})
}

// MPICH's Fortran calls go through its C procedures, and Open MPI's go past them.
func TestProfilersOfOtherMPIsSeeFortranCalls(t *testing.T) {
	eachFortranVendor(t, func(t *testing.T, v vendor) {
		program := v.buildFortran(t, "special/profiled.f90", v.compile(t, "special/profiler.c", "-c"))
		want := []string{"seen MPI_BCAST\n", "seen MPI_Barrier_f08\n"}
		if v.abi == "mpich" {
			want = append([]string{"seen Barrier\n", "seen Comm_rank\n", "seen Finalize\n", "seen Init\n"}, want...)
		}
		if seen := slices.Sorted(strings.Lines(run(t, mpiexec(t, "1", program)...))); !slices.Equal(seen, want) {
			t.Errorf("got %q, want %q", seen, want)
		}
	})
}

// notCompared matches the symbols in which Covey's Fortran libraries may differ from the vendors'.
var notCompared = regexp.MustCompile(`(?i)` + strings.Join([]string{
	`^_(init|fini)$|^mpir_c_|^mpirinitc|_glue_MOD_|ompi_buffer_detach_f08|_t_class$|_dummy$|_ineighbor_alltoallv_init`, // internals, and a misspelling
	`stream|threadcomm|enqueue|progress_thread|mpixr?_(info_set_hex|request_is_complete)`,                              // MPICH's own extensions
	`^MPIR_F_NeedInit$|_MOD_mpi_integer16$`, // values that depend on the build, or change
}, "|"))

func TestFortranLibrariesHaveTheVendorsSymbols(t *testing.T) {
	eachFortranVendor(t, func(t *testing.T, v vendor) {
		dir := installed(t, "lib/covey/"+v.abi)
		ours := map[string]symbolFacts{}
		libraries, _ := filepath.Glob(dir + "/libmpi*")
		for _, library := range libraries {
			maps.Copy(ours, factsOf(t, library))
		}
		compared := 0
		for _, library := range v.fortranLibraries(t) {
			if _, err := os.Stat(filepath.Join(dir, filepath.Base(library))); err != nil {
				t.Error(err)
			}
			for name, want := range factsOf(t, library) {
				if notCompared.MatchString(name) {
					continue
				}
				compared++
				if got, ok := ours[name]; !ok || got != want {
					t.Errorf("%s: got %+v, want %+v", name, got, want)
				}
			}
		}
		if compared < 3000 {
			t.Errorf("only %d symbols were compared", compared)
		}
	})
}

// fortranLibraries returns the paths of the vendor's Fortran libraries.
func (v vendor) fortranLibraries(t *testing.T) (paths []string) {
	for _, m := range regexp.MustCompile(`=> (\S+/libmpi(fort|chfort|_mpifh|_use)\S+)`).FindAllStringSubmatch(run(t, "ldd", v.buildFortran(t, "header.F", "-Wl,--no-as-needed")), -1) {
		paths = append(paths, m[1])
	}
	return paths
}

// symbolFacts is what a program relies on in a symbol.
type symbolFacts struct {
	kind  elf.SymType
	size  uint64 // of an object
	value uint32 // of a handle, or the hash of a type
}

func factsOf(t *testing.T, path string) map[string]symbolFacts {
	library, err := elf.NewFile(bytes.NewReader([]byte(read(t, path))))
	if err != nil {
		t.Fatal(err)
	}
	symbols, err := library.DynamicSymbols()
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]symbolFacts{}
	for _, s := range symbols {
		if s.Section == elf.SHN_UNDEF || s.Section >= elf.SHN_LORESERVE {
			continue
		}
		facts := symbolFacts{kind: elf.ST_TYPE(s.Info)}
		if section := library.Sections[s.Section]; facts.kind == elf.STT_OBJECT {
			facts.size = s.Size
			if section.Type != elf.SHT_NOBITS && (s.Size == 4 || strings.Contains(s.Name, "_vtab_")) {
				var word [4]byte
				if _, err := section.ReadAt(word[:], int64(s.Value-section.Addr)); err != nil {
					t.Fatal(err)
				}
				facts.value = library.ByteOrder.Uint32(word[:])
			}
		}
		all[s.Name] = facts
	}
	return all
}
