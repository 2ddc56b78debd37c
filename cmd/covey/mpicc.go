package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/covey-mpi/covey/cmd/covey/internal/modules"
)

// A wrapper runs a compiler with the flags that find Covey's libraries.
type wrapper struct {
	variable string // such as CC; COVEY_CC names another compiler
	compiler string
}

const wrapperUsage = `usage: %s [-show] [-%s=COMPILER] COMPILER-ARGUMENTS

Runs %s, or the compiler that COVEY_%s names, with Covey's header and library.

  -show             print the command, and do not run it
  -showme:compile   print the flags for compiling
  -showme:link      print the flags for linking
`

// An invocation is a wrapper's command line.
type invocation struct {
	compiler []string // a program, and any arguments of its own
	passed   []string // to the compiler
	query    string   // a key of [queries], if a build system asks for flags
	show     bool
	version  bool
}

// searchFlags says where a compiler finds Covey.
type searchFlags struct {
	includes, libraryDirs, libraries []string
	remember                         []string // has the program find the installed libraries when it runs
}

func (f searchFlags) compile() []string { return prefixed("-I", f.includes) }

func (f searchFlags) link() []string {
	return slices.Concat(prefixed("-L", f.libraryDirs), f.remember, []string{"-Wl,--enable-new-dtags"}, prefixed("-l", f.libraries))
}

func prefixed(option string, values []string) (words []string) {
	for _, value := range values {
		words = append(words, option+value)
	}
	return words
}

// queries has what build systems ask, in Open MPI's spellings and in MPICH's.
var queries = map[string]func(searchFlags) []string{
	"showme:compile": searchFlags.compile, "show-compile-info": searchFlags.compile,
	"showme:link": searchFlags.link, "show-link-info": searchFlags.link,
	"showme:incdirs": func(f searchFlags) []string { return f.includes },
	"showme:libdirs": func(f searchFlags) []string { return f.libraryDirs },
	"showme:libs":    func(f searchFlags) []string { return f.libraries },
}

func (w wrapper) parse(args []string) (in invocation) {
	option := strings.ToLower(w.variable) + "="
	compiler := cmp.Or(os.Getenv("COVEY_"+w.variable), os.Getenv("MPICH_"+w.variable), os.Getenv("OMPI_"+w.variable))
	for _, arg := range args {
		name, isOption := strings.CutPrefix(arg, "-")
		name = strings.TrimPrefix(name, "-")
		switch {
		case !isOption:
			in.passed = append(in.passed, arg)
		case queries[name] != nil:
			in.query = cmp.Or(in.query, name)
		case name == "showme:version":
			in.version = true
		case slices.Contains([]string{"show", "showme", "compile-info", "compile_info", "link-info", "link_info"}, name):
			in.show = true
		case strings.HasPrefix(name, option):
			compiler = name[len(option):]
		default:
			in.passed = append(in.passed, arg)
		}
	}
	in.compiler = strings.Fields(cmp.Or(strings.TrimSpace(compiler), w.compiler))
	return in
}

func (w wrapper) run(called string, args []string) error {
	if len(args) == 0 || len(args) == 1 && args[0] == "--help" {
		fmt.Printf(wrapperUsage, called, strings.ToLower(w.variable), w.compiler, w.variable)
		return nil
	}
	in := w.parse(args)
	if in.version {
		return printVersion()
	}
	flags, err := w.searchFlags(called, in)
	if err != nil {
		return err
	}
	if in.query != "" {
		return printWords(queries[in.query](flags))
	}
	words := slices.Concat(in.compiler, flags.compile(), in.passed)
	if links(in.passed) || in.show && len(in.passed) == 0 {
		words = append(words, flags.link()...)
	}
	if in.show {
		return printWords(words)
	}
	path, err := w.find(called, words[0])
	if err != nil {
		return err
	}
	return syscall.Exec(path, words, os.Environ())
}

func (w wrapper) searchFlags(called string, in invocation) (searchFlags, error) {
	prefix, err := installedPrefix()
	if err != nil {
		return searchFlags{}, err
	}
	lib := filepath.Join(prefix, "lib")
	flags := searchFlags{
		includes: []string{filepath.Join(prefix, "include")}, libraryDirs: []string{lib}, libraries: []string{"mpi_abi"},
		remember: []string{"-Xlinker", "-rpath", "-Xlinker", lib}, // -Wl would split a path at its commas.
	}
	if w.variable != "FC" || !in.show && in.query == "" && !slices.ContainsFunc(in.passed, isInput) {
		return flags, nil
	}
	path, err := w.find(called, in.compiler[0])
	if err != nil {
		return flags, err
	}
	if in.query != "" { // CMake and Meson will run the compiler themselves, with these flags.
		in.passed = append(in.passed, strings.Fields(os.Getenv("FFLAGS"))...)
	}
	dir, err := modules.Build(prefix, append([]string{path}, in.compiler[1:]...), in.passed)
	if err != nil {
		return flags, fmt.Errorf("%s: %w", called, err)
	}
	flags.includes = append([]string{dir}, flags.includes...)
	flags.libraryDirs = append(flags.libraryDirs, dir)
	flags.libraries = append([]string{modules.Library, "covey_fortran"}, flags.libraries...)
	if !strings.Contains(lib, ",") { // Not every Fortran compiler knows -Xlinker.
		flags.remember = []string{"-Wl,-rpath," + lib}
	}
	return flags, nil
}

// find returns the path of a compiler.
func (w wrapper) find(called, compiler string) (string, error) {
	path, err := exec.LookPath(compiler)
	if err != nil {
		return "", fmt.Errorf("%s needs a compiler; install one, or name it in COVEY_%s: %w", called, w.variable, err)
	}
	if isSelf(path) {
		return "", fmt.Errorf("%s would run itself as the compiler %s; name a plain one, such as %s, in COVEY_%s", called, compiler, w.compiler, w.variable)
	}
	return path, nil
}

func isSelf(path string) bool {
	self, _ := os.Executable() // with none, nothing is the same file
	own, ownErr := os.Stat(self)
	other, otherErr := os.Stat(path)
	return ownErr == nil && otherErr == nil && os.SameFile(own, other)
}

// installedPrefix finds the tree from this program's place in it, so the tree can move.
func installedPrefix() (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return "", err
	}
	prefix := filepath.Dir(filepath.Dir(self))
	if _, err := os.Stat(filepath.Join(prefix, "include", "mpi.h")); err != nil {
		return "", fmt.Errorf("the C library is not installed beside %s; \"make install\" builds it: %w", self, err)
	}
	return prefix, nil
}

func isInput(arg string) bool { return arg == "-" || !strings.HasPrefix(arg, "-") }

// links reports whether a compiler that is given args runs the linker.
func links(args []string) bool {
	stopsEarly := func(arg string) bool {
		return slices.Contains([]string{"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"}, arg)
	}
	return slices.ContainsFunc(args, isInput) && !slices.ContainsFunc(args, stopsEarly)
}

// printWords prints a line that a shell splits into words again. CMake
// understands only double quotes that start where a path does.
func printWords(words []string) error {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\n\"'\\$`&|;<>()*?[]{}#~!") {
			option := ""
			for _, known := range []string{"-I", "-L", "-Wl,"} {
				if strings.HasPrefix(word, known) {
					option = known
				}
			}
			quoted[i] = option + `"` + escape.Replace(word[len(option):]) + `"`
		}
	}
	_, err := fmt.Println(strings.Join(quoted, " "))
	return err
}
