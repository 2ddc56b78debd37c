package ofi

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A network starts jobs whose ranks talk only through one provider.
type network struct {
	bin, library, provider string
}

func (n network) command(ranks int, args string) string {
	return fmt.Sprintf("covey run --timeout 3m --iface lo,d0 --shared-memory=false --libfabric '%s' --network 'ofi:%s' -n %d %s", n.library, n.provider, ranks, args)
}

// try runs a script that finds the programs of bin.
func try(t testing.TB, bin, script string) (string, error) {
	ctx, stop := context.WithTimeout(t.Context(), 4*time.Minute)
	defer stop()
	cmd := exec.CommandContext(ctx, "sh", "-ec", script)
	// A site may have chosen the monitor that misses raw system calls.
	cmd.Env = []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "TMPDIR=" + t.TempDir(), "FI_MR_CACHE_MONITOR=memhooks", "FI_MR_CACHE_MAX_COUNT=1024"}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func run(t testing.TB, bin, script string) string {
	t.Helper()
	output, err := try(t, bin, script)
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return output
}

func wantAll(t *testing.T, output string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(output, want) {
			t.Errorf("no %q in:\n%s", want, output)
		}
	}
}

// counts are what one rank logs under --verbose.
type counts struct {
	device                               string
	sent, staged, read, written, atomics int
}

var countsLine = regexp.MustCompile(`used (.*): copied (\d+) bytes of messages and (\d+) of gets and puts; read (\d+) and wrote (\d+) with no copy; did (\d+) atomics`)

func countsIn(t *testing.T, output string, ranks int) (all []counts) {
	t.Helper()
	for _, match := range countsLine.FindAllStringSubmatch(output, -1) {
		c := counts{device: match[1]}
		for i, field := range []*int{&c.sent, &c.staged, &c.read, &c.written, &c.atomics} {
			*field, _ = strconv.Atoi(match[2+i])
		}
		all = append(all, c)
	}
	if len(all) != ranks {
		t.Fatalf("%d of %d ranks logged their counts:\n%s", len(all), ranks, output)
	}
	return all
}

const mebibyte = 1 << 20

// checkNoCopies has each rank receive two long messages and do one long put.
func (n network) checkNoCopies(t *testing.T) {
	for _, c := range countsIn(t, run(t, n.bin, n.command(2, "--verbose exercise long puts")), 2) {
		if !strings.HasPrefix(c.device, n.provider) || c.read != 2*mebibyte || c.written != mebibyte || c.sent+c.staged > 4096 {
			t.Errorf("%+v", c)
		}
		t.Logf("%+v", c)
	}
}

func (n network) checkTraffic(t *testing.T) {
	run(t, n.bin, n.command(3, "exercise messages windows released computing fault"))
}

func (n network) checkRemapping(t *testing.T) {
	for _, c := range countsIn(t, run(t, n.bin, n.command(2, "--verbose remap")), 2) {
		if c.read != 5*mebibyte || c.written != mebibyte {
			t.Errorf("the program's own pages were not used: %+v", c)
		}
	}
}

// buildExercise builds with cgo, unlike package build.
func buildExercise(t testing.TB, dir string) {
	if output, err := exec.Command("go", "build", "-ldflags=-w", "-o", filepath.Join(dir, "exercise"), "./testdata/exercise").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
