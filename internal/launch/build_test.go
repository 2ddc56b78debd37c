package launch_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

// withGo is a command that has the variables which the go command needs.
func withGo(t *testing.T, args ...string) *run {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("needs the go command")
	}
	r := command(t, args...)
	r.Env = append(os.Environ(), r.Env...)
	return r
}

// builtWithRace tells which of Go's caches is warm, since a cold build takes half a minute.
func builtWithRace() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func TestEveryRankLeavesItsCoverage(t *testing.T) {
	if builtWithRace() {
		t.Skip("needs a build without -race")
	}
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "new")
	withGo(t, "-n", "2", "-tags", "other,wanted", "-ldflags=-X main.word=set", "-coverpkg", "./testdata/flags", "-x", "GOCOVERDIR="+dir, "testdata/flags").ends(0).prints("set")
	counts, _ := filepath.Glob(dir + "/covcounters.*")
	// Building "go tool covdata" would take longer than all the rest.
	if meta, _ := filepath.Glob(dir + "/covmeta.*"); len(counts) != 2 || len(meta) != 1 {
		t.Errorf("the ranks left %q and %q", counts, meta)
	}
}

func TestARaceFailsTheJob(t *testing.T) {
	if !builtWithRace() {
		t.Skip("needs a build with -race")
	}
	t.Parallel()
	withGo(t, "-n", "2", "-race", "-tags=wanted", "./testdata/flags").ends(66, "DATA RACE", "rank 1")
}

func TestBuildFlagsThatCannotWorkAreRefused(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"-race true":                     `-race is a flag of "go build", but true is not a Go package or file`,
		"-mod=nonsense ./testdata/flags": "-mod=nonsense not supported",
	} {
		withGo(t, strings.Fields(line)...).ends(99, want)
	}
}
