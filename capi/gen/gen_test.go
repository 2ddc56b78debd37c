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

func TestALineGivesTheFormsThatItsFlagsAskFor(t *testing.T) {
	for line, want := range map[string][]string{
		"Neighbor_scan(int|Count n) nonblocking persistent": {
			"int MPI_Ineighbor_scan(int n, MPI_Request *request)",
			"int MPI_Neighbor_scan_init_c(MPI_Count n, MPI_Info info, MPI_Request *request)",
		},
		"File_read(File fh, Status *status) nonblocking split": {
			"int MPI_File_iread(MPI_File fh, MPI_Request *request)",
			"int MPI_File_read_begin(MPI_File fh)",
		},
	} {
		forms, err := parseLine(line)
		got := mapped(forms, func(p *procedure) string { return p.prototype("") })
		if err != nil || !slices.Equal([]string{got[1], got[len(got)-1]}, want) {
			t.Errorf("got %q, %v", got, err)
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
