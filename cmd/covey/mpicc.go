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
)

// A wrapper runs a compiler with the flags that find Covey's C library.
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

func (w wrapper) run(called string, args []string) error {
	option := strings.ToLower(w.variable)
	if len(args) == 0 || len(args) == 1 && args[0] == "--help" {
		fmt.Printf(wrapperUsage, called, option, w.compiler, w.variable)
		return nil
	}
	prefix, err := installedPrefix()
	if err != nil {
		return err
	}
	include, lib := filepath.Join(prefix, "include"), filepath.Join(prefix, "lib")
	compile := []string{"-I" + include}
	// -Wl would split a path at its commas.
	link := []string{"-L" + lib, "-Xlinker", "-rpath", "-Xlinker", lib, "-Wl,--enable-new-dtags", "-lmpi_abi"}
	// Build systems ask in Open MPI's spellings and in MPICH's.
	answers := map[string][]string{
		"showme:compile": compile, "show-compile-info": compile, "showme:incdirs": {include},
		"showme:link": link, "show-link-info": link, "showme:libdirs": {lib}, "showme:libs": {"mpi_abi"},
	}
	compiler := cmp.Or(os.Getenv("COVEY_"+w.variable), os.Getenv("MPICH_"+w.variable), os.Getenv("OMPI_"+w.variable))
	var passed []string
	show := false
	for _, arg := range args {
		name, isOption := strings.CutPrefix(arg, "-")
		name = strings.TrimPrefix(name, "-")
		switch {
		case !isOption:
			passed = append(passed, arg)
		case answers[name] != nil:
			return printWords(answers[name])
		case name == "showme:version":
			return printVersion()
		case slices.Contains([]string{"show", "showme", "compile-info", "compile_info", "link-info", "link_info"}, name):
			show = true
		case strings.HasPrefix(name, option+"="):
			compiler = name[len(option)+1:]
		default:
			passed = append(passed, arg)
		}
	}
	words := strings.Fields(cmp.Or(strings.TrimSpace(compiler), w.compiler))
	words = slices.Concat(words, compile, passed)
	if links(passed) || show && len(passed) == 0 {
		words = append(words, link...)
	}
	if show {
		return printWords(words)
	}
	path, err := exec.LookPath(words[0])
	if err != nil {
		return fmt.Errorf("%s needs a compiler; install one, or name it in COVEY_%s: %w", called, w.variable, err)
	}
	if isSelf(path) {
		return fmt.Errorf("%s would run itself as the compiler %s; name a plain one, such as %s, in COVEY_%s", called, words[0], w.compiler, w.variable)
	}
	return syscall.Exec(path, words, os.Environ())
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

// links reports whether a compiler that is given args runs the linker.
func links(args []string) bool {
	stopsEarly := func(arg string) bool {
		return slices.Contains([]string{"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"}, arg)
	}
	isInput := func(arg string) bool { return arg == "-" || !strings.HasPrefix(arg, "-") }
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
			for _, known := range []string{"-I", "-L"} {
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
