package fortran

import (
	"strings"

	"github.com/covey-mpi/covey/capi/spec"
)

// mpich describes libmpifort. It serves the mpif.h and modules of MPICH 4 and 5, and Intel MPI's mpif.h and mpi.
func (g *generator) mpich(f spec.Front) library {
	return library{
		bindings: []binding{legacy, f08Descriptors}, symbols: mpichSymbols,
		calls:          map[string]string{"": "", "P": ""},
		plainHandles:   true,
		callbackModule: "mpi_f08_callbacks",
		extras: func(t *text) {
			writeMPICHExtensions(t)
			g.writeMPICHTypes(t)
			writeMPICHSizeof(t)
			g.writeHandles(t, f, func(name string) []string { return []string{inModule("mpi_f08_compile_constants", name)} })
		},
	}
}

func mpichSymbols(b binding, name string) []string {
	if b == legacy {
		return everySpelling(name)
	}
	symbol := strings.NewReplacer("pmpi_", "pmpir_", "pmpix_", "pmpixr_").Replace(strings.ToLower(name)) + "_"
	stem := strings.TrimSuffix(name, "_f08")
	switch {
	case strings.HasSuffix(stem, "MPI_Pcontrol"): // writeMPICHExtensions has it
		return nil
	case strings.HasSuffix(stem, "_f082f"), strings.HasSuffix(stem, "_f2f08"): // C's status has the same layout
		return []string{inModule("mpi_f08_types", stem), inModule("mpi_f08_types", strings.NewReplacer("_f082f", "_f082c", "_f2f08", "_c2f08").Replace(stem))}

	// MPICH 4.0 has other names for these.
	case strings.Contains(symbol, "_c_f08"):
		return []string{symbol, strings.Replace(symbol, "_c_f08", "_f08", 1) + "large_"}
	case strings.Contains(symbol, "_remove_error_"):
		return []string{symbol, strings.Replace(symbol, "_remove_", "_delete_", 1)}
	}
	return []string{symbol}
}

// writeMPICHExtensions names the functions of capi/front/mpich/fortran_extensions.h.
func writeMPICHExtensions(t *text) {
	t.line(`#include "fortran_extensions.h"`)
	t.export("pcontrol_f08", "mpi_pcontrol_f08_", "pmpir_pcontrol_f08_")
	for _, name := range []string{"MPIX_Query_cuda_support", "MPIX_Query_hip_support", "MPIX_Query_ze_support", "MPIX_GPU_query_support"} {
		for _, prefix := range prefixes {
			t.export("entry_"+name, append(mpichSymbols(legacy, prefix+name), mpichSymbols(f08Descriptors, prefix+name+"_f08")...)...)
		}
	}
}

// writeMPICHTypes writes the types of handles, their conversions, and their comparisons with each other and with integers.
func (g *generator) writeMPICHTypes(t *text) {
	g.writeTypes(t, "mpi_constants")
	g.writeTypes(t, "mpi_f08_types")
	writeCPointerTypes(t, "mpi_c_interface_types")
	writeType(t, "mpi_c_interface_types", "mpi_c_interface_types_C_status", "MPI_Status")
	t.export("assign_status", inModule("mpi_f08_types", "mpi_status_c_assign_f08"), inModule("mpi_f08_types", "mpi_status_f08_assign_c"))
	for _, handleType := range g.handleTypes() {
		t.export("same_handle", inModule("mpi_f08_types", handleType+"_c2f"), inModule("mpi_f08_types", handleType+"_f2c"))
		for _, o := range []struct{ function, suffix string }{{"handles_equal", "eq"}, {"handles_differ", "neq"}} {
			short := shortName(handleType) + o.suffix
			t.export(o.function, inModule("mpi_constants", short), "mpi_constants_mp_"+short+"_") // the latter is Intel Fortran's
			for _, suffix := range []string{o.suffix, "f08_" + o.suffix + "_f", "f_" + o.suffix + "_f08"} {
				t.export(o.function, inModule("mpi_f08_types", handleType+"_"+suffix))
			}
		}
	}
}

// mpichSizeofs has the endings of the specific procedures of MPI_SIZEOF, by size.
var mpichSizeofs = []struct {
	size     int
	mpi, f08 string
}{
	{1, "ch ch1 i1", "character xint8"},
	{2, "i2", "xint16"},
	{4, "i i4 l l4 r r4", "logical xint32 xreal32"},
	{8, "cx cx8 d i8 r8", "xcomplex32 xint64 xreal64"},
	{16, "cx16", "xcomplex64 xreal128"},
	{32, "", "xcomplex128"},
}

func writeMPICHSizeof(t *text) {
	for _, s := range mpichSizeofs {
		for ending := range strings.FieldsSeq(s.mpi) {
			t.export(sizeofFunction(s.size), inModule("mpi_sizeofs", "mpi_sizeof_"+ending), inModule("mpi_sizeofs", "mpi_sizeof_"+ending+"v"))
		}
		for ending := range strings.FieldsSeq(s.f08) {
			t.export(sizeofFunction(s.size), inModule("mpi_f08_types", "mpi_sizeof_"+ending))
		}
	}
}
