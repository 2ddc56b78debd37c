package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/covey-mpi/covey/capi/spec"
)

// A model is everything that the generator reads.
type model struct {
	table      []spec.Chapter
	chapters   []spec.Chapter    // those of the table that C has
	procedures []*spec.Procedure // numbered by their place here
	callbacks  []*spec.Procedure
	constants  []spec.Group
	topics     []string             // the packages in proc/
	functions  map[string]*function // of those, by name
	decoders   map[string]*function // by package and name, as in marshal.AsInt
	fastPaths  map[string]*function // those of package direct, by name
	entryMacro string               // the assembly of a direct entry
	local      string               // the source of the procedures written in C
	template   string               // of mpi.h
	foreign    string               // the template of another ABI's mpi.h
}

// load reads the model from source, which is the folder capi.
func load(source string) (*model, error) {
	m := &model{functions: map[string]*function{}, decoders: map[string]*function{}, fastPaths: map[string]*function{}}
	var err error
	if m.table, err = spec.Chapters(); err != nil {
		return nil, err
	}
	m.chapters = slices.DeleteFunc(slices.Clone(m.table), func(c spec.Chapter) bool { return c.Procedures[0].FortranOnly })
	for _, c := range m.chapters {
		for _, p := range c.Procedures {
			if p.Callback {
				m.callbacks = append(m.callbacks, p)
			} else {
				m.procedures = append(m.procedures, p)
			}
		}
	}
	for name, text := range map[string]*string{
		"front/common/local.h": &m.local, "front/translate/mpi.h.in": &m.foreign,
		"front/standard/mpi.h.in": &m.template, "loader/entry/direct.h": &m.entryMacro,
	} {
		data, err := os.ReadFile(filepath.Join(source, name))
		if err != nil {
			return nil, err
		}
		*text = string(data)
	}
	if m.constants, err = spec.Groups(); err != nil {
		return nil, err
	}
	topics, err := os.ReadDir(filepath.Join(source, "proc"))
	if err != nil {
		return nil, err
	}
	for _, topic := range topics {
		m.topics = append(m.topics, topic.Name())
		if err := m.addPackage(filepath.Join(source, "proc", topic.Name())); err != nil {
			return nil, err
		}
	}
	return m, cmp.Or(m.addPackage(filepath.Join(source, "marshal")), m.addPackage(filepath.Join(source, "direct")))
}

func (m *model) addPackage(dir string) error {
	functions, err := readFunctions(dir)
	for _, f := range functions {
		switch {
		case f.pkg == "direct":
			m.fastPaths[f.name] = f
		case strings.HasPrefix(f.name, "As"):
			m.decoders[f.String()] = f
		case f.pkg == "marshal":
		case m.functions[f.name] != nil:
			return fmt.Errorf("%v and %v have the same name", m.functions[f.name], f)
		default:
			m.functions[f.name] = f
		}
	}
	return err
}

// function returns the Go function that serves p, or nil. That of MPI_Bcast serves MPI_Ibcast too.
func (m *model) function(p *spec.Procedure) *function {
	return findFunction(m.functions, cmp.Or(p.Stem, p.Name))
}

// findFunction returns CommRank for MPI_Comm_rank, and SendC or else Send for MPI_Send_c.
func findFunction(functions map[string]*function, cName string) *function {
	goName := func(name string) string { return strings.Join(mapped(strings.Split(name, "_")[1:], capitalised), "") }
	return cmp.Or(functions[goName(cName)], functions[goName(strings.TrimSuffix(cName, "_c"))])
}

// decoder returns the function that gives p an argument of a Go type, or nil.
func (m *model) decoder(p *spec.Procedure, goType string) *function {
	return cmp.Or(m.decoders[decoderName(goType)+p.Form], m.decoders[decoderName(goType)])
}

// decoderName turns *files.File into files.AsFile, and int into marshal.AsInt.
func decoderName(goType string) string {
	pkg, name, qualified := strings.Cut(strings.TrimPrefix(goType, "*"), ".")
	if !qualified {
		pkg, name = "marshal", capitalised(pkg)
	}
	return pkg + ".As" + name
}

// inShell reports whether p is written in C.
func (m *model) inShell(p *spec.Procedure) bool {
	return strings.Contains(m.local, " "+localName(p)+"(")
}

func localName(p *spec.Procedure) string {
	if p.Form != "" {
		return "local_" + p.Name
	}
	return "local_" + cmp.Or(p.Stem, p.Name)
}

func argumentNames(p *spec.Procedure) []string {
	return mapped(p.Arguments(), func(a spec.Param) string { return a.Name })
}

func capitalised(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

func mapped[T, U any](in []T, f func(T) U) []U {
	out := make([]U, len(in))
	for i, v := range in {
		out[i] = f(v)
	}
	return out
}
