package packages

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestJulia(t *testing.T) {
	library := filepath.Join(os.Getenv("COVEY_TEST_MPICH"), "lib/libmpi.so")
	beyondSample(t)
	need(t, "julia", library)
	eachJob(t, twoAndThree, func(j *job) {
		j.want(j.onCovey("julia", "--threads=3", testdata(t, "tasks.jl"), library), fmt.Sprint(j.ranks, " ranks took part"))
	})
}
