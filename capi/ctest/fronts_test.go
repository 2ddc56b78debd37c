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

	"github.com/covey-mpi/covey/capi/spec"
)

var sonames = map[string]string{"mpich": "libmpi.so.12", "openmpi": "libmpi.so.40"}

func frontLibrary(t *testing.T, abi string) string {
	return installed(t, filepath.Join("lib/covey", abi, sonames[abi]))
}

func TestFrontsConvertArguments(t *testing.T) {
	begin(t)
	eachVendor(t, "mpicc", func(t *testing.T, v vendor) {
		// Without PIE the program holds its own copies of the library's objects, at low addresses.
		program := v.compile(t, "special/translated.c", "-fno-pie", "-no-pie")
		if output := run(t, mpiexec(t, "3", program, t.TempDir())...); output != "" {
			t.Errorf("it printed:\n%s", output)
		}
	})
}

// The vendors lack procedures that these programs use, so the fronts' own headers stand in for theirs.
func TestProgramsThroughFronts(t *testing.T) {
	begin(t, "cc")
	for abi := range sonames {
		for name := range strings.FieldsSeq(`attributes collectives communicators datatypes fast_paths files messages
			operations partitioned processes requests tools windows`) {
			t.Run(abi+"/"+name, func(t *testing.T) {
				t.Parallel()
				runProgram(t, name+".c", func(flags ...string) string {
					return buildWith(t, "cc", name+".c", append(flags, "-I../../build/front/"+abi, "-I../front/"+abi, frontLibrary(t, abi))...)
				})
			})
		}
	}
}

func TestRanksOfEveryABIShareAJob(t *testing.T) {
	begin(t, vendors[0].wrapper("mpicc"), vendors[1].wrapper("mpicc"))
	output := run(t, mpiexec(t, "1", vendors[0].compile(t, "special/ring.c"), ":", "-n", "1", vendors[1].compile(t, "special/ring.c"),
		":", "-n", "1", build(t, "special/ring.c"), ":", "-n", "1", buildGo(t, "special/ring"))...)
	wantOutput(t, output, "Covey: rank 0 got 1 from 3, sum 8", "Covey: rank 1 got 1 from 0, sum 8",
		"Covey: rank 2 got 1 from 1, sum 8", "Go: rank 3 got 1 from 2, sum 8")
}

func TestVendorsProfilersSeeEachCallOnce(t *testing.T) {
	begin(t)
	eachVendor(t, "mpicc", func(t *testing.T, v vendor) {
		profiler := v.compile(t, "special/profiler.c", "-shared", "-fPIC")
		output := run(t, mpiexec(t, "1", "env", "LD_PRELOAD="+profiler, v.compile(t, "special/ring.c"))...)
		if want := "seen Init\nseen Comm_rank\nseen Allreduce\nCovey: rank 0 got 1 from 0, sum 0.5\nseen Finalize\n"; output != want {
			t.Errorf("got:\n%swant:\n%s", output, want)
		}
	})
}

func TestMistakesThroughAFrontNameTheirLines(t *testing.T) {
	begin(t)
	eachVendor(t, "mpicc", func(t *testing.T, v vendor) {
		output, _ := try(t, mpiexec(t, "1", v.compile(t, "special/wrong_root.c", "-g"))...)
		wantOutput(t, output, "MPI_Bcast: root 5", "wrong_root.c:7")
	})
}

// variesWithVersion matches the constants whose values differ between the vendors' own versions.
var variesWithVersion = regexp.MustCompile(`^MPIX?_(VERSION|SUBVERSION|INTEGER16|COMM_TYPE_NEIGHBORHOOD)$`)

