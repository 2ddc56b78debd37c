package main

import (
	"path"

	"github.com/covey-mpi/covey/capi/gen/front"
	"github.com/covey-mpi/covey/capi/spec"
)

// fronts returns the generated files of each other ABI's C library.
func (m *model) fronts() (map[string][]byte, error) {
	fronts, err := spec.Fronts()
	if err != nil {
		return nil, err
	}
	var entries []front.Entry
	for number, p := range m.procedures {
		e := front.Entry{Procedure: p, Fast: m.fastPath(p) != nil}
		if m.inShell(p) {
			e.Local = localName(p)
		}
		if !m.inShell(p) || m.function(p) != nil {
			e.Call = m.engineCall(number, p)
		}
		entries = append(entries, e)
	}
	files := map[string][]byte{}
	for _, f := range fronts {
		for name, text := range front.Files(f, entries, m.callbacks, m.numbering()) {
			files[path.Join("front", f.Name, name)] = text
		}
		files[path.Join("front", f.Name, "mpi.h")] = m.fillHeader(m.foreign, front.Constants(f))
	}
	return files, nil
}
