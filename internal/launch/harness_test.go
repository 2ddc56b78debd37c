package launch_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/covey-mpi/covey/internal/launch"
	"github.com/covey-mpi/covey/internal/launch/agent"
	"github.com/covey-mpi/covey/internal/launch/cmdline"
	"github.com/covey-mpi/covey/internal/launch/tree"
)

// testTimeout bounds what should take milliseconds, on a machine that may be overloaded.
const testTimeout = time.Minute

var self, _ = os.Executable()

// TestMain lets this program be the launcher, its agents and its ranks.
func TestMain(m *testing.M) {
	var code int
	var err error
	switch args := append(os.Args[1:], ""); args[0] {
	case "launch":
		var spec *launch.Spec
		if spec, err = cmdline.Parse(os.Args[2:]); err == nil {
			code, err = launch.Run(spec)
		}
	case tree.AgentFlag:
		err = agent.Main(args[1])
	case "rank":
		err = playRank(args[1], args[2:])
	default:
		code = m.Run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 99
	}
	os.Exit(code)
}

// remote stands in for ssh. It gives a shell on this machine with a fresh
// environment, a chatty login script and HOST set, unless the host is "down".
const remote = `sh -c '[ $0 = down ] && { echo no route to host >&2; exit 255; }; printf "Welcome\nto $0"; ` +
	`cd /; exec env -i HOST=$0 PARENT="$HOST" PATH="$PATH" TMPDIR="$TMPDIR" GORACE="$GORACE" "$@"'`

// places are the ways in which a job's three ranks may be spread.
var places = map[string][]string{
	"here":   {"-n", "3"},
	"stream": {"--remote", remote, "-H", "a,b,c", "--fanout", "1"},
	"udp":    {"--remote", remote, "-H", "a,b:2", "--oob", "udp", "--iface", loopback},
}

// everywhere runs a test for each of the places.
func everywhere(t *testing.T, test func(t *testing.T, command func(args ...string) *run)) {
	t.Parallel()
	for name, place := range places {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, func(args ...string) *run { return command(t, slices.Concat(place, args)...) })
		})
	}
}

// A run is one launcher.
type run struct {
	*exec.Cmd
	t           *testing.T
	temp        string
	lines       *bufio.Reader
	out, errors string
	stderr      bytes.Buffer
}

// command prepares a launcher with no HOME, and a TMPDIR that it must leave empty.
func command(t *testing.T, args ...string) *run {
	ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
	t.Cleanup(cancel)
	r := &run{Cmd: exec.CommandContext(ctx, self, append([]string{"launch"}, args...)...), t: t, temp: t.TempDir()}
	r.Env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + r.temp, "GORACE=atexit_sleep_ms=0"}
	r.Stderr, r.WaitDelay = &r.stderr, time.Second
	return r
}

func (r *run) start() *run {
	r.t.Helper()
	out, err := r.StdoutPipe()
	if err == nil {
		err = r.Start()
	}
	if err != nil {
		r.t.Fatal(err)
	}
	r.lines = bufio.NewReader(out)
	return r
}

// words reads n lines, and returns their words.
func (r *run) words(n int) (words []string) {
	r.t.Helper()
	for range n {
		line, err := r.lines.ReadString('\n')
		if err != nil {
			_ = r.Wait()
			r.t.Fatalf("after %q: %v\n%s", words, err, &r.stderr)
		}
		words = append(words, strings.Fields(line)...)
	}
	return words
}

// ends checks the exit code, and that standard error holds each phrase.
func (r *run) ends(code int, phrases ...string) *run {
	r.t.Helper()
	if r.Process == nil {
		r.start()
	}
	out, _ := io.ReadAll(r.lines)
	_ = r.Wait()
	r.out, r.errors = string(out), r.stderr.String()
	if got := r.ProcessState.ExitCode(); got != code {
		r.t.Fatalf("exit code %d, want %d\n%.2000s\n%.2000s", got, code, r.out, r.errors)
	}
	for _, phrase := range phrases {
		if !strings.Contains(r.errors, phrase) {
			r.t.Errorf("standard error lacks %q:\n%.2000s", phrase, r.errors)
		}
	}
	eventually(r.t, "temporary files are gone", func() bool {
		left, _ := os.ReadDir(r.temp)
		return len(left) == 0
	})
	return r
}

// prints checks the lines of standard output, in any order.
func (r *run) prints(lines ...string) {
	r.t.Helper()
	got := strings.Split(strings.TrimSuffix(r.out, "\n"), "\n")
	slices.Sort(got)
	if slices.Sort(lines); !slices.Equal(got, lines) {
		r.t.Errorf("printed %.200q, want %.200q", got, lines)
	}
}

func (r *run) signal(sig syscall.Signal) *run {
	if err := r.Process.Signal(sig); err != nil {
		r.t.Fatal(err)
	}
	return r
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(testTimeout); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never: %s", what)
		}
	}
}

func kill(t *testing.T, pid string, sig syscall.Signal) {
	if n, _ := strconv.Atoi(pid); n <= 1 || syscall.Kill(n, sig) != nil {
		t.Fatalf("cannot signal %q", pid)
	}
}

// state returns a process's state letter, or "Z" if it is gone.
func state(pid string) string {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	if err != nil {
		return "Z"
	}
	return string(stat[bytes.LastIndexByte(stat, ')')+2])
}

func allGone(t *testing.T, pids []string) {
	t.Helper()
	for _, pid := range pids {
		eventually(t, "process "+pid+" is gone", func() bool { return state(pid) == "Z" })
	}
}

func needLinux(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux's /proc")
	}
}

var loopback = map[bool]string{true: "lo", false: "lo0"}[runtime.GOOS == "linux"]
