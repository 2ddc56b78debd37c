package main

import (
	"bytes"
	"go/parser"
	"go/token"
	"os"
	"slices"
	"strings"
	"testing"
)

func loadProject(t *testing.T) *model {
	m, err := load("..")
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestALineGivesBothForms(t *testing.T) {
	forms, err := parseLine("Scatter(const int|Count counts[], Comm *comm, int ranges[][3], ...) anytime")
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"int PMPI_Scatter(const int counts[], MPI_Comm *comm, int ranges[][3], ...)",
		"int PMPI_Scatter_c(const MPI_Count counts[], MPI_Comm *comm, int ranges[][3], ...)",
	}
	if got := mapped(forms, func(p *procedure) string { return p.prototype("P") }); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if forms[0].params[0].wide() || !forms[1].params[0].wide() || !forms[1].anytime {
		t.Errorf("got %+v and %+v", forms[0], forms[1])
	}
	for _, line := range []string{"", "Send", "Send(int)", "Send(int a,int b)"} {
		if _, err := parseLine(line); err == nil {
			t.Errorf("%q was accepted", line)
		}
	}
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
	if _, err := m.glue(); err == nil || !strings.Contains(err.Error(), "capi.Send does not fit") {
		t.Errorf("got %v", err)
	}
}

func TestThePageIsCurrent(t *testing.T) {
	page, err := os.ReadFile("../../docs/c-procedures.md")
	if err != nil || !bytes.Equal(page, loadProject(t).page()) {
		t.Errorf(`run "make docs" (%v)`, err)
	}
}
