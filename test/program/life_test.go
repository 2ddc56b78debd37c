package program

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/covey-mpi/covey/mpi"
)

// embedded are the programs that call Run. Each rank then prints what that returned.
var embedded = map[string]func(ctx context.Context, c *mpi.Comm) error{
	"run-error": lastRankFails(func() error { return errors.New("the disk is on fire") }),
	"run-panic": lastRankFails(func() error { panic("a bad index") }),
	"run-crash": lastRankFails(func() error { return syscall.Kill(os.Getpid(), syscall.SIGKILL) }),
	"run-crash-in-a-long-message": func(_ context.Context, c *mpi.Comm) (err error) {
		if c.Rank() == 1 {
			time.AfterFunc(30*time.Millisecond, func() { _ = syscall.Kill(os.Getpid(), syscall.SIGKILL) })
		}
		for data := make([]byte, 16<<20); err == nil; {
			if c.Rank() == 1 {
				err = mpi.Send(c, data, 0, 0)
			} else {
				_, err = mpi.Recv(c, data, 1, 0)
			}
		}
		return err
	},
	"run-reuse": func(_ context.Context, c *mpi.Comm) (err error) {
		data := bytes.Repeat([]byte{1}, 32<<20)
		for start := time.Now(); err == nil; {
			switch c.Rank() {
			case 0:
				if err = waitErr(mpi.Isend(c, data, 1, 0)); err != nil {
					clear(data[len(data)/2:])
					time.Sleep(100 * time.Millisecond)
				}
			case 1:
				if _, err = mpi.Recv(c, data, 0, 0); err == nil && data[len(data)-1] != 1 {
					fmt.Println("received what was never sent")
				}
			default:
				time.Sleep(30*time.Millisecond - time.Since(start))
				err = errors.New("the disk is on fire")
			}
		}
		return err
	},
	"run-stubborn": func(_ context.Context, c *mpi.Comm) error {
		if c.Rank() == 1 {
			time.Sleep(time.Hour)
		}
		return errors.New("the disk is on fire")
	},
	"run-early": func(_ context.Context, c *mpi.Comm) error {
		if c.Rank() == 0 {
			return nil
		}
		return c.Barrier()
	},
	"run-manager": func(ctx context.Context, c *mpi.Comm) (err error) {
		if announce(c); c.Rank() == 0 {
			_, err = mpi.Recv(c, []int{0}, mpi.AnySource, 0)
		}
		<-ctx.Done()
		return err
	},
	"run-late": nil,
	"run-twice": func(ctx context.Context, _ *mpi.Comm) error {
		fmt.Println(mpi.Run(ctx, nil))
		return nil
	},
	"run-all-roots": func(_ context.Context, c *mpi.Comm) error { return mpi.Bcast(c, []int{1}, c.Rank()) },
	"run-loop": func(ctx context.Context, c *mpi.Comm) error {
		announce(c)
		for ctx.Err() == nil {
			_ = c.Barrier()
		}
		return nil
	},
	"run-idle": func(ctx context.Context, c *mpi.Comm) error {
		announce(c)
		return c.WithContext(ctx, func() error { return waitErr(mpi.Irecv(c, []int{0}, mpi.AnySource, 0)) })
	},
	"run-save-late": func(ctx context.Context, c *mpi.Comm) error {
		announce(c)
		if <-ctx.Done(); c.Rank() == 0 {
			time.Sleep(200 * time.Millisecond)
		}
		parts, err := mpi.GatherValue(c, c.Rank(), 0)
		fmt.Println("saved", parts, err)
		return errors.New("interrupted")
	},
}

func announce(c *mpi.Comm) {
	if c.Rank() == 0 {
		fmt.Println("ready")
	}
}

// lastRankFails has the other ranks wait in different ways.
func lastRankFails(fail func() error) func(context.Context, *mpi.Comm) error {
	return func(ctx context.Context, c *mpi.Comm) error {
		switch last := c.Size() - 1; c.Rank() {
		case last:
			return fail()
		case 0:
			return c.Barrier()
		case 1:
			return mpi.Ssend(c, []int{1}, last, 0)
		}
		<-ctx.Done()
		return nil
	}
}

func runEmbedded(f func(context.Context, *mpi.Comm) error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if f == nil { // It comes to Run only after the job has failed.
		terminated := make(chan os.Signal, 1)
		signal.Notify(terminated, syscall.SIGTERM)
		<-terminated
	}
	err := mpi.Run(ctx, f)
	time.Sleep(100 * time.Millisecond) // SIGTERM comes meanwhile.
	fmt.Printf("returned aborted=%v: %v\n", errors.Is(err, mpi.ErrProcAborted), err)
}

