package packages

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestMUMPS(t *testing.T) {
	const dir = "/usr/lib/mumps/"
	t.Parallel()
	for _, c := range []struct{ precision, input, solution string }{
		{"d", "real", "1 2 3 4 5"},
		{"s", "real", "1 2 3 4 5"},
		{"z", "cmplx", "1 0 2 0 3 0 4 0 5 0"},
		{"c", "cmplx", "1 0 2 0 3 0 4 0 5 0"},
	} {
		t.Run(c.precision, func(t *testing.T) {
			if c.precision != "d" {
				beyondSample(t)
			}
			program := dir + c.precision + "simpletest"
			need(t, program)
			eachJob(t, twoAndThree, func(j *job) {
				j.stdin = j.read(dir + "input_simpletest_" + c.input)
				output := j.onCovey(program)
				j.want(output, fmt.Sprintf(`#MPI = +%d,`, j.ranks))
				j.wantClose(j.find(output, "Solution is(.*)"), c.solution, 1e-5)
			})
		})
	}
}

var (
	grids = regexp.MustCompile(`(?im)^.*number of process(or)? grids.*\n.*\n.*`)
	// Each tester has its own way to report a failure: a word, a count, or a column of PBLAS's table.
	testerFailed = regexp.MustCompile(`(?m)^.*(\bFAILED *$|\d.*\bFAILED\b|\bFailed\b.*\d| [1-9]\d* +tests completed and failed|THERE WERE|\*{3} ERROR|^ +\| +P\w+ +\d+ +\d+ +[1-9]).*`)
	testerPassed = `PASSED|Passed|[1-9]\d* +tests completed and passed|NO ERRORS|\| +P\w+ +\d+ +[1-9]`
)

// TestScaLAPACK runs each tester on its own input, which is for 4 ranks. Where that input
// lists grids in the common way, the tester also runs on a row and a column of 2 and of 3 ranks.
func TestScaLAPACK(t *testing.T) {
	beyondSample(t)
	need(t, "cc")
	compiler := &job{t: t, dir: t.TempDir()}
	compiler.do("cc", "-shared", "-fPIC", "-o", "lacon.so", testdata(t, "lacon.c"))
	preload := []string{"LD_PRELOAD=" + filepath.Join(compiler.dir, "lacon.so")}
	for _, mpi := range []string{"mpich", "openmpi"} {
		t.Run(mpi, func(t *testing.T) {
			dirs, _ := filepath.Glob("/usr/lib/*/scalapack/" + mpi + "-tests")
			if dirs == nil {
				skip(t, "scalapack-mpi-test is not installed")
			}
			testers, _ := filepath.Glob(dirs[0] + "/x*")
			pblas, _ := filepath.Glob(dirs[0] + "/PBLAS/*tst")
			for _, tester := range append(testers, pblas...) {
				t.Run(filepath.Base(tester), func(t *testing.T) {
					if mpi == "openmpi" && strings.HasSuffix(tester, "heevr") {
						t.Skip("compares its uninitialized VL with itself, and finds a NaN there")
					}
					for ranks := 2; ranks <= 4; ranks++ {
						if ranks == 4 || listsGrids.MatchString(filepath.Base(tester)) {
							plainJob(t, ranks, func(j *job) {
								j.env = preload
								j.runTester(dirs[0], tester)
							})
						}
					}
				})
			}
		})
	}
}

var listsGrids = regexp.MustCompile(`^x.(lu|llt|inv|qr|ls|hrd|trd|brd|nep|evc)$|tst$`)

func (j *job) runTester(dir, tester string) {
	inputs, _ := filepath.Glob(dir + "/*.dat")
	more, _ := filepath.Glob(dir + "/*/*.dat")
	for _, input := range append(inputs, more...) {
		text := j.read(input)
		if j.ranks < 4 {
			text = grids.ReplaceAllString(text, fmt.Sprintf("2\n1 %d\n%[1]d 1", j.ranks))
		}
		j.write(filepath.Base(input), text)
	}
	j.aborts = strings.HasSuffix(tester, "btest") // the last test of the BLACS is that of BLACS_ABORT
	output := j.onCovey(tester)
	if j.aborts {
		j.want(output, "The final auxiliary test", "MPI_Abort was called with code -1")
		output = strings.ReplaceAll(output, " 0 FAILED.", "")
	}
	if j.want(output, testerPassed); strings.Contains(output, "ILLEGAL GRID") {
		j.t.Error("a grid was skipped:\n", tail(output))
	}
	for _, line := range testerFailed.FindAllString(output, 5) {
		j.t.Error(line)
	}
}
