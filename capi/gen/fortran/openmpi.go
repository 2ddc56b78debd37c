package fortran

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/covey-mpi/covey/capi/spec"
)

// openMPI describes the one library that stands for libmpi_mpifh, libmpi_usempi_ignore_tkr
// and libmpi_usempif08. It serves the mpif.h and modules of Open MPI 4 and 5.
func (g *generator) openMPI(f spec.Front) library {
	return library{
		bindings: []binding{legacy, f08Addresses}, symbols: openMPISymbols,
		calls:          map[string]string{"": "P", "P": "P"},
		noLargeCounts:  true,
		callbackModule: "mpi_f08_callbacks",
		extras: func(t *text) {
			g.writeOpenMPITypes(t)
			writeOpenMPISizeof(t)
			g.writeHandles(t, f, openMPIHandleSymbols)
			t.export("fortran_MPI_CXX_FLOAT_COMPLEX", openMPIHandleSymbols("MPI_CXX_COMPLEX")...)
		},
	}
}

func openMPIHandleSymbols(name string) []string {
	return []string{inModule("mpi_f08_types", name), "ompi_f08_" + strings.TrimSuffix(strings.ToLower(name), "_t")}
}

// persistentCollective matches the procedures that Open MPI 4 has as extensions.
var persistentCollective = regexp.MustCompile(`(?i)(barrier|bcast|gather|scatter|alltoall|reduce|scan)\w*_init(_f08)?$`)

func openMPISymbols(b binding, name string) (symbols []string) {
	names := []string{name}
	if persistentCollective.MatchString(name) {
		names = append(names, strings.Replace(name, "MPI_", "MPIX_", 1))
	}
	for _, name := range names {
		if b != legacy {
			symbols = append(symbols, strings.ToLower(name)+"_")
			continue
		}
		symbols = append(append(symbols, everySpelling(name)...), name+"_f", name+"_f08")
		if name[0] != 'P' {
			symbols = append(symbols, "o"+strings.ToLower(name)+"_f")
		}
	}
	return symbols
}

// writeOpenMPITypes writes the types of handles and their comparisons, which version 5 has moved to mpi_types.
func (g *generator) writeOpenMPITypes(t *text) {
	writeCPointerTypes(t, "mpi_f08_types")
	for _, module := range []string{"mpi_f08_types", "mpi_types"} {
		g.writeTypes(t, module)
		for _, handleType := range g.handleTypes() {
			t.export("handles_equal", inModule(module, "ompi_"+shortName(handleType)+"_op_eq"))
			t.export("handles_differ", inModule(module, "ompi_"+shortName(handleType)+"_op_ne"))
		}
	}
}

// openMPISizeofs has the types in the names of MPI_SIZEOF's specific procedures.
var openMPISizeofs = []struct {
	name string
	size int
}{
	{"character", 1}, {"logical", 4}, {"int8", 1}, {"int16", 2}, {"int32", 4}, {"int64", 8},
	{"real32", 4}, {"real64", 8}, {"real128", 16}, {"complex32", 8}, {"complex64", 16}, {"complex128", 32},
}

func writeOpenMPISizeof(t *text) {
	const highestRank = 15
	for _, s := range openMPISizeofs {
		for rank := range highestRank + 1 {
			symbol := fmt.Sprintf("mpi_sizeof_%s_r%d_", s.name, rank)
			if rank == 0 {
				symbol = "mpi_sizeof_" + s.name + "_scalar_"
			}
			t.export(sizeofFunction(s.size), symbol, "p"+symbol)
		}
	}
}
