package main

import (
	"bytes"
	"go/parser"
	"go/token"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/capi/spec"
)

func loadProject(t *testing.T) *model {
	m, err := load("..")
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestEveryFunctionFitsItsPrototype(t *testing.T) {
	glue, err := loadProject(t).glue()
	if err == nil {
		_, err = parser.ParseFile(token.NewFileSet(), "main.go", glue, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFunctionThatDoesNotFitIsRefused(t *testing.T) {
	m := loadProject(t)
	m.functions["Send"] = m.functions["Barrier"]
	if _, err := m.glue(); err == nil || !strings.Contains(err.Error(), "collectives.Barrier does not fit") {
		t.Errorf("got %v", err)
	}
}

func TestThePageIsCurrent(t *testing.T) {
	page, err := os.ReadFile("../../docs/c-procedures.md")
	if err != nil || !bytes.Equal(page, loadProject(t).page()) {
		t.Errorf(`run "make docs" (%v)`, err)
	}
}

func TestATableThatContradictsAFunctionIsRefused(t *testing.T) {
	for _, c := range []struct {
		procedure, param string
		change           func(*spec.Param)
		want             string
	}{
		{"MPI_Op_create", "commute", func(a *spec.Param) { a.Kind = spec.Integer }, `AsBool takes "value logical"`},
		{"MPI_Send", "count", func(a *spec.Param) { a.Kind = spec.Tag }, `AsBuffer takes "value count"`},
		{"MPI_Recv", "status", func(a *spec.Param) { a.Sentinels = nil }, "AsOutStatus takes"},
		{"MPI_Comm_dup", "newcomm", func(a *spec.Param) { a.Direction = spec.InOut }, "AsOutComm takes"},
		{"MPI_Type_free", "datatype", func(a *spec.Param) { a.Direction = spec.Out }, "calls Get on datatype"},
		{"MPI_Comm_test_inter", "flag", func(a *spec.Param) { a.Kind = spec.Integer }, "calls SetBool on flag"},
	} {
		m := loadProject(t)
		i := slices.IndexFunc(m.procedures, func(p *spec.Procedure) bool { return p.Name == c.procedure })
		c.change(m.procedures[i].Param(c.param))
		if _, err := m.glue(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.procedure, err, c.want)
		}
	}
}

func TestEveryPatternIsForADecoder(t *testing.T) {
	m := loadProject(t)
	for name := range accepts {
		if m.decoders[name] == nil {
			t.Errorf("there is no decoder %s", name)
		}
	}
}
