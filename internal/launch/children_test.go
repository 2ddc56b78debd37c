package launch_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/covey-mpi/covey/internal/launch/tree"
)

// afterRank is a command that waits until the shell that started it has been reaped.
const afterRank = `while kill -0 $$ 2>/dev/null; do sleep 0.02; done; sleep 0.7`

func TestChildrenFinishAfterTheirRank(t *testing.T) {
	everywhere(t, func(t *testing.T, command func(...string) *run) {
		dir := t.TempDir()
		r := command("--grace", "1m", "-wdir", dir, "sh", "-c",
			`(`+afterRank+`; echo saved >$COVEY_RANK) >/dev/null 2>&1 & (`+afterRank+`; echo late) &`).ends(0)
		r.prints("late", "late", "late")
		for _, rank := range []string{"0", "1", "2"} {
			if text, err := os.ReadFile(filepath.Join(dir, rank)); string(text) != "saved\n" || r.errors != "" {
				t.Errorf("rank %s saved %q (%v); %s", rank, text, err, r.errors)
			}
		}
	})
}

func TestChildrenFinishAfterARankThatFailsLate(t *testing.T) {
	t.Parallel()
	command(t, "-n", "2", "sh", "-c", `(`+afterRank+`; echo child) & exec "$0" rank late`, self).ends(3).prints("saved", "child", "child")
}

// Its log is wanted most of all.
func TestChildrenFinishAfterARankThatFailsTheJob(t *testing.T) {
	everywhere(t, func(t *testing.T, command func(...string) *run) {
		command("--grace", "1m", "sh", "-c", `[ $COVEY_RANK = 2 ] || exec sleep 600; (`+afterRank+`; echo child) & exit 3`).ends(3).prints("child")
	})
}

func TestAChildThatOutlastsTheGraceIsNamed(t *testing.T) {
	needLinux(t)
	everywhere(t, func(t *testing.T, command func(...string) *run) {
		r := command("--grace", "1", "sh", "-c", "sleep 600 >/dev/null 2>&1 & echo $!").start()
		pids := r.words(3)
		r.ends(0, "rank 2 on ", "(pid "+pids[0]+") running, which was killed after 1s")
		allGone(t, pids)
	})
}

func TestAChildOutsideTheGroupKeepsTheOutputForTheGrace(t *testing.T) {
	needLinux(t) // for setsid
	t.Parallel()
	command(t, "-n", "1", "--grace", "1m", "sh", "-c", `setsid sh -c "`+afterRank+`; echo late" &`).ends(0).prints("late")
	r := command(t, "-n", "1", "--grace", "1", "setsid", "--fork", "sh", "-c", "echo $$; exec sleep 60").start()
	defer kill(t, r.words(1)[0], syscall.SIGKILL)
	r.ends(0, "holding its output")
}

// The grace is longer than testTimeout.
func TestNobodyWaitsForWhatIsGoneOrDoomed(t *testing.T) {
	t.Parallel()
	if r := command(t, "-n", "2", "--grace", "1h", "sh", "-c", "true & (true &)").ends(0); r.errors != "" {
		t.Errorf("the launcher said %s", r.errors)
	}
	command(t, "-n", "1", "--grace", "1h", "sh", "-c", "trap '' TERM; sleep 600 & kill -KILL $$").ends(137)
}

// The ranks themselves kill the launcher, which is then still starting the others.
func TestChildrenEndWithALauncherThatHasJustBegun(t *testing.T) {
	needLinux(t)
	t.Parallel()
	for range 10 {
		dir := t.TempDir()
		const script = `env -i sleep 600 & echo $! >>pids; kill -KILL $LAUNCHER; wait`
		r := command(t, "-n", "8", "-wdir", dir, "sh", "-c", script)
		r.Path, r.Args = "/bin/sh", append([]string{"sh", "-c", `export LAUNCHER=$$; exec "$0" "$@"`}, r.Args...)
		r.ends(-1)
		pids, _ := os.ReadFile(filepath.Join(dir, "pids"))
		if allGone(t, strings.Fields(string(pids))); len(pids) == 0 {
			t.Fatal("no child was started")
		}
	}
}

func TestAChildWithNoDescriptorsEndsWithTheLauncher(t *testing.T) {
	needLinux(t) // for bash, which can close a descriptor above 9
	t.Parallel()
	r := command(t, "-n", "2", "--grace", "1h", "bash", "-c", `exec 10>&- 11>&- 12>&-; env -i sleep 600 >&- 2>&- & echo $!`).start()
	pids := r.words(2)
	r.signal(syscall.SIGKILL).ends(-1)
	allGone(t, pids)
}

func TestAnInnerJobEndsWithTheOuterLauncher(t *testing.T) {
	needLinux(t)
	t.Parallel()
	r := command(t, append([]string{"-n", "2", self, "launch", "-n", "2"}, family...)...).start()
	pids := r.words(4)
	r.signal(syscall.SIGKILL).ends(-1)
	allGone(t, pids)
}

// Other launchers have options of such names, and an agent removes its directory.
func TestAMistakenAgentOptionRemovesNothing(t *testing.T) {
	t.Parallel()
	for _, dir := range []string{t.TempDir(), filepath.Join(t.TempDir(), "covey.123456")} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		r := command(t)
		r.Args = []string{self, tree.AgentFlag, dir}
		r.ends(99, "not an option")
		if _, err := os.Stat(dir); err != nil {
			t.Error(err)
		}
	}
}
