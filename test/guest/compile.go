package guest

import (
	"testing"

	"github.com/covey-mpi/covey/test/build"
)

// CompileC puts the C library, and the program of testdata/NAME.c, into the directory of
// [Machine.Build]. It needs make and cc.
func CompileC(t *testing.T, dir, name string) {
	prefix := build.Prefix()
	if prefix == "" {
		prefix = t.TempDir()
		Shell(t, "make -C ../.. install PREFIX='%s'", prefix)
	}
	Shell(t, `cp -P '%[1]s'/lib/lib* '%[2]s'
		cc -Wall -I '%[1]s/include' testdata/%[3]s.c -o '%[2]s/%[3]s' -L '%[2]s' -lmpi_abi -Wl,-rpath,%[4]s`, prefix, dir, name, Bin)
}
