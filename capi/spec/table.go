package spec

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

//go:embed table/*.txt abi/*.go fronts/*.txt
var sources embed.FS

func eachFile(pattern string, visit func(path, text string) error) error {
	paths, err := fs.Glob(sources, pattern)
	for _, path := range paths {
		text, err := sources.ReadFile(path)
		if err != nil {
			return err
		}
		if err := visit(path, string(text)); err != nil {
			return err
		}
	}
	return err
}

// Chapters parses the table, and checks that it describes every parameter.
func Chapters() (chapters []Chapter, err error) {
	err = eachFile("table/*.txt", func(path, text string) error {
		lines := strings.Split(strings.TrimSpace(text), "\n")
		c := Chapter{Title: strings.TrimPrefix(lines[0], "# ")}
		for i, line := range lines[1:] {
			forms, err := parseLine(line)
			if err != nil {
				return fmt.Errorf("%s:%d: %w", path, i+2, err)
			}
			c.Procedures = append(c.Procedures, forms...)
		}
		chapters = append(chapters, c)
		return nil
	})
	return chapters, err
}

var (
	linePattern = regexp.MustCompile(`^(?:(\w+) )?(\w+)\((.*)\)((?: \w+)*)(?: = (\w+))?$`)
	lineFlags   = strings.Fields("large nonblocking persistent split anytime type conly fonly nonabi mpi1 noierror")
)

// parseLine returns the procedures that a line of the table describes.
func parseLine(line string) (all []*Procedure, err error) {
	m := linePattern.FindStringSubmatch(line)
	if m == nil {
		return nil, fmt.Errorf("%q is not a prototype", line)
	}
	result, name, params, flags, stem := m[1], m[2], m[3], strings.Fields(m[4]), m[5]
	for _, flag := range flags {
		if !slices.Contains(lineFlags, flag) {
			return nil, fmt.Errorf("%q is not a flag", flag)
		}
	}
	has := func(flag string) bool { return slices.Contains(flags, flag) }
	if !strings.HasPrefix(name, "MPIX_") {
		name = "MPI_" + name
	}
	suffixes := []string{""}
	if strings.Contains(params, "|") || has("large") {
		suffixes = append(suffixes, "_c")
	}
	for _, suffix := range suffixes {
		p := &Procedure{
			Name: name + suffix, Result: cType(cmp.Or(result, "int")), ReturnsError: result == "", Large: strings.HasSuffix(name+suffix, "_c"),
			Anytime: has("anytime"), Callback: has("type"), COnly: has("conly"), MPI1: has("mpi1"), NoIerror: has("noierror"),
			FortranOnly: has("fonly"), NonABI: has("nonabi"),
		}
		if stem != "" {
			p.Stem = "MPI_" + stem
		}
		if p.Params, err = parseParams(params, p.Large); err != nil {
			return nil, err
		}
		p.describeBuffers()
		all = append(append(all, p), p.derived(flags)...)
	}
	for _, p := range all {
		p.markAsync()
		if err := p.validate(); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func cType(name string) string {
	if unicode.IsUpper(rune(name[0])) {
		return "MPI_" + name
	}
	return name
}
