package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
	"testing"
)

func TestFastPathsAreFoundByName(t *testing.T) {
	m := loadProject(t)
	const address, handle = "marshal.Address", "marshal.Handle"
	m.fastPaths["Reduce"] = &function{pkg: "direct", name: "Reduce", params: []string{address, address, "int", handle, handle, "*int", handle}, uses: make([][]string, 7)}
	source, assembly, err := m.entries()
	if err != nil {
		t.Fatal(err)
	}
	all := string(source) + string(assembly) + string(m.symbols())
	for text, want := range map[string]bool{
		"direct.Reduce(a.a0, a.a1, a.a2, a.a3, a.a4, &a.a5, a.a6)":      true,
		"DIRECT_ENTRY(·enterMPI_Reduce_c, ·MPI_Reduce_c)":               true,
		"func MPI_Type_size_x(":                                         true,
		"direct.TypeSize(a.a0, marshal.OutIntAt(a.a1, 1|marshal.Wide))": true,
		"COVEY_TAKES_OP, words":                                         true,
		"func MPI_Ireduce(":                                             false,
	} {
		if strings.Contains(all, text) != want {
			t.Errorf("%q is generated: %t", text, !want)
		}
	}
}

func TestAFastPathThatDoesNotFitIsRefused(t *testing.T) {
	for want, f := range map[string]*function{
		"takes 0 arguments, not 1":          {name: "Barrier"},
		"cannot pass comm as *marshal.Comm": {name: "Barrier", params: []string{"*marshal.Comm"}},
		"no procedure has that name":        {name: "Barier"},
	} {
		m := loadProject(t)
		m.fastPaths[f.name] = f
		if _, _, err := m.entries(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheOverlayMarksFunctionsAndKeepsTheirLines(t *testing.T) {
	marked, err := withoutStackChecks("p.go", []byte("package p\n\n// F is.\nfunc F() {}\nfunc inAssembly()\n\nfunc (T) g() {\n}\n"))
	if err != nil {
		t.Fatal(err)
	}
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, "p.go", marked, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	for i, line := range []int{4, 5, 7} {
		f := file.Decls[i].(*ast.FuncDecl)
		if at := positions.Position(f.Pos()); at.Filename != "p.go" || at.Line != line {
			t.Errorf("%s is at %v, not on line %d", f.Name, at, line)
		}
	}
	if n := strings.Count(string(marked), "\n//go:nosplit\n"); n != 2 {
		t.Errorf("%d functions are marked in:\n%s", n, marked)
	}
}

func TestTheOverlayLeavesFunctionsThatCannotBeNosplit(t *testing.T) {
	const source = "package p\n\nfunc f() { f() }\n\nfunc (t T) g() { t.g() }\n\n//direct:never\nfunc h() {}\n"
	if marked, err := withoutStackChecks("p.go", []byte(source)); err != nil || string(marked) != source {
		t.Errorf("got %v and:\n%s", err, marked)
	}
}
