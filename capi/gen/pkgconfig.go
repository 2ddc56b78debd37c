package main

import (
	"fmt"

	"github.com/covey-mpi/covey/internal/version"
)

// pkgconfigFiles returns Covey's own file, and those under the names that build systems try for any MPI.
// The Makefile installs Fortran's only with the compiled modules that it names.
func pkgconfigFiles() map[string][]byte {
	file := func(includes, libraries string) []byte {
		return fmt.Appendf(nil, `prefix=${pcfiledir}/../..
includedir=${prefix}/include
libdir=${prefix}/lib

Name: Covey
Description: MPI 5.0 with the standard ABI
Version: %s
Cflags: %s-I${includedir}
Libs: -L${libdir} -Wl,-rpath,${libdir} %s-lmpi_abi
`, version.Number, includes, libraries)
	}
	const modules = "${libdir}/covey/modules"
	files := map[string][]byte{"mpi-fort.pc": file("-I"+modules+" ", "-L"+modules+" -lcovey_modules -lcovey_fortran ")}
	for _, name := range []string{"covey", "mpi", "mpi-c", "mpi-cxx"} {
		files["lib/pkgconfig/"+name+".pc"] = file("", "")
	}
	return files
}
