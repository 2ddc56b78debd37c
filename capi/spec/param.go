package spec

import (
	"cmp"
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

//go:embed defaults.txt
var defaultsText string

// defaults has the words of defaults.txt, by keys such as "int tag".
var defaults = sync.OnceValue(func() map[string][]string {
	all := map[string][]string{}
	for line := range strings.Lines(defaultsText) {
		head, words, _ := strings.Cut(line, ":")
		names := strings.Fields(head)
		for _, name := range names[1:] {
			all[cType(names[0])+" "+name] = strings.Fields(words)
		}
	}
	return all
})

func (a Param) defaultsKey() string {
	if isIntegerType(a.Base) {
		return "int " + a.Name
	}
	return a.Base + " " + a.Name
}

var paramPattern = regexp.MustCompile(`^(const )?(\w+)(?:\|(\w+))? (\**)(\w+)((?:\[\d*\])*)(?:: (.+))?$`)

func parseParams(list string, large bool) (params []Param, err error) {
	if list == "" {
		return nil, nil
	}
	for text := range strings.SplitSeq(list, ", ") {
		if text == "..." {
			params = append(params, Param{Name: text})
			continue
		}
		m := paramPattern.FindStringSubmatch(text)
		if m == nil {
			return nil, fmt.Errorf("%q is not a parameter", text)
		}
		a := Param{Qualifier: m[1], Base: cType(m[2]), Stars: m[4], Name: m[5], Brackets: m[6]}
		if large && m[3] != "" {
			a.Base = cType(m[3])
		}
		if err := a.describe(strings.Fields(m[7])); err != nil {
			return nil, fmt.Errorf("%s: %w", a.Name, err)
		}
		params = append(params, a)
	}
	return params, nil
}

func isKind(word string) bool {
	_, ok := Constants[Kind(word)]
	return ok
}

// describe applies the defaults of a, and then its words in the table.
func (a *Param) describe(words []string) error {
	a.Kind, a.Direction, a.StandardName = kindOfType(a.Base), In, a.Name
	if a.IsPointer() && a.Qualifier == "" && a.Kind != Callback {
		a.Direction = Out
	}
	if !slices.ContainsFunc(words, isKind) {
		words = slices.Concat(defaults()[a.defaultsKey()], words)
	}
	for _, word := range words {
		if err := a.apply(word); err != nil {
			return err
		}
	}
	if a.Kind == String && a.Direction == In && a.Lengths == nil {
		a.Lengths = []Length{{Measure: Terminated}}
	}
	return nil
}

func (a *Param) apply(word string) error {
	key, value, _ := strings.Cut(word, "=")
	names := map[string]*string{"if": &a.If, "at": &a.At, "unless": &a.Unless, "name": &a.StandardName}
	lengths := map[string]*Length{"count": &a.Count, "filled": &a.Filled}
	flags := map[string]*bool{"async": &a.Async, "stripped": &a.Stripped, "conly": &a.COnly}
	switch {
	case isKind(word):
		a.Kind = Kind(word)
	case slices.Contains([]Direction{In, Out, InOut}, Direction(word)):
		a.Direction = Direction(word)
	case word[0] == '+':
		a.Sentinels = append(a.Sentinels, "MPI_"+word[1:])
	case word[0] == '[':
		a.Lengths = nil
		for text := range strings.SplitSeq(strings.Trim(word, "[]"), "][") {
			a.Lengths = append(a.Lengths, parseLength(text))
		}
	case flags[word] != nil:
		*flags[word] = true
	case names[key] != nil && value != "":
		*names[key] = value
	case lengths[key] != nil && value != "":
		*lengths[key] = parseLength(value)
	default:
		return fmt.Errorf("%q means nothing", word)
	}
	return nil
}

func parseLength(text string) Length {
	if measure, of, measured := strings.Cut(text, "("); measured || text == string(Terminated) {
		return Length{Measure(measure), strings.TrimSuffix(of, ")")}
	}
	return Length{Of: text}
}

// describeBuffers links each buffer with its count, displacements and datatype.
func (p *Procedure) describeBuffers() {
	users := map[string][]*Param{}
	for i := range p.Params {
		if b := &p.Params[i]; b.Kind == Buffer {
			b.link(p.Params[i+1:])
			for _, name := range []string{b.Count.Of, b.Displacements, b.Datatype} {
				users[name] = append(users[name], b)
			}
		}
	}
	for name, buffers := range users {
		a, b := p.Param(name), buffers[0]
		if a == nil || len(buffers) > 1 {
			continue
		}
		if a.Brackets != "" && a.Lengths == nil {
			a.Lengths = b.Lengths
		}
		if a.At, a.Unless = b.At, b.Unless; slices.Contains(b.Sentinels, "MPI_IN_PLACE") {
			a.Unless = b.Name
		}
	}
}

// link finds what describes the buffer a among the parameters that follow it.
func (a *Param) link(following []Param) {
	for _, next := range following {
		switch {
		case next.Kind == Count:
			a.Count = cmp.Or(a.Count, Length{Of: next.Name})
		case next.Kind == Displacement && next.IsArray():
			a.Displacements = next.Name
		case next.Base == "MPI_Datatype":
			a.Datatype = next.Name
			return
		}
	}
}
