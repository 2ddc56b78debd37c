package packages

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var number = regexp.MustCompile(`-?\d+(\.\d*)?([eE][-+]?\d+)?`)

// wantClose compares the numbers in two texts. A sum of three ranks' terms may round otherwise in
// another MPI, so each may differ by a share of its size, or of 1 if it is smaller.
func (j *job) wantClose(got, want string, share float64) {
	j.t.Helper()
	a, b := number.FindAllString(got, -1), number.FindAllString(want, -1)
	if len(a) != len(b) || len(a) == 0 {
		j.t.Fatalf("got\n%s\nwant\n%s", tail(got), tail(want))
	}
	worst := 0.0
	for i := range a {
		x, _ := strconv.ParseFloat(a[i], 64)
		y, _ := strconv.ParseFloat(b[i], 64)
		if worst = max(worst, math.Abs(x-y)/max(math.Abs(y), 1)); worst > share {
			j.t.Fatalf("number %d is %s, want %s", i, a[i], b[i])
		}
	}
	j.t.Logf("%d numbers differ by at most %.1g", len(a), worst)
}

// asOnOpenMPI has simulate return its results on Covey and on Open MPI, which must agree.
func asOnOpenMPI(t *testing.T, share float64, simulate func(j *job, launch func(...string) string) string) {
	need(t, "mpiexec.openmpi")
	own := map[int]string{}
	eachJob(t, twoAndThree, func(j *job) {
		if own[j.ranks] == "" {
			other := &job{t: j.t, ranks: j.ranks, dir: j.t.TempDir()}
			own[j.ranks] = simulate(other, other.onOpenMPI)
		}
		j.wantClose(simulate(j, j.onCovey), own[j.ranks], share)
	})
}

func TestLAMMPS(t *testing.T) {
	beyondSample(t)
	need(t, "lmp")
	asOnOpenMPI(t, 1e-10, func(j *job, launch func(...string) string) string {
		output := launch("lmp", "-in", testdata(t, "salt.lmp"))
		j.want(output, fmt.Sprintf("on %d procs", j.ranks))
		return j.find(output, `(?s)Step(.*)Loop time`) + j.read("atoms.dump")
	})
}

func TestGROMACS(t *testing.T) {
	beyondSample(t)
	need(t, "gmx_d", "gmx_mpi_d")
	asOnOpenMPI(t, 1e-8, func(j *job, launch func(...string) string) string {
		j.write("topol.top", j.read(testdata(t, "water.top")))
		j.do("gmx_d", "solvate", "-cs", "-box", "4.5", "2", "2", "-o", "conf.gro", "-p")
		j.do("gmx_d", "grompp", "-f", testdata(t, "water.mdp"))
		j.want(launch("gmx_mpi_d", "mdrun", "-reprod", "-npme", "0"), fmt.Sprintf("Using %d MPI processes", j.ranks))
		j.stdin = "Potential\nKinetic-En.\nPressure\n"
		j.do("gmx_d", "energy", "-xvg", "none")
		return j.read("energy.xvg") + j.read("confout.gro")
	})
}

func TestOpenFOAM(t *testing.T) {
	const cavity = "/usr/share/doc/openfoam-examples/examples/incompressible/icoFoam/cavity/cavity"
	beyondSample(t)
	need(t, "icoFoam", cavity)
	asOnOpenMPI(t, 1e-6, func(j *job, launch func(...string) string) string {
		j.env = []string{"WM_PROJECT_DIR=/usr/share/openfoam"}
		j.do("cp", "-r", cavity+"/.", ".")
		j.write("system/decomposeParDict", fmt.Sprintf("FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }\n"+
			"numberOfSubdomains %d; method simple; coeffs { n (%[1]d 1 1); }\n", j.ranks))
		j.do("blockMesh")
		j.do("decomposePar")
		j.want(launch("icoFoam", "-parallel"), fmt.Sprint("nProcs : ", j.ranks))
		var fields strings.Builder
		for rank := range j.ranks {
			for _, field := range []string{"U", "p"} {
				fields.WriteString(j.read(fmt.Sprintf("processor%d/0.5/%s", rank, field)))
			}
		}
		return fields.String()
	})
}
