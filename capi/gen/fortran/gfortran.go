package fortran

import (
	"slices"
	"strings"

	"github.com/covey-mpi/covey/capi/spec"
)

// inModule returns gfortran's symbol for a procedure, variable or constant of a module.
func inModule(module, name string) string { return "__" + module + "_MOD_" + strings.ToLower(name) }

// shortName turns MPI_Comm into comm.
func shortName(handleType string) string {
	return strings.ToLower(strings.TrimPrefix(handleType, "MPI_"))
}

// writeTypes writes what a module exports of its handle types and of MPI_Status.
func (g *generator) writeTypes(t *text, module string) {
	for _, name := range g.handleTypes() {
		writeType(t, module, module+"_Mpi_"+shortName(name), "MPI_Fint")
	}
	writeType(t, module, module+"_Mpi_status", "MPI_Status")
}

// writeCPointerTypes writes what a module exports of ISO_C_BINDING's types, if it uses them.
func writeCPointerTypes(t *text, module string) {
	writeType(t, module, "__iso_c_binding_C_ptr", "intptr_t")
	writeType(t, module, "__iso_c_binding_C_funptr", "intptr_t")
}

// writeType writes what polymorphic variables need of a derived type. Its full name begins with the module that declares it.
func writeType(t *text, module, fullName, cType string) {
	var hash uint32 // gfortran's, which older versions compare in SELECT TYPE
	if !strings.HasPrefix(fullName, "__iso_c_binding") {
		for _, c := range []byte(fullName) {
			hash = hash*65599 + uint32(c)
		}
	}
	t.line("DERIVED_TYPE(__%s_MOD_, %s, %s, %d)", module, fullName, cType, hash%100_000_000)
}

// writeHandles writes mpi_f08's predefined handles, which a program may pass by their addresses in the module.
func (g *generator) writeHandles(t *text, f spec.Front, symbols func(name string) []string) {
	types := g.handleTypes()
	for _, group := range f.Groups {
		for _, c := range group.Constants {
			if v := f.Values[c.Name]; slices.Contains(types, group.Cast) && !v.Lacking {
				t.line("static const MPI_Fint fortran_%s = %d;", c.Name, v.Number)
				t.export("fortran_"+c.Name, symbols(c.Name)...)
			}
		}
	}
}
