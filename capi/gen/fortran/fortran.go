// Package fortran writes Fortran's three bindings from the table of procedures.
// Their hand-written parts are in capi/fortran.
//
// # The libraries
//
// They are C, so they need no Fortran compiler. libcovey_fortran has an entry point for each
// specific procedure of the standard, such as mpi_send_ and mpi_send_f08ts_, which converts
// the arguments and calls the C procedure: MPI_Send, or PMPI_Send from pmpi_send_. What it
// must know of the C library's ABI is in that front's fortran.h.
//
// The libraries of MPICH's and Open MPI's ABIs have the same entry points, compiled against
// those fronts. They serve the vendors' own mpif.h and modules, so mpich.go and openmpi.go give
// the vendors' symbols, and what gfortran makes of the modules' types and constants.
//
// What C's arguments cannot say goes beside them, in a struct covey_binding: the program's
// return address, and the shape and type of an array. The engine makes a datatype of an
// array section, and compares buffers with their calls under --check.
//
// # The modules
//
// They hold interfaces, constants and the comparisons of handles, and are installed as source.
// mpifort compiles them once for each compiler (cmd/covey/internal/modules). There are two versions:
//
//	descriptors.f90  for gfortran and flang, whose array descriptors the library can read
//	addresses.f90    for other compilers, where a buffer is only an address
//
// No procedure is BIND(C), though that would keep gfortran from copying a section such as a(:)%x. Versions
// 12 and 16 then pass wrong strides for a whole array that an assignment from RESHAPE or PACK has allocated.
// So the library refuses such a copy where it would have to outlast the call.
//
// # Adding a procedure
//
// Its line in the table is enough, unless it has a callback with a state, or no C form.
// Then declare local_MPI_x in capi/fortran/local.h.
package fortran

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/covey-mpi/covey/capi/spec"
)

// A generator has everything that the bindings are written from.
type generator struct {
	procedures, callbacks []*spec.Procedure
	constants             []spec.Group
	sources               map[string]string // of capi/fortran
	shortcuts             Shortcuts
}

// Shortcuts lead to the engine past the C procedures, unless a profiler has replaced those. That saves a
// frame, whose return is mispredicted after a call through cgo.
type Shortcuts struct {
	Calls     map[string]string // by procedure, the start of a call of one of the shell's functions
	Fast      map[string]bool   // the procedures that have a fast path
	Numbering uint32            // a checksum of the procedures' numbers, which the C library must share
}

// Files returns the generated files by their paths in the build directory. source is capi/fortran.
func Files(source fs.FS, table []spec.Chapter, constants []spec.Group, shortcuts Shortcuts) (map[string][]byte, error) {
	g := &generator{constants: constants, shortcuts: shortcuts, sources: map[string]string{}}
	for _, name := range []string{"local.h", "mpif.h.in", "modules.f90.in", "kinds.f90"} {
		text, err := fs.ReadFile(source, name)
		if err != nil {
			return nil, err
		}
		g.sources[name] = string(text)
	}
	for _, c := range table {
		for _, p := range c.Procedures {
			switch {
			case p.COnly:
			case p.Callback:
				g.callbacks = append(g.callbacks, p)
			default:
				g.procedures = append(g.procedures, p)
			}
		}
	}
	files := map[string][]byte{
		"include/mpif.h":                    []byte(g.header()),
		"lib/covey/fortran/gfortran.h":      []byte(g.uncheckedInterfaces()),
		"lib/covey/fortran/kinds.f90":       []byte(g.sources["kinds.f90"]),
		"lib/covey/fortran/descriptors.f90": []byte(g.modules(f08Descriptors)),
		"lib/covey/fortran/addresses.f90":   []byte(g.modules(f08Addresses)),
	}
	libraries, err := g.libraries()
	if err != nil {
		return nil, err
	}
	for _, l := range libraries {
		fast, others, err := g.entries(l)
		if err != nil {
			return nil, err
		}
		files["fortran/"+l.abi+"/fast.c"], files["fortran/"+l.abi+"/others.c"] = []byte(fast.String()), []byte(others.String())
	}
	return files, nil
}

// A binding is one way in which Fortran sees MPI.
type binding int

const (
	legacy         binding = iota // mpif.h and the mpi module
	f08Addresses                  // mpi_f08, where a buffer is an address
	f08Descriptors                // mpi_f08, where it is a descriptor
)

func (b binding) has(p *spec.Procedure) bool {
	if b == legacy {
		return !p.Large
	}
	return !p.MPI1
}

// specificName returns the standard's name for the external procedure behind p.
func (b binding) specificName(p *spec.Procedure) string {
	switch {
	case b == legacy:
		return p.Name
	case b == f08Descriptors && slices.ContainsFunc(p.Params, isChoice):
		return p.Name + "_f08ts"
	}
	return p.Name + "_f08"
}

// parameters returns those that Fortran has, but for ierror.
func parameters(p *spec.Procedure) []spec.Param {
	return slices.DeleteFunc(p.Arguments(), func(a spec.Param) bool { return a.COnly })
}

func hasIerror(p *spec.Procedure) bool { return p.ReturnsError && !p.NoIerror }

// isFunction reports whether p has a result in Fortran too.
func isFunction(p *spec.Procedure) bool { return !p.ReturnsError && p.Result != "void" }

func isChoice(a spec.Param) bool { return a.Kind == spec.Buffer || a.Kind == spec.Memory }

// isDetached reports whether a returns a detached buffer, which only mpi_f08 can. Elsewhere it is an unused choice.
func isDetached(a spec.Param) bool {
	return a.Kind == spec.Returned && slices.Contains(a.Sentinels, "MPI_BUFFER_AUTOMATIC")
}

// hasPointerForm reports whether the mpi module also has p with a TYPE(C_PTR).
func hasPointerForm(p *spec.Procedure) bool {
	return slices.ContainsFunc(p.Params, func(a spec.Param) bool { return a.Kind == spec.Returned && !isDetached(a) })
}

// text collects lines.
type text struct{ strings.Builder }

func (t *text) line(format string, arguments ...any) { fmt.Fprintf(t, format+"\n", arguments...) }

// fill replaces each line @NAME@ of a template.
func fill(template string, parts map[string]string) string {
	var pairs []string
	for name, part := range parts {
		pairs = append(pairs, "@"+name+"@\n", part)
	}
	return strings.NewReplacer(pairs...).Replace(template)
}
