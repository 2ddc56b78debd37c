package modules

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

// These are compiled when they are needed, since mpiexec is the same program and must start quickly.
const (
	// kindFlagPattern matches the flags that change the sizes of types or the names of symbols, in the spellings of
	// GNU, LLVM, Intel and NVIDIA. GNU takes --x for -fx.
	kindFlagPattern = `^-([f-](no-)?(default-(integer|real|double)-\d+|second-underscore|underscoring|f2c)` +
		`|[f-](integer|real)-\d+-\w+-\d+|[ir]\d+|M(no)?[ir]8|autodouble|m32|mx32)$`
	// kindOptionPattern matches those whose value is the next argument.
	kindOptionPattern = `^-(integer|real|double)[-_]size$`
)

// kindFlags returns those of args that the modules must be compiled with too. It refuses any
// that go to the preprocessor, since gfortran obeys them only in the files that it preprocesses.
func kindFlags(args []string) (flags []string, err error) {
	kindFlag, kindOption, previous := regexp.MustCompile(kindFlagPattern), regexp.MustCompile(kindOptionPattern), ""
	for _, arg := range args {
		if previous == "-Xpreprocessor" || strings.HasPrefix(arg, "-Wp,") {
			for flag := range strings.SplitSeq(arg, ",") {
				if kindFlag.MatchString(flag) {
					return nil, fmt.Errorf("give %s to the compiler, not to its preprocessor, so that MPI can follow it", flag)
				}
			}
		}
		if kindFlag.MatchString(arg) || kindOption.MatchString(arg) || kindOption.MatchString(previous) {
			flags = append(flags, arg)
		}
		previous = arg
	}
	return flags, nil
}

func allowsMismatches(arg string) bool {
	return arg == "-fallow-argument-mismatch" || arg == "-std=legacy"
}

// expand replaces each @file in args by the arguments in that file. args come from within the
// files in reading. A file that names itself or cannot be read is left for the compiler to report.
func expand(args, reading []string) (all []string) {
	for _, arg := range args {
		if file, ok := strings.CutPrefix(arg, "@"); ok && !slices.Contains(reading, file) {
			if text, err := os.ReadFile(file); err == nil {
				all = append(all, expand(splitWords(string(text)), append(reading, file))...)
				continue
			}
		}
		all = append(all, arg)
	}
	return all
}

// splitWords splits a response file at white space that no quote or backslash protects.
func splitWords(text string) (words []string) {
	var word []byte
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
			word = append(word, text[i])
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && c <= ' ':
			words, word = append(words, string(word)), nil
		default:
			word = append(word, c)
		}
	}
	return slices.DeleteFunc(append(words, string(word)), func(w string) bool { return w == "" })
}
