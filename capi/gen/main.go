// Command gen writes what the C interface derives from its table of
// procedures: mpi.h, the C symbols, the Go glue, Fortran's bindings, the fronts of
// other ABIs, and the page of what works.
// Its arguments name the packages that direct calls run in, for which it writes
// an overlay. The Makefile runs it from the root of the repository.
package main

import (
	"bytes"
	"flag"
	"log"
	"maps"
	"os"
	"path/filepath"

	"github.com/covey-mpi/covey/capi/gen/fortran"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("gen: ")
	page := flag.String("page", "", "write the documentation page to this file instead")
	flag.Parse()
	if err := generate("capi", "build", *page, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func generate(source, out, page string, directPackages []string) error {
	m, err := load(source)
	if err != nil {
		return err
	}
	if page != "" {
		return update(page, m.page())
	}
	glue, err := m.glue()
	if err != nil {
		return err
	}
	files, err := overlay(out, directPackages)
	if err != nil {
		return err
	}
	bindings, err := fortran.Files(os.DirFS(filepath.Join(source, "fortran")), m.table, m.constants, m.shortcuts())
	if err != nil {
		return err
	}
	maps.Copy(files, bindings)
	fronts, err := m.fronts()
	if err != nil {
		return err
	}
	maps.Copy(files, fronts)
	maps.Copy(files, pkgconfigFiles())
	files["include/mpi.h"], files["symbols.c"] = m.header(), m.symbols()
	files["_engine/main.go"] = glue // the underscore hides it from ./...
	if files["_engine/entries/entries.go"], files["_engine/entries/entries.s"], err = m.entries(); err != nil {
		return err
	}
	for name, text := range files {
		if err := update(filepath.Join(out, name), text); err != nil {
			return err
		}
	}
	return nil
}

// update leaves an unchanged file alone, so that make rebuilds nothing for it.
func update(path string, text []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, text) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o666)
}
