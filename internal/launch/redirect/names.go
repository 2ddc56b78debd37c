package redirect

import (
	"slices"
	"strings"

	"github.com/covey-mpi/covey/internal/launch/linkage"
)

// The auditor's search.c reads names in the same way, and test/redirect compares the two.

const (
	standardLibrary = "libmpi_abi.so.1"
	fortranLibrary  = "libcovey_fortran.so.1"
	engineLibrary   = "libcovey_engine.so"
)

// usualName returns a library's name without a minor version, a vendor's suffix or a wheel's
// hash. It returns "" unless the name may be that of an MPI's library.
func usualName(name string) string {
	stem, extension, _ := strings.Cut(name, ".")
	if !strings.HasPrefix(stem, "libmpi") && stem != "libcovey_fortran" || extension != "so" && !strings.HasPrefix(extension, "so.") {
		return ""
	}
	words := strings.Split(stem, "-")
	if i := slices.IndexFunc(words, isHash); i >= 0 {
		stem = strings.Join(words[:i], "-")
	}
	for _, suffix := range []string{"gnu", "cray", "intel", "nvidia", "aocc", "amd", "ibm"} {
		if before, _, found := strings.Cut(stem+"_", "_"+suffix+"_"); found {
			stem = before
		}
	}
	parts := strings.Split(extension, ".")
	return stem + "." + strings.Join(parts[:min(len(parts), 2)], ".")
}

func isHash(word string) bool { return len(word) == 8 && strings.Trim(word, "0123456789abcdef") == "" }

func isStandard(name string) bool {
	usual := usualName(name)
	return usual == standardLibrary || usual == "libmpi_abi.so"
}

// isMPI reports whether a name is that of an MPI's C library, which its other libraries all need.
func isMPI(name string) bool {
	stem, _, _ := strings.Cut(usualName(name), ".")
	return slices.Contains([]string{"libmpi", "libmpich", "libmpi_abi"}, stem)
}

// replacement returns Covey's file for a library, or "".
func (in Installation) replacement(name string) string {
	usual := usualName(name)
	folders := []string{mpichFolder, openMPIFolder}
	switch {
	case in == "" || usual == "":
		return ""
	case isStandard(name):
		usual, folders = standardLibrary, []string{""}
	case usual == fortranLibrary:
		folders = []string{""}
	case strings.HasSuffix(usual, ".so"):
		return ""
	}
	for _, folder := range folders {
		if path := in.path(folder, usual); exists(path) {
			return path
		}
	}
	return ""
}

// An abi is a family of MPIs whose programs are interchangeable.
type abi struct {
	name     string
	launcher string
	folder   string // of Covey's libraries for it, beside those of the standard ABI
}

var (
	standardABI  = &abi{name: "the standard ABI", launcher: "its own MPI's launcher"}
	mpichABI     = &abi{"MPICH's ABI", "its own MPI's mpiexec", mpichFolder}
	openMPIABI   = &abi{"Open MPI", "Open MPI's mpirun", openMPIFolder}
	otherOpenMPI = &abi{name: "an Open MPI other than 3.x to 5.x", launcher: "Open MPI's mpirun"}
	unknownABI   = &abi{name: "an MPI whose ABI is unknown", launcher: "its own MPI's launcher"}
)

// abiOf returns the ABI of an MPI's library. Open MPI's other versions have names that
// other MPIs have too, so they are known by the symbols that their programs use.
func abiOf(name string, asker *linkage.Object) *abi {
	switch usual := usualName(name); {
	case isStandard(name):
		return standardABI
	case strings.HasSuffix(usual, ".so.40"):
		return openMPIABI
	case strings.HasPrefix(usual, "libmpi.so") && asker.Mentions("ompi_mpi_"):
		return otherOpenMPI
	case strings.HasSuffix(usual, ".so.12"):
		return mpichABI
	}
	return unknownABI
}

// isMPISymbol reports whether a symbol is one that an MPI would define, for C, C++ or Fortran.
func isMPISymbol(name string) bool {
	name = strings.ToLower(name)
	prefixes := []string{"mpi", "pmpi", "qmpi", "ompi_", "i_mpi_", "__mpi_", "__pmpi_", "_zn3mpi", "_znk3mpi", "_zn4pmpi", "_ztvn3mpi", "_ztin3mpi"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
