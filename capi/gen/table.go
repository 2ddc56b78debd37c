package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A chapter is one file of the table.
type chapter struct {
	title      string
	procedures []*procedure
}

// A procedure is one C prototype. A large-count form is one of its own.
type procedure struct {
	name     string // as in MPI_Send_c
	result   string
	params   []param
	large    bool
	anytime  bool
	callback bool // a function type, not a function

	stem string // the procedure whose function serves this one too, if any
	form string // how it is derived from that, as in Nonblocking
}

type param struct {
	qualifier, base, stars, name, brackets string
}

var (
	linePattern  = regexp.MustCompile(`^(?:(\w+) )?(\w+)\((.*)\)((?: \w+)*)(?: = (\w+))?$`)
	paramPattern = regexp.MustCompile(`^(const )?(\w+)(?:\|(\w+))? (\**)(\w+)((?:\[\d*\])*)$`)
)

func readTable(dir string) ([]chapter, error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.txt"))
	if err != nil {
		return nil, err
	}
	var chapters []chapter
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		lines := strings.Split(strings.TrimSpace(string(text)), "\n")
		c := chapter{title: strings.TrimPrefix(lines[0], "# ")}
		for i, line := range lines[1:] {
			forms, err := parseLine(line)
			if err != nil {
				return nil, fmt.Errorf("%s:%d: %w", path, i+2, err)
			}
			c.procedures = append(c.procedures, forms...)
		}
		chapters = append(chapters, c)
	}
	return chapters, nil
}

// parseLine returns the procedures that a line of the table describes.
func parseLine(line string) ([]*procedure, error) {
	m := linePattern.FindStringSubmatch(line)
	if m == nil {
		return nil, fmt.Errorf("%q is not a prototype", line)
	}
	flags := strings.Fields(m[4])
	plain := procedure{
		name:     m[2],
		result:   "int",
		large:    strings.HasSuffix(m[2], "_c"),
		anytime:  slices.Contains(flags, "anytime"),
		callback: slices.Contains(flags, "type"),
	}
	if !strings.HasPrefix(plain.name, "MPIX_") {
		plain.name = "MPI_" + plain.name
	}
	if m[1] != "" {
		plain.result = cType(m[1])
	}
	if m[5] != "" {
		plain.stem = "MPI_" + m[5]
	}
	large := plain
	large.name, large.large = plain.name+"_c", true
	for text := range strings.SplitSeq(m[3], ", ") {
		narrow, wide := param{name: text}, param{name: text}
		if p := paramPattern.FindStringSubmatch(text); p != nil {
			narrow = param{p[1], cType(p[2]), p[4], p[5], p[6]}
			if wide = narrow; p[3] != "" {
				wide.base = cType(p[3])
			}
		} else if text == "" {
			continue
		} else if text != "..." {
			return nil, fmt.Errorf("%q is not a parameter", text)
		}
		plain.params, large.params = append(plain.params, narrow), append(large.params, wide)
	}
	all := append([]*procedure{&plain}, plain.derived(flags)...)
	if strings.Contains(line, "|") || slices.Contains(flags, "large") {
		all = append(append(all, &large), large.derived(flags)...)
	}
	return all, nil
}

func cType(name string) string {
	if unicode.IsUpper(rune(name[0])) {
		return "MPI_" + name
	}
	return name
}

// arguments returns the parameters that reach the engine.
func (p *procedure) arguments() []param {
	return slices.DeleteFunc(slices.Clone(p.params), func(a param) bool { return a.name == "..." })
}

// prototype declares p under its name with the given prefix.
func (p *procedure) prototype(prefix string) string {
	list := []string{"void"}
	if len(p.params) > 0 {
		list = mapped(p.params, func(a param) string {
			return strings.TrimSpace(a.qualifier + a.base + " " + a.stars + a.name + a.brackets)
		})
	}
	return fmt.Sprintf("%s %s%s(%s)", p.result, prefix, p.name, strings.Join(list, ", "))
}

// goName turns MPI_Comm_rank into CommRank, and MPI_Ibcast into Bcast.
func (p *procedure) goName() string {
	return strings.Join(mapped(strings.Split(cmp.Or(p.stem, p.name), "_")[1:], capitalised), "")
}

func capitalised(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

// wide reports whether a points at 8-byte integers.
func (a param) wide() bool {
	return a.stars+a.brackets != "" && slices.Contains([]string{"MPI_Count", "MPI_Aint", "MPI_Offset"}, a.base)
}

func mapped[T, U any](in []T, f func(T) U) []U {
	out := make([]U, len(in))
	for i, v := range in {
		out[i] = f(v)
	}
	return out
}
