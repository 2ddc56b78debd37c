package ctest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// installed returns a path in the tree under test.
func installed(t *testing.T, path string) string {
	t.Helper()
	prefix := os.Getenv("COVEY_TEST_PREFIX")
	if prefix == "" {
		t.Skip(`needs the C library; run "make test-c"`)
	}
	return filepath.Join(prefix, path)
}

// begin starts a parallel test that needs the C library and the given programs.
func begin(t *testing.T, programs ...string) {
	t.Helper()
	installed(t, "")
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("needs %s", program)
		}
	}
	t.Parallel()
}

// try runs a command, and returns its output and exit status.
func try(t *testing.T, command ...string) (string, int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.WaitDelay = time.Second
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || ctx.Err() != nil {
		t.Fatalf("%q: %v\n%s", command, err, output)
	}
	return string(output), cmd.ProcessState.ExitCode()
}

// run runs a command that must succeed, and returns its output.
func run(t *testing.T, command ...string) string {
	t.Helper()
	output, status := try(t, command...)
	if status != 0 {
		t.Fatalf("%q: exit status %d\n%s", command, status, output)
	}
	return output
}

// build compiles a program in testdata with mpicc.
func build(t *testing.T, source string, flags ...string) string {
	t.Helper()
	return buildWith(t, installed(t, "bin/mpicc"), source, append(flags, "-Wall", "-Werror")...)
}

func buildWith(t *testing.T, compiler, source string, flags ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	run(t, append([]string{compiler, "-Itestdata", "-o", program, filepath.Join("testdata", source)}, flags...)...)
	return program
}

// buildGo builds a Go program in testdata.
func buildGo(t *testing.T, dir string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	run(t, "env", "CGO_ENABLED=0", "go", "build", "-o", program, "./testdata/"+dir)
	return program
}

func mpiexec(t *testing.T, ranks string, command ...string) []string {
	return append([]string{installed(t, "bin/mpiexec"), "-n", ranks}, command...)
}

func wantOutput(t *testing.T, output string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(output, part) {
			t.Errorf("no %q in:\n%s", part, output)
		}
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestPrograms(t *testing.T) {
	begin(t)
	paths, _ := filepath.Glob("testdata/*.c")
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".c"), func(t *testing.T) {
			t.Parallel()
			name := filepath.Base(path)
			runProgram(t, name, func(flags ...string) string { return build(t, name, flags...) })
		})
	}
}

// runProgram builds and runs a program in testdata, with the flags and ranks that its comments name.
func runProgram(t *testing.T, name string, build func(flags ...string) string) {
	directive := func(key, otherwise string) string {
		if m := regexp.MustCompile(key + `: *([^*\n]*[^* \n])`).FindStringSubmatch(read(t, "testdata/"+name)); m != nil {
			return m[1]
		}
		return otherwise
	}
	run(t, mpiexec(t, directive("ranks", "1"), build(strings.Fields(directive("flags", ""))...), t.TempDir())...)
}