func TestFrontsAgreeWithTheVendorsHeaders(t *testing.T) {
	begin(t)
	fronts, err := spec.Fronts()
	if err != nil {
		t.Fatal(err)
	}
	eachVendor(t, "mpicc", func(t *testing.T, v vendor) {
		// The vendors differ in what they declare const.
		const includes = "#define const\n#define OMPI_OMIT_MPI1_COMPAT_DECLS 0\n#include <stddef.h>\n#include <stdio.h>\n#include <mpi.h>\n#ifdef OPEN_MPI\n#include <mpi-ext.h>\n#endif\n"
		source := filepath.Join(t.TempDir(), "describe.c")
		write(t, source, includes)
		header := run(t, v.cc("-E", "-dD", source)...)
		front := fronts[slices.IndexFunc(fronts, func(f spec.Front) bool { return f.Name == v.abi })]
		checks := constantChecks(front, header)
		if len(checks) < 300 {
			t.Fatalf("the header has only %d of the constants", len(checks))
		}
		checks = append(checks, "sizeof(MPI_Status) == "+fmt.Sprint(4*front.Values["MPI_F_STATUS_SIZE"].Number))
		for _, field := range []string{"SOURCE", "TAG", "ERROR"} {
			checks = append(checks, fmt.Sprintf("offsetof(MPI_Status, MPI_%s) == %d", field, 4*front.Values["MPI_F_"+field].Number))
		}
		program := includes + prototypesIn(t, header) + "int main(void) {\n"
		for _, check := range checks {
			program += fmt.Sprintf("if (!(%s)) puts(%[1]q);\n", check)
		}
		write(t, source, program+"}\n")
		run(t, v.cc("-w", "-o", source+".out", source)...)
		if wrong := run(t, source+".out"); wrong != "" {
			t.Errorf("these are false:\n%s", wrong)
		}
	})
}

// constantChecks returns a C condition for each of a front's constants that a preprocessed header has.
func constantChecks(front spec.Front, header string) (checks []string) {
	defined := map[string]bool{}
	for _, m := range regexp.MustCompile(`(?m)^(?:#define|\s)\s*(\w+)\s*(?:[-(=,\w]|$)`).FindAllStringSubmatch(header, -1) {
		defined[m[1]] = true
	}
	for name, value := range front.Values {
		switch {
		case !defined[name] || variesWithVersion.MatchString(name) || value.Variable:
		case value.Lacking:
			checks = append(checks, fmt.Sprintf("!%q", "the front has "+name))
		case value.Symbol != "":
			checks = append(checks, fmt.Sprintf("(void *)%s == (void *)&%s", name, value.Symbol))
		default:
			checks = append(checks, fmt.Sprintf("(int)(long)%s == %d", name, value.Number))
		}
	}
	return checks
}

// prototypesIn declares the table's procedures that a header has, so that the compiler compares them.
func prototypesIn(t *testing.T, header string) (declarations string) {
	chapters, err := spec.Chapters()
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range chapters {
		for _, p := range c.Procedures {
			if !p.FortranOnly && !p.Callback && strings.Contains(header, " P"+p.Name+"(") && !strings.Contains(header, "#define P"+p.Name+"(") {
				declarations += p.Prototype("P") + ";\n"
			}
		}
	}
	return declarations
}

// public matches the symbols of a vendor's C library that its headers give to programs.
var public = regexp.MustCompile(`^(P?MPIX?_[A-Z][a-z0-9_]+|P?MPI_T_[a-z_]+|MPI_F(08)?_STATUS(ES)?_IGNORE|OMPI_C_\w+)$`)

func TestFrontsExportWhatTheVendorsDo(t *testing.T) {
	begin(t)
	eachVendor(t, "mpicc", func(t *testing.T, v vendor) {
		library := regexp.MustCompile(`=> (\S+/libmpi(ch)?\.so\S+)`).FindStringSubmatch(run(t, "ldd", v.compile(t, "special/ring.c")))[1]
		ours, compared := definedSymbols(t, frontLibrary(t, v.abi)), 0
		for name, theirs := range definedSymbols(t, library) {
			own, exported := ours[name]
			switch {
			case exported && elf.ST_TYPE(theirs.Info) == elf.STT_OBJECT && strings.HasPrefix(name, "ompi_") && own.Size != theirs.Size:
				t.Errorf("%s has %d bytes, not %d", name, own.Size, theirs.Size)
			case !exported && public.MatchString(name):
				t.Errorf("%s is not exported", name)
			case exported:
				compared++
			}
		}
		if compared < 800 {
			t.Errorf("only %d symbols were compared", compared)
		}
	})
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}
