package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"
)

// A model is everything that the generator reads.
type model struct {
	chapters   []chapter
	procedures []*procedure // numbered by their place here
	callbacks  []*procedure
	constants  []*ast.GenDecl
	functions  map[string]*ast.FuncType
	decoders   map[string]int // how many C arguments each method (*Call).As... takes
	local      string         // the source of the procedures written in C
	template   string         // of mpi.h
}

func load(source string) (*model, error) {
	m := &model{functions: map[string]*ast.FuncType{}, decoders: map[string]int{}}
	var err error
	if m.chapters, err = readTable(filepath.Join(source, "table")); err != nil {
		return nil, err
	}
	for _, c := range m.chapters {
		for _, p := range c.procedures {
			if p.callback {
				m.callbacks = append(m.callbacks, p)
			} else {
				m.procedures = append(m.procedures, p)
			}
		}
	}
	for name, text := range map[string]*string{"local.h": &m.local, "windows.h": &m.local, "mpi.h.in": &m.template} {
		data, err := os.ReadFile(filepath.Join(source, "shell", name))
		if err != nil {
			return nil, err
		}
		*text += string(data)
	}
	if err := eachDeclaration(filepath.Join(source, "abi"), m.addConstants); err != nil {
		return nil, err
	}
	return m, eachDeclaration(source, m.addFunction)
}

func eachDeclaration(dir string, visit func(ast.Decl)) error {
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return err
	}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for _, d := range file.Decls {
			visit(d)
		}
	}
	return nil
}

func (m *model) addConstants(d ast.Decl) {
	if group, ok := d.(*ast.GenDecl); ok && group.Tok == token.CONST {
		m.constants = append(m.constants, group)
	}
}

func (m *model) addFunction(d ast.Decl) {
	f, ok := d.(*ast.FuncDecl)
	switch {
	case !ok:
	case f.Recv == nil:
		m.functions[f.Name.Name] = f.Type
	case fieldTypes(f.Recv)[0] == "*Call" && strings.HasPrefix(f.Name.Name, "As"):
		m.decoders[f.Name.Name] = f.Type.Params.NumFields()
	}
}

// fieldTypes returns the type of each parameter or result, as it is written.
func fieldTypes(list *ast.FieldList) []string {
	var names []string
	for _, field := range list.List {
		for range max(1, len(field.Names)) {
			names = append(names, types.ExprString(field.Type))
		}
	}
	return names
}

// function returns the name of the Go function that serves p, or "".
func (m *model) function(p *procedure) string {
	name := p.goName()
	if m.functions[name] == nil && p.large {
		name = strings.TrimSuffix(name, "C")
	}
	if m.functions[name] == nil {
		return ""
	}
	return name
}

// decoder returns the method of Call that gives p an argument of a Go type.
func (m *model) decoder(p *procedure, goType string) string {
	method := "As" + capitalised(strings.TrimPrefix(goType, "*"))
	if _, ok := m.decoders[method+p.form]; ok {
		return method + p.form
	}
	return method
}

// inShell reports whether p is written in C.
func (m *model) inShell(p *procedure) bool {
	return strings.Contains(m.local, " local_"+p.name+"(")
}
