package main

import (
	"bytes"
	"go/parser"
	"go/token"
	"os"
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
