package survive

import (
	"context"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/test/build"
)

var (
	runs      = flag.Int("runs", 48, "how many jobs the soak runs")
	firstSeed = flag.Int("seed", 0, "the seed of the first")
	binaries  string
)

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "soak" {
		seed, _ := strconv.Atoi(os.Args[2])
		scenarioOf(seed).play()
		return
	}
	if len(os.Args) == 2 && programs[os.Args[1]] != nil {
		mpi.Main(programs[os.Args[1]])
		return
	}
	var err error
	if binaries, err = os.MkdirTemp("", "covey"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaries)
	if err := build.Covey(binaries, "../../examples/survivor"); err != nil {
		panic(err)
	}
	m.Run()
}

// try runs a job under --survive, with dir as its every directory.
func try(t *testing.T, dir string, args ...string) (string, error) {
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	defer stop()
	cmd := exec.CommandContext(ctx, filepath.Join(binaries, "covey"), append([]string{"run", "--survive", "--iface", "lo", "--timeout", "60s"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + dir, "HOME=" + dir}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// launch runs a job that must succeed, draw no report and leave no file.
func launch(t *testing.T, args ...string) string {
	t.Helper()
	dir := t.TempDir()
	output, err := try(t, dir, args...)
	if left, _ := os.ReadDir(dir); err != nil || len(left) > 0 || strings.Contains(output, "no progress") {
		t.Fatalf("%q: %v, and left %v\n%s", args, err, left, output)
	}
	return output
}

func TestTheExampleCarriesOn(t *testing.T) {
	for _, options := range [][]string{nil, {"--tcp"}, {"--check"}} {
		output := launch(t, append(options, "-n", "4", filepath.Join(binaries, "survivor"), "-below", "100000")...)
		for _, want := range []string{"worker 2 is lost", "9592 primes", "3 of 4 ranks"} {
			if !strings.Contains(output, want) {
				t.Errorf("%q: no %q in:\n%s", options, want, output)
			}
		}
	}
}

// A scenario is all that is random about one job.
type scenario struct {
	seed, ranks int
	options     []string
	// The first victim dies some time into a step, or while it joins if that is -1.
	// The second, if any, dies some time into the recovery.
	victims      []int
	step         int
	delays       [2]time.Duration
	inShrink     bool // and not in the agreement before
	takesItsHost bool
	// revokes is false in a job of collectives alone, which must end without that.
	revokes bool
}

func scenarioOf(seed int) scenario {
	rng := rand.New(rand.NewPCG(uint64(seed), 0))
	s := scenario{seed: seed, ranks: 2 + rng.IntN(5), step: rng.IntN(stepsPerRound) - 1, inShrink: rng.IntN(2) == 0, revokes: rng.IntN(3) > 0}
	s.victims = rng.Perm(s.ranks)[:min(1+rng.IntN(2), s.ranks-1)]
	for i := range s.delays {
		s.delays[i] = time.Duration(1 + rng.IntN(2000<<rng.IntN(9)))
	}
	switch seed % 8 {
	case 4, 5:
		s.options = []string{"--tcp", "--plaintext"}
	case 6, 7:
		// Ranks 0 and 1 share a host, and the rest another.
		s.ranks, s.options = max(s.ranks, 4), []string{"-launcher", "fork", "-H", "one:2,two:4"}
		if s.takesItsHost = seed%16 == 7; s.takesItsHost {
			s.victims, s.step = []int{0, 1}, max(s.step, 0)
		}
	}
	return s
}

var (
	pidLine     = regexp.MustCompile(`(?m)^pid (\d+)$`)
	historyLine = regexp.MustCompile(`(?m)^history .*$`)
)

func TestSoak(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*runs; seed++ {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			s := scenarioOf(seed)
			output := launch(t, append(s.options, "-n", strconv.Itoa(s.ranks), self(t), "soak", strconv.Itoa(seed))...)
			histories := historyLine.FindAllString(output, -1)
			if len(histories) != s.ranks-len(s.victims) || len(slices.Compact(histories)) != 1 {
				t.Errorf("%+v: the survivors do not all tell one story:\n%s", s, output)
			}
			for _, match := range pidLine.FindAllStringSubmatch(output, -1) {
				if pid, _ := strconv.Atoi(match[1]); !s.takesItsHost && syscall.Kill(pid, 0) == nil {
					t.Errorf("process %d is left", pid)
				}
			}
		})
	}
}
