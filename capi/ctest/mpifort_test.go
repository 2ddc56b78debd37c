package ctest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFlagsForKindsWorkOrAreRefused(t *testing.T) {
	beginFortran(t)
	wide := buildFortran(t, "special/reals.f90", "-fdefault-real-8", "-fdefault-double-8")
	wantOutput(t, run(t, mpiexec(t, "2", "--check", wide)...), "bits: 64")
	for _, flag := range []string{"-fdefault-integer-8", "-fdefault-real-8"} {
		command, _ := compileFortran(t, "special/reals.f90", flag)
		output, _ := try(t, command...)
		wantOutput(t, output, "cannot follow the sizes of types under", flag)

		// A build system may give the compiler flags that the wrapper never sees.
		if output, status := try(t, fortranCompiler(), flag, "-fsyntax-only", "-I"+installed(t, "include"), "testdata/fortran/header.F"); status == 0 {
			t.Errorf("mpif.h accepts %s", flag)
		} else {
			wantOutput(t, strings.ToLower(output), "mpif.h", "division by zero")
		}
	}
}

func TestFlagsForKindsAreFoundWhereverTheyAre(t *testing.T) {
	beginFortran(t)
	file := filepath.Join(t.TempDir(), "flags")
	if err := os.WriteFile(file, []byte("-fdefault-real-8 -fdefault-double-8\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	wantOutput(t, run(t, mpiexec(t, "2", buildFortran(t, "special/reals.f90", "@"+file))...), "bits: 64")

	command, _ := compileFortran(t, "special/reals.f90", "-cpp", "-Wp,-fdefault-real-8,-fdefault-double-8")
	output, _ := try(t, command...)
	wantOutput(t, output, "give -fdefault-real-8 to the compiler, not to its preprocessor")
}

// script writes a shell script, which is given the Fortran compiler as $compiler.
func script(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "script")
	// A child that this process forks meanwhile would hold the file open, and keep it from being run.
	run(t, "sh", "-c", `printf '#!/bin/sh\ncompiler="%s"\n%s\n' "$1" "$2" >"$0" && chmod +x "$0"`, path, fortranCompiler(), text)
	return path
}

func TestAnUnknownCompilerGetsBuffersByAddress(t *testing.T) {
	beginFortran(t)
	unknown := script(t, `[ "$1" = --version ] || exec $compiler "$@"`)
	command, program := compileFortran(t, "f08.F90", "-fc="+unknown)
	run(t, append([]string{"env", "XDG_CACHE_HOME=" + t.TempDir()}, command...)...)
	run(t, mpiexec(t, "3", program, t.TempDir())...)
	if text := read(t, program); !strings.Contains(text, "mpi_allreduce_f08_") || strings.Contains(text, "_f08ts") {
		t.Error("the program passes descriptors")
	}
}

func TestModulesAreBuiltOnceAndNeedNoHome(t *testing.T) {
	beginFortran(t)
	dir := t.TempDir()
	counting := script(t, `case "$*" in *modules.f90*) echo built >>"$TMPDIR/log";; esac; exec $compiler "$@"`)
	run(t, "env", "-u", "XDG_CACHE_HOME", "HOME=/dev/null", "TMPDIR="+dir, "COVEY_FC="+counting, "sh", "-ec", `
		for i in 1 2 3 4; do "$0" -o "$TMPDIR/hello$i" testdata/fortran/hello.f90 & done; wait
		rm -r "$TMPDIR"/covey-fortran-*
		for i in 1 2 3 4; do "$TMPDIR/hello$i"; done`, installed(t, "bin/mpifort"))
	if log := read(t, filepath.Join(dir, "log")); log != "built\n" {
		t.Errorf("the modules were %q", log)
	}
}

// Flang 19 refuses -Xlinker.
func TestMpifortPassesLinkerFlagsWithWl(t *testing.T) {
	beginFortran(t)
	wantOutput(t, run(t, installed(t, "bin/mpifort"), "-showme:link"), "-Wl,-rpath,"+installed(t, "lib"))
}

func TestMpifortNamesAMissingCompiler(t *testing.T) {
	begin(t)
	for _, name := range []string{"mpifort", "mpif90", "mpif77"} {
		output, _ := try(t, "env", "COVEY_FC=no-such-compiler", installed(t, "bin/"+name), "a.f90")
		wantOutput(t, output, name+" needs a compiler; install one, or name it in COVEY_FC")
	}
}

func TestBuildSystemsFindAllFortranBindings(t *testing.T) {
	for tool, commands := range map[string]string{
		"cmake":    `FC="$2" cmake -S . -B . && cmake --build .`,
		"meson":    `FC="$2" meson setup out && meson compile -C out && cp out/reals .`,
		"autoconf": `autoconf && ./configure`,
	} {
		t.Run(tool, func(t *testing.T) {
			beginFortran(t, tool)
			dir := filepath.Join(t.TempDir(), "fortran")
			if err := os.CopyFS(dir, os.DirFS("testdata/fortran")); err != nil {
				t.Fatal(err)
			}
			run(t, "env", "-u", "FC", "-C", dir+"/project", "sh", "-c", `PATH="$1:$PATH"; `+commands, "sh", installed(t, "bin"), fortranCompiler())
			wantOutput(t, run(t, mpiexec(t, "2", dir+"/project/reals")...), "bits: 32")
		})
	}
}
