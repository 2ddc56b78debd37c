// Package modules compiles the Fortran modules mpi and mpi_f08 for the compiler at hand, and
// caches them. Programs link their code statically, so none needs the cache to run.
package modules

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/covey-mpi/covey/internal/paths"
)

// Library names the archive of the modules' code.
const Library = "covey_modules"

// Build returns a directory that has mpif.h, the module files and [Library], for a compiler
// that is about to be given args. Covey is installed in prefix.
func Build(prefix string, compiler, args []string) (string, error) {
	r, err := newRecipe(prefix, compiler, args)
	if err != nil {
		return "", err
	}
	return cached(r.key(), r.build)
}

// A recipe has everything that the result depends on.
type recipe struct {
	compiler, kindFlags    []string
	version                []byte
	header, kinds, modules []byte
}

// These match a line of what compilers say of their versions.
const (
	gfortran  = `GNU Fortran .* ([89]|\d\d+)\.\d+\.\d+` // its descriptors changed in version 8
	llvmFlang = `(.* )?flang(-new)? version `
)

// traits has the compilers for which the modules' lines with a prefix hold. capi/fortran/descriptor.c explains them.
var traits = map[string]string{
	"!spans ":  `GNU Fortran .* 12\.\d+\.\d+`,
	"!bounds ": `GNU Fortran .* (1[2-9]|[2-9]\d)\.\d+\.\d+`,
}

func (r *recipe) isFor(compilers string) bool {
	return regexp.MustCompile("(?m)^" + compilers).Match(r.version)
}

func newRecipe(prefix string, compiler, args []string) (*recipe, error) {
	path, err := paths.Abs(compiler[0]) // It will run in another directory.
	if err != nil {
		return nil, err
	}
	r := &recipe{compiler: append([]string{path}, compiler[1:]...)}
	args = expand(args, nil)
	if r.kindFlags, err = kindFlags(args); err != nil {
		return nil, err
	}
	version := r.command("--version")
	version.Env = append(os.Environ(), "LC_ALL=C")
	r.version, _ = version.CombinedOutput() // What a compiler without this option says must do.

	const sources = "lib/covey/fortran/"
	modules, header := "addresses.f90", []string{"include/mpif.h"}
	if r.isFor(gfortran) || r.isFor(llvmFlang) {
		modules = "descriptors.f90"
	}
	// A program that allows mismatches needs no interfaces, and may declare the procedures itself.
	if r.isFor(gfortran) && !slices.ContainsFunc(slices.Concat(compiler, args), allowsMismatches) {
		header = append(header, sources+"gfortran.h")
	}
	for into, names := range map[*[]byte][]string{&r.header: header, &r.kinds: {sources + "kinds.f90"}, &r.modules: {sources + modules}} {
		for _, name := range names {
			text, err := os.ReadFile(filepath.Join(prefix, name))
			if err != nil {
				return nil, fmt.Errorf(`the Fortran bindings are not installed; "make install" builds them: %w`, err)
			}
			*into = append(*into, text...)
		}
	}
	for cover, compilers := range traits {
		if r.isFor(compilers) {
			r.modules = bytes.ReplaceAll(r.modules, []byte(cover), nil)
		}
	}
	return r, nil
}

func (r *recipe) command(args ...string) *exec.Cmd {
	return exec.Command(r.compiler[0], slices.Concat(r.compiler[1:], args)...)
}

func (r *recipe) key() string {
	words := fmt.Appendf(nil, "%q %q", r.compiler, r.kindFlags)
	sum := sha256.Sum256(bytes.Join([][]byte{words, r.version, r.header, r.kinds, r.modules}, []byte{0}))
	return fmt.Sprintf("%s-%x", filepath.Base(r.compiler[0]), sum[:12])
}

// build fills an empty directory. Every compiler leaves its module files in the one where it runs.
func (r *recipe) build(dir string) error {
	for name, text := range map[string][]byte{"mpif.h": r.header, "kinds.f90": r.kinds, "modules.f90": r.modules, "empty.f90": []byte("end\n")} {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o666); err != nil {
			return err
		}
	}
	compile := func(source string) error {
		return runIn(dir, r.command(slices.Concat(r.kindFlags, []string{"-O2", "-fPIC", "-c", source})...))
	}
	if err := compile("empty.f90"); err != nil {
		return fmt.Errorf("the Fortran compiler does not work: %w", err)
	}
	if compile("kinds.f90") != nil {
		return fmt.Errorf("MPI cannot follow the sizes of types under %s: INTEGER and LOGICAL must have 4 bytes, and DOUBLE PRECISION 8;"+
			" for a REAL of 8 bytes give both -fdefault-real-8 and -fdefault-double-8", strings.Join(slices.Concat(r.compiler, r.kindFlags), " "))
	}
	if err := compile("modules.f90"); err != nil {
		return fmt.Errorf("cannot compile the modules mpi and mpi_f08: %w", err)
	}
	return runIn(dir, exec.Command("ar", "rcs", "lib"+Library+".a", "modules.o"))
}

func runIn(dir string, cmd *exec.Cmd) error {
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, bytes.TrimSpace(output))
	}
	return nil
}
