package packages

import (
	"fmt"
	"strings"
	"testing"
)

func TestNetPIPE(t *testing.T) {
	for _, program := range []string{"NPopenmpi", "NPmpich2"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			need(t, program)
			eachJob(t, []int{2}, func(j *job) {
				output := j.onCovey(program, "-i", "-n", "5", "-u", "1048576")
				if j.want(output, `786433 bytes .* Integrity check passed`); strings.Contains(output, "failed") {
					j.t.Error(output)
				}
			})
		})
	}
}

func TestHPCChallenge(t *testing.T) {
	const example = "/usr/share/doc/hpcc/examples/_hpccinf.txt"
	beyondSample(t)
	need(t, "hpcc", example)
	eachJob(t, twoAndThree, func(j *job) {
		grid := strings.NewReplacer("2            Ps", "1 Ps", "2            Qs", fmt.Sprint(j.ranks, " Qs"))
		j.write("hpccinf.txt", grid.Replace(j.read(example)))
		j.onCovey("hpcc")
		output := j.read("hpccoutf.txt")
		j.want(output, "(?m)^Success=1$", fmt.Sprintf("(?m)^HPL_npcol=%d$", j.ranks),
			"MPIRandomAccess_Errors=0\n", "MPIRandomAccess_LCG_Errors=0\n", "PTRANS_residual=0\n", `MPIFFT_maxErr=[\d.]+e-1[3-6]`)
		if strings.Contains(output, "FAILED") {
			j.t.Error(output)
		}
	})
}
