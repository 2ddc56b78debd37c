package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestKernelsAreUpToDate(t *testing.T) {
	for _, target := range targets {
		files, err := target.files()
		if err != nil {
			t.Fatal(err)
		}
		for name, want := range files {
			if got, _ := os.ReadFile(filepath.Join("..", name)); string(got) != string(want) {
				t.Errorf("%s is stale: run go generate ./internal/reduce", name)
			}
		}
	}
}