func countIn(t *testing.T, output string, counts map[string]int) {
	t.Helper()
	for text, count := range counts {
		if strings.Count(output, text) != count {
			t.Errorf("want %q %d times in:\n%s", text, count, output)
		}
	}
}

func TestRunReturnsOnEveryRank(t *testing.T) {
	const killing = "covey: killing"
	for _, c := range []struct {
		command string
		code    int
		says    map[string]int
	}{
		{"-n 4 run-error", 1, map[string]int{"returned aborted=true": 3, "aborted=false: the disk": 1, "the disk is on fire": 5, killing: 0}},
		{"-n 4 --tcp run-error", 1, map[string]int{"returned aborted=true": 3, "the disk is on fire": 5, killing: 0}},
		{"-n 4 --survive run-error", 1, map[string]int{"returned aborted=true": 3, killing: 0}},
		{"-n 4 run-panic", 2, map[string]int{"returned": 4, "panic: a bad index": 5}},
		{"-n 4 run-crash", 137, map[string]int{"returned aborted=true": 3, "killed by SIGKILL": 4, killing: 0}},
		{"-n 4 --tcp run-crash", 137, map[string]int{"returned aborted=true": 3, "killed by SIGKILL": 4, killing: 0}},
		{"-n 2 run-crash-in-a-long-message", 137, map[string]int{"returned aborted=true": 1, killing: 0}},
		{"-n 3 run-reuse", 1, map[string]int{"returned aborted=true": 2, "never sent": 0}},
		{"-n 1 timeout 0.5 sleep 9 : -n 2 run-late", 124, map[string]int{"returned aborted=true": 2, killing: 0}},
		{"-n 2 --grace 1 run-stubborn", 1, map[string]int{killing + " what has not ended by itself: rank 1 on": 1}},
		{"-n 2 run-early", 1, map[string]int{"returned": 2, "needs rank 0 of the job, which has finished": 3}},
		{"-n 2 run-twice", 0, map[string]int{"the second call of Run or Main": 2, "returned aborted=false: <nil>": 2}},
		{"-n 3 run-all-roots", 0, map[string]int{"Bcast with different roots": 1}},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			words := strings.Fields(c.command)
			last := len(words) - 1
			output, code := run(t, append(append([]string{covey, "run", "--grace", "60"}, words[:last]...), os.Args[0], words[last])...)
			if countIn(t, output, c.says); code != c.code {
				t.Errorf("exit code %d:\n%s", code, output)
			}
		})
	}
}

func TestRunReturnsWithNoLauncher(t *testing.T) {
	output, code := run(t, os.Args[0], "run-error")
	if output != "returned aborted=false: the disk is on fire\n" || code != 0 {
		t.Errorf("exit code %d:\n%s", code, output)
	}
}

// interrupt sends Ctrl-C to a job of three that is ready, and returns its output.
func interrupt(t *testing.T, program string, delay time.Duration, options ...string) string {
	args := append(append([]string{"run", "-n", "3", "--grace", "60"}, options...), os.Args[0], program)
	cmd := exec.CommandContext(t.Context(), covey, args...)
	pipe, err := cmd.StdoutPipe()
	if cmd.Stderr = cmd.Stdout; err != nil || cmd.Start() != nil {
		t.Fatal("cannot start", err)
	}
	output := bufio.NewReader(pipe)
	first, _ := output.ReadString('\n')
	time.Sleep(delay)
	_ = cmd.Process.Signal(os.Interrupt)
	rest, _ := io.ReadAll(output)
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("%v:\n%s%s", cmd.ProcessState, first, rest)
	}
	return string(rest)
}

func TestCtrlCEndsALoopOfBarriers(t *testing.T) {
	for _, options := range [][]string{nil, nil, {"--tcp"}} {
		countIn(t, interrupt(t, "run-loop", 0, options...), map[string]int{"returned aborted=false: <nil>": 3, "killing": 0})
	}
}

func TestCtrlCEndsAWaitForAnyOfTheRanksThatStopped(t *testing.T) {
	t.Parallel()
	countIn(t, interrupt(t, "run-manager", 0), map[string]int{"returned aborted=true": 3, "killing": 0})
}

func TestCheckModeLeavesAJobThatAwaitsCtrlC(t *testing.T) {
	t.Parallel()
	countIn(t, interrupt(t, "run-idle", 600*time.Millisecond, "--check", "--check-grace", "0.1"), map[string]int{"so the operation was cancelled": 3, "aborted the job": 0})
}

func TestAnErrorAfterCtrlCIsReportedAndLetsTheOthersSave(t *testing.T) {
	countIn(t, interrupt(t, "run-save-late", 0), map[string]int{"saved [0 1 2] <nil>": 1, "aborted the job with code 1: interrupted": 1})
}
