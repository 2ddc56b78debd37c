package spec

import (
	"embed"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

//go:embed table/*.txt
var table embed.FS

var (
	linePattern  = regexp.MustCompile(`^(?:(\w+) )?(\w+)\((.*)\)((?: \w+)*)(?: = (\w+))?$`)
	paramPattern = regexp.MustCompile(`^(const )?(\w+)(?:\|(\w+))? (\**)(\w+)((?:\[\d*\])*)$`)
)

// Chapters parses the table.
func Chapters() ([]Chapter, error) {
	paths, err := fs.Glob(table, "table/*.txt")
	if err != nil {
		return nil, err
	}
	var chapters []Chapter
	for _, path := range paths {
		text, err := table.ReadFile(path)
		if err != nil {
			return nil, err
		}
		lines := strings.Split(strings.TrimSpace(string(text)), "\n")
		c := Chapter{Title: strings.TrimPrefix(lines[0], "# ")}
		for i, line := range lines[1:] {
			forms, err := parseLine(line)
			if err != nil {
				return nil, fmt.Errorf("%s:%d: %w", path, i+2, err)
			}
			c.Procedures = append(c.Procedures, forms...)
		}
		chapters = append(chapters, c)
	}
	return chapters, nil
}

// parseLine returns the procedures that a line of the table describes.
func parseLine(line string) ([]*Procedure, error) {
	m := linePattern.FindStringSubmatch(line)
	if m == nil {
		return nil, fmt.Errorf("%q is not a prototype", line)
	}
	flags := strings.Fields(m[4])
	plain := Procedure{
		Name:     m[2],
		Result:   "int",
		Large:    strings.HasSuffix(m[2], "_c"),
		Anytime:  slices.Contains(flags, "anytime"),
		Callback: slices.Contains(flags, "type"),
	}
	if !strings.HasPrefix(plain.Name, "MPIX_") {
		plain.Name = "MPI_" + plain.Name
	}
	if m[1] != "" {
		plain.Result = cType(m[1])
	}
	if m[5] != "" {
		plain.Stem = "MPI_" + m[5]
	}
	large := plain
	large.Name, large.Large = plain.Name+"_c", true
	for text := range strings.SplitSeq(m[3], ", ") {
		narrow, wide := Param{Name: text}, Param{Name: text}
		if p := paramPattern.FindStringSubmatch(text); p != nil {
			narrow = Param{p[1], cType(p[2]), p[4], p[5], p[6]}
			if wide = narrow; p[3] != "" {
				wide.Base = cType(p[3])
			}
		} else if text == "" {
			continue
		} else if text != "..." {
			return nil, fmt.Errorf("%q is not a parameter", text)
		}
		plain.Params, large.Params = append(plain.Params, narrow), append(large.Params, wide)
	}
	all := append([]*Procedure{&plain}, plain.derived(flags)...)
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
