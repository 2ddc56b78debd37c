package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
)

// A function is an exported function of the Go source, or a method of marshal.Call.
type function struct {
	pkg, name string
	method    bool
	params    []string   // their types, each with its package
	uses      [][]string // for each parameter, the methods that the body calls on it, and "" where it passes it on
	returns   bool
	readOnly  bool // it has the directive //direct:readonly
}

func (f *function) String() string { return f.pkg + "." + f.name }

// readFunctions returns the functions of the package in dir.
func readFunctions(dir string) (all []*function, err error) {
	pkg := filepath.Base(dir)
	err = eachDeclaration(dir, func(d ast.Decl) {
		f, ok := d.(*ast.FuncDecl)
		if ok && f.Name.IsExported() && (f.Recv == nil || fieldTypes(pkg, f.Recv)[0] == "*marshal.Call") {
			all = append(all, &function{
				pkg: pkg, name: f.Name.Name, method: f.Recv != nil,
				params: fieldTypes(pkg, f.Type.Params), returns: f.Type.Results != nil,
				uses: methodsCalled(f), readOnly: hasDirective(f, "//direct:readonly"),
			})
		}
	})
	return all, err
}

func methodsCalled(f *ast.FuncDecl) (uses [][]string) {
	positions := map[string]int{}
	for _, field := range f.Type.Params.List {
		for i := range max(1, len(field.Names)) {
			if field.Names != nil {
				positions[field.Names[i].Name] = len(uses)
			}
			uses = append(uses, nil)
		}
	}
	note := func(value ast.Expr, use string) {
		if name, ok := value.(*ast.Ident); ok {
			if i, ok := positions[name.Name]; ok {
				uses[i] = append(uses[i], use)
			}
		}
	}
	for node := range ast.Preorder(f) {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			note(node.X, node.Sel.Name)
		case *ast.CallExpr:
			for _, argument := range node.Args {
				note(argument, "")
			}
		}
	}
	return uses
}

func hasDirective(f *ast.FuncDecl, directive string) bool {
	return f.Doc != nil && slices.ContainsFunc(f.Doc.List, func(c *ast.Comment) bool { return c.Text == directive })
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

// fieldTypes returns the type of each field, and qualifies those that pkg exports.
func fieldTypes(pkg string, list *ast.FieldList) []string {
	var names []string
	for _, field := range list.List {
		written := types.ExprString(field.Type)
		if name := strings.TrimPrefix(written, "*"); ast.IsExported(name) {
			written = strings.TrimSuffix(written, name) + pkg + "." + name
		}
		for range max(1, len(field.Names)) {
			names = append(names, written)
		}
	}
	return names
}
