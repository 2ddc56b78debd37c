package mpitest_test

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"testing"
	"time"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

const brief = 100 * time.Millisecond

// failsSaying runs ranks in a process of their own, where the test must fail
// with output that matches a pattern.
func failsSaying(t *testing.T, pattern string, f func(*testing.T, *mpi.Comm), opts ...mpitest.Option) {
	const variable = "MPITEST_INNER"
	if os.Getenv(variable) != "" {
		mpitest.Run(t, 2, f, opts...)
		return
	}
	t.Parallel()
	inner := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
	inner.Env = append(os.Environ(), variable+"=1")
	output, err := inner.CombinedOutput()
	if err == nil || !regexp.MustCompile(pattern).Match(output) {
		t.Errorf("%v, and want %q in:\n%s", err, pattern, output)
	}
}

func sendFirst(t *testing.T, c *mpi.Comm) {
	if err := mpi.SendValue(c, 1, 1-c.Rank(), 0); err != nil {
		t.Fatal(err)
	}
	if _, _, err := mpi.RecvValue[int](c, 1-c.Rank(), 0); err != nil {
		t.Fatal(err)
	}
}

func TestRelianceOnBufferingFails(t *testing.T) {
	failsSaying(t, `rank 0: SendValue at mpitest_test.sendFirst \(mpitest_test.go:\d+\)\s+waits to send to rank 1`, sendFirst, mpitest.Grace(brief))
}

func TestUncheckedRanksBuffer(t *testing.T) { mpitest.Run(t, 2, sendFirst, mpitest.Unchecked()) }

func TestUncheckedRanksAreWatchedToo(t *testing.T) {
	failsSaying(t, `no progress for 100ms`, func(_ *testing.T, c *mpi.Comm) {
		_, _, _ = mpi.RecvValue[int](c, 1-c.Rank(), 0)
	}, mpitest.Unchecked(), mpitest.Grace(brief))
}

func TestARankThatReturnedNeedsNoGrace(t *testing.T) {
	failsSaying(t, `Barrier on rank 1: the call needs rank 0 of the job, which has finished`, func(t *testing.T, c *mpi.Comm) {
		if c.Rank() == 1 {
			t.Error(c.Barrier())
		}
	}, mpitest.Grace(time.Hour))
}

func TestRanksThatDisagreedFailWithoutCheckMode(t *testing.T) {
	failsSaying(t, `Bcast with different roots`, func(_ *testing.T, c *mpi.Comm) { _ = mpi.Bcast(c, []int{1}, c.Rank()) }, mpitest.Unchecked())
}

func TestALeftoverRequestFails(t *testing.T) {
	failsSaying(t, `the request of Irecv at .* was never completed`, func(_ *testing.T, c *mpi.Comm) {
		mpi.Irecv(c, make([]int, 1), 0, 0)
	})
}

func TestAFailedRankReleasesTheOthers(t *testing.T) {
	failsSaying(t, `rank 0 stopped its test`, func(t *testing.T, c *mpi.Comm) {
		if c.Rank() == 0 {
			t.FailNow()
		}
		t.Error(c.Barrier())
	})
}

func TestAnAbortFails(t *testing.T) {
	failsSaying(t, `rank 0 aborted with code 3: exit status 3\s+(?s:.*)\nFAIL\n`, func(_ *testing.T, c *mpi.Comm) {
		if c.Rank() == 0 {
			c.Abort(mpi.Exit(3))
		}
		_ = c.Barrier()
	})
}

func TestALateGoroutineIsWaitedFor(t *testing.T) {
	t.Parallel()
	mpitest.Run(t, 2, func(t *testing.T, c *mpi.Comm) {
		sent := make(chan error)
		go func() {
			time.Sleep(8 * brief)
			sent <- mpi.SendValue(c, 1, 1-c.Rank(), 0)
		}()
		if _, _, err := mpi.RecvValue[int](c, 1-c.Rank(), 0); err != nil {
			t.Error(err)
		}
		if err := <-sent; err != nil {
			t.Error(err)
		}
	}, mpitest.Grace(brief))
}

func TestTimersAreWaitedFor(t *testing.T) {
	t.Parallel()
	for name, after := range map[string]func(send func()){
		"channel":  func(send func()) { go func() { <-time.After(8 * brief); send() }() },
		"function": func(send func()) { time.AfterFunc(8*brief, send) },
	} {
		t.Run(name, func(t *testing.T) {
			mpitest.Run(t, 1, func(t *testing.T, c *mpi.Comm) {
				sent := make(chan error)
				after(func() { sent <- mpi.SendValue(c, 1, 0, 0) })
				_, _, err := mpi.RecvValue[int](c, 0, 0)
				if err := errors.Join(err, <-sent); err != nil {
					t.Error(err)
				}
			}, mpitest.Grace(brief))
		})
	}
}

func TestCleanupsMayCommunicate(t *testing.T) {
	mpitest.Run(t, 2, func(t *testing.T, c *mpi.Comm) {
		t.Cleanup(func() {
			if err := c.Barrier(); err != nil {
				t.Error(err)
			}
		})
	})
}

func TestAParallelRankFails(t *testing.T) {
	failsSaying(t, `rank 1 called t.Parallel`, func(t *testing.T, c *mpi.Comm) {
		if c.Rank() == 1 {
			t.Parallel()
		}
		_ = c.Barrier()
	})
}
