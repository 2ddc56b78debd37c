package mpi_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/mpi"
)

// toTheEnd runs a job on each fabric, ends it as Run does, and gives check the errors of that.
func toTheEnd(t *testing.T, size int, f func(t *testing.T, c *mpi.Comm), check func(t *testing.T, err error)) {
	for _, fabric := range jobtest.Fabrics {
		t.Run(fabric.Name, func(t *testing.T) {
			var ranks sync.WaitGroup
			errs := make([]error, size)
			for rank, j := range fabric.Start(t, size, settings.Default()) {
				ranks.Go(func() {
					defer func() { errs[rank] = comm.Finish(j) }()
					f(t, mpi.WorldOf(j.Engine))
				})
			}
			ranks.Wait()
			check(t, errors.Join(errs...))
		})
	}
}

func endsWell(t *testing.T, err error) { succeed(t, err) }

func endsSaying(class error, text string) func(*testing.T, error) {
	return func(t *testing.T, err error) {
		if !errors.Is(err, class) || !strings.Contains(err.Error(), text) {
			t.Errorf("the job ended with %v, and want %q", err, text)
		}
	}
}

func TestMessagesThatNeedAFinishedRankFail(t *testing.T) {
	toTheEnd(t, 2, func(t *testing.T, c *mpi.Comm) {
		if c.Rank() == 0 {
			succeed(t, mpi.SendValue(c, 42, 1, 1))
			return
		}
		one, long := []int{0}, make([]byte, 8<<20)
		for _, err := range []error{
			errorOf(mpi.Recv(c, one, 0, 0)), errorOf(mpi.Probe[int](c, 0, 0)), errorOf(mpi.Mprobe[int](c, 0, 0)),
			mpi.Ssend(c, one, 0, 0), mpi.Send(c, long, 0, 0), settle(mpi.Irecv(c, one, 0, 0)), once(mpi.RecvInit(c, one, 0, 0)),
			errorOf(c.Agree(true)), errorOf(c.CreateGroup(c.Group(), 0)),
		} {
			says(t, err, mpi.ErrProcFinished, "needs rank 0 of the job, which has finished")
		}
		value, _, err := mpi.RecvValue[int](c, 0, 1)
		succeed(t, err)
		same(t, "what was sent before", value, 42)
	}, endsWell)
}

func TestEveryMessageOfAFinishedRankArrives(t *testing.T) {
	const count = 3000 // More than the queues hold, so the word of its end must wait behind them.
	toTheEnd(t, 2, func(t *testing.T, c *mpi.Comm) {
		data := make([]byte, 2000)
		if c.Rank() == 0 {
			time.Sleep(40 * time.Millisecond) // until it has been asked
		}
		for range count {
			if c.Rank() == 0 {
				mpi.Isend(c, data, 1, 0).Free()
			} else {
				succeed(t, errorOf(mpi.Recv(c, data, 0, 0)))
			}
		}
	}, endsWell)
}

func TestAWaitForAnyRequestFailsOnlyIfAllNeedFinishedRanks(t *testing.T) {
	toTheEnd(t, 3, func(t *testing.T, c *mpi.Comm) {
		switch c.Rank() {
		case 1:
			time.Sleep(60 * time.Millisecond)
			succeed(t, mpi.SendValue(c, 1, 2, 0))
		case 2:
			requests := []mpi.Request{mpi.Irecv(c, []int{0}, 0, 0), mpi.Irecv(c, []int{0}, 1, 0)}
			index, _, err := mpi.WaitAny(requests...)
			succeed(t, err)
			same(t, "the request", index, 1)
			_, _, err = mpi.WaitAny(requests...)
			refusedAs(t, "the second wait", err, mpi.ErrProcFinished)
		}
	}, endsWell)
}

func TestAShortTimeOutComesBeforeAFinishedRank(t *testing.T) {
	toTheEnd(t, 2, func(t *testing.T, c *mpi.Comm) {
		if c.Rank() == 1 {
			refusedAs(t, "the wait", errorOf(mpi.Irecv(c, []int{0}, 0, 0).WaitContext(within(t, 50*time.Millisecond))), mpi.ErrCancelled)
		}
	}, endsWell)
}

func TestNoCollectiveWaitsForAFinishedRank(t *testing.T) {
	const size = 4
	for absent, length := range map[int]int{0: 2, 2: 10_000} {
		toTheEnd(t, size, func(t *testing.T, c *mpi.Comm) {
			rings := tabulate(len(catalogue), func(i int) *mpi.Comm {
				ring := ringOf(t, c)
				for range i % 3 / 2 * 20 { // A third of them get shared memory, while that lasts.
					succeed(t, ring.Barrier())
				}
				return ring
			})
			if c.Rank() == absent {
				return
			}
			var calls sync.WaitGroup
			for i, e := range catalogue {
				calls.Go(func() {
					_, err := e.call(trial{Comm: rings[i], length: length, root: i % size})
					if err != nil && !errors.Is(err, mpi.ErrProcFinished) || err == nil && e.traits&needsAll != 0 && !strings.HasSuffix(e.name, "Init") {
						t.Errorf("%s on rank %d gave %v", e.name, c.Rank(), err)
					}
				})
			}
			calls.Wait()
		}, endsWell)
	}
}

func TestAFinishedRankStillServesWindowsAndFreedRequests(t *testing.T) {
	toTheEnd(t, 2, func(t *testing.T, c *mpi.Comm) {
		w, err := mpi.NewWin(c, []int{7})
		succeed(t, err)
		sum := []int{0}
		if c.Rank() == 0 {
			mpi.Iallreduce(c, sum, []int{1}, mpi.Sum).Free()
			mpi.Irecv(c, make([]byte, 1<<20), 1, 0).Free()
			return
		}
		refusedAs(t, "Recv", errorOf(mpi.Recv(c, sum, 0, 0)), mpi.ErrProcFinished)
		got := []int{0}
		succeed(t, settle(mpi.Iallreduce(c, sum, []int{2}, mpi.Sum)), mpi.Send(c, make([]byte, 1<<20), 0, 0))
		succeed(t, w.Lock(0), w.Get(got, 0, 0), w.Unlock(0))
		same(t, "the results", []int{sum[0], got[0]}, []int{3, 7})
		refusedAs(t, "Fence", w.Fence(), mpi.ErrProcFinished)
	}, endsWell)
}

func TestTheEndFindsWhatWasNeverFinished(t *testing.T) {
	for text, start := range map[string]func(c *mpi.Comm){
		"a receive from any rank with tag 3 on MPI_COMM_WORLD": func(c *mpi.Comm) { mpi.Irecv(c, []int{0}, mpi.AnySource, 3) },
		"a send to rank 0 with tag 4":                          func(c *mpi.Comm) { mpi.Isend(c, []int{0}, 0, 4) },
		"a send to rank 0 with tag 5":                          func(c *mpi.Comm) { mpi.Isend(c, make([]int, 1<<20), 0, 5) },
		"a nonblocking collective":                             func(c *mpi.Comm) { c.Ibarrier() },
		"a receive from rank 0 with tag 6":                     func(c *mpi.Comm) { _ = mpi.RecvInit(c, []int{0}, 0, 6).Start() },
	} {
		toTheEnd(t, 3, func(_ *testing.T, c *mpi.Comm) { start(c) }, endsSaying(mpi.ErrPending, text))
	}
}

func TestTheEndAcceptsWhatWasFreedCancelledOrReceived(t *testing.T) {
	toTheEnd(t, 2, func(t *testing.T, c *mpi.Comm) {
		other := 1 - c.Rank()
		mpi.Irecv(c, []int{0}, other, 1).Free()
		mpi.Isend(c, make([]int, 1<<18), other, 2).Free()
		mpi.RecvInit(c, []int{0}, other, 3)
		succeed(t, mpi.Irecv(c, []int{0}, other, 4).Cancel())
		mpi.Isend(c, []int{1}, other, 5)
		succeed(t, errorOf(mpi.Recv(c, []int{0}, other, 5)))
		if c.Rank() == 0 {
			refusedAs(t, "WaitContext", errorOf(c.Ibarrier().WaitContext(within(t, 0))), mpi.ErrPending)
		}
	}, endsWell)
}

func TestTheEndFindsRanksThatDisagreed(t *testing.T) {
	for _, size := range []int{2, 5} {
		toTheEnd(t, size, func(t *testing.T, c *mpi.Comm) {
			succeed(t, mpi.Bcast(c, []int{1}, c.Rank()))
		}, endsSaying(mpi.ErrNotSame, "Bcast with different roots on MPI_COMM_WORLD"))
	}
	toTheEnd(t, 3, func(t *testing.T, c *mpi.Comm) {
		dup, err := c.Dup()
		if succeed(t, err); c.Rank() == 1 {
			succeed(t, settle(mpi.Ibcast(dup, []int{1}, 1)))
		}
		succeed(t, dup.Free())
	}, endsSaying(mpi.ErrNotSame, "Bcast a different number of times on a communicator other than the world"))
}

func TestTheEndAcceptsRanksThatRecovered(t *testing.T) {
	toTheEnd(t, 2, func(t *testing.T, c *mpi.Comm) {
		if c.Rank() == 0 {
			succeed(t, mpi.Bcast(c, []int{1}, 0), mpi.Send(c, []int{}, 1, 0))
		} else {
			succeed(t, errorOf(mpi.Recv(c, []int{}, 0, 0)), c.Revoke())
		}
		succeed(t, errorOf(c.Shrink()))
	}, endsWell)
}

func TestTheEndAcceptsEveryCollective(t *testing.T) {
	toTheEnd(t, 5, func(t *testing.T, c *mpi.Comm) {
		part, err := c.Split(c.Rank()/3, 0)
		succeed(t, err)
		ring := ringOf(t, part)
		inter, root := halvesOf(t, c)
		for i, e := range catalogue {
			succeed(t, errorOf(e.call(trial{Comm: ring, length: 3, root: i % ring.Size()})))
			if e.traits&intraOnly == 0 {
				if _, err := e.call(trial{Comm: inter, length: 3, root: root}); err != nil {
					t.Fatal(e.name, err)
				}
			}
		}
		if c.Rank()%2 == 0 {
			succeed(t, ring.Free())
		}
	}, endsWell)
}
