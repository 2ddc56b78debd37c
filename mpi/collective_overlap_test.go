package mpi_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/covey-mpi/covey/mpi"
)

func skipIfARace(t *testing.T) {
	if raceDetector {
		t.Skip("the race detector reports collectives that overlap")
	}
}

func overlapped(t *testing.T, what string, err error) {
	t.Helper()
	if !errors.Is(err, mpi.ErrComm) || !strings.Contains(fmt.Sprint(err), "two goroutines of rank 0 were in collectives") {
		t.Errorf("%s: got %v, want the error of an overlap", what, err)
	}
}

// tell returns on the other ranks once they have heard all that rank 0 has sent them.
func tell(t *testing.T, c *mpi.Comm) {
	if c.Rank() != 0 {
		succeed(t, errorOf(mpi.Recv(c, []int{}, 0, 0)))
		return
	}
	for rank := 1; rank < c.Size(); rank++ {
		succeed(t, mpi.Send(c, []int{}, rank, 0))
	}
}

// Rank 0 makes two calls at once. The others then make them one by one, and the other way round.
func TestOverlappingCollectivesFailOnEveryRank(t *testing.T) {
	skipIfARace(t)
	overFabrics(t, 3, func(t *testing.T, world *mpi.Comm, _ *gate) {
		for i, e := range catalogue {
			tr := trial{Comm: ringOf(t, world), length: 2}
			if i%2 == 0 && e.traits&intraOnly == 0 {
				tr.Comm, tr.root = halvesOf(t, world)
			}
			if world.Rank() == 0 {
				var first sync.WaitGroup
				first.Go(func() { overlapped(t, "a sum beside "+e.name, errorOf(mpi.AllreduceValue(tr.Comm, 1, mpi.Sum))) })
				mpi.AwaitCollective(tr.Comm)
				overlapped(t, e.name, errorOf(e.call(tr)))
				first.Wait()
			}
			if tell(t, world); world.Rank() != 0 {
				overlapped(t, e.name+" on another rank", errorOf(e.call(tr)))
			}
			overlapped(t, "a sum after "+e.name, errorOf(mpi.AllreduceValue(tr.Comm, 1, mpi.Sum)))
			succeed(t, world.Barrier(), tr.Free())
		}
	})
}

func TestAnOverlapEndsTheWaitOfOtherRanksButNotMessages(t *testing.T) {
	skipIfARace(t)
	overFabrics(t, 3, func(t *testing.T, c *mpi.Comm, g *gate) {
		var calls sync.WaitGroup
		for range []int{2, 1, 0}[c.Rank()] {
			calls.Go(func() { overlapped(t, "Barrier", c.Barrier()) })
		}
		calls.Wait()
		g.pass(t, c)
		tell(t, c)
	})
}

func TestOverlappingAgreementsFail(t *testing.T) {
	skipIfARace(t)
	overFabrics(t, 2, func(t *testing.T, c *mpi.Comm, _ *gate) {
		var calls sync.WaitGroup
		if c.Rank() == 0 {
			for _, ok := range []bool{false, true} {
				calls.Go(func() { overlapped(t, "Agree", errorOf(c.Agree(ok))) })
			}
		} else {
			overlapped(t, "a barrier that waits for the overlap", c.Barrier())
			overlapped(t, "Agree on another rank", errorOf(c.Agree(true)))
			overlapped(t, "Agree on another rank", errorOf(c.Agree(false)))
		}
		calls.Wait()
	})
}

func TestOrderedCollectivesMayComeFromAnyGoroutine(t *testing.T) {
	overFabrics(t, 3, func(t *testing.T, world *mpi.Comm, _ *gate) {
		var users sync.WaitGroup
		for _, c := range []*mpi.Comm{world, ringOf(t, world), ringOf(t, world)} {
			users.Go(func() {
				started, prepared := []int{1}, []int{0}
				persistent := mpi.AllreduceInit(c, prepared, []int{2}, mpi.Sum)
				defer persistent.Free()
				pending := mpi.Iallreduce(c, started, started, mpi.Sum)
				var beside, workers sync.WaitGroup
				beside.Go(func() {
					if err := errors.Join(settle(pending), persistent.Start(), settle(persistent)); err != nil || started[0] != 3 || prepared[0] != 6 {
						t.Errorf("the requests gave %v and %v, with error %v", started, prepared, err)
					}
				})
				var order sync.Mutex
				step := 0
				for range 1 + world.Rank() {
					workers.Go(func() {
						for range 60 / (1 + world.Rank()) {
							order.Lock()
							step++
							if sum, err := mpi.AllreduceValue(c, step, mpi.Sum); err != nil || sum != 3*step {
								t.Errorf("step %d gave %d, %v", step, sum, err)
							}
							order.Unlock()
						}
					})
				}
				workers.Wait()
				beside.Wait()
			})
		}
		users.Wait()
	})
}

func TestOverlappingCollectivesOfAWindowFail(t *testing.T) {
	skipIfARace(t)
	overFabrics(t, 2, func(t *testing.T, c *mpi.Comm, _ *gate) {
		for _, frees := range []bool{false, true} {
			w, err := mpi.NewWin(c, []int{0})
			if succeed(t, err, w.Fence(), c.Barrier()); c.Rank() == 0 {
				var first sync.WaitGroup
				mpi.AwaitWin(w, func() { first.Go(func() { refusedAs(t, "the first fence", w.Fence(), mpi.ErrComm) }) })
				if frees {
					refusedAs(t, "Free", w.Free(), mpi.ErrComm)
				} else {
					overlapped(t, "the second fence", w.Fence())
				}
				first.Wait()
			}
			if tell(t, c); c.Rank() == 1 {
				_ = w.Put([]int{1}, 0, 0) // The fence must not wait for an answer to it.
				overlapped(t, "a fence on another rank", w.Fence())
			}
			if c.Rank() == 1 || !frees {
				refusedAs(t, "Free afterwards", w.Free(), mpi.ErrComm)
			}
			succeed(t, c.Barrier())
		}
	})
}

func TestOverlappingCollectivesOfAFileFailAndCommitNothing(t *testing.T) {
	skipIfARace(t)
	name, place := filepath.Join(t.TempDir(), "file"), mpi.Array[int]{1, 1}.Row(0)
	overFabrics(t, 2, func(t *testing.T, c *mpi.Comm, _ *gate) {
		for what, call := range []func(*mpi.File) error{
			func(f *mpi.File) error { return mpi.WriteOrdered(f, []int{2}) },
			func(f *mpi.File) error { return mpi.WriteAll(f, []int{2}, 0, place) },
			func(f *mpi.File) error { return settle(mpi.IwriteAll(f, []int{2}, 0, place)) },
			func(f *mpi.File) error { return f.Truncate(0) },
			func(f *mpi.File) error { return f.SetAtomic(false) },
			(*mpi.File).Sync,
			(*mpi.File).Commit,
		} {
			f, err := mpi.CreateFile(c, name)
			if succeed(t, err, c.Barrier()); c.Rank() == 0 {
				var first sync.WaitGroup
				mpi.AwaitFile(f, func() {
					first.Go(func() { refusedAs(t, "the first write", mpi.WriteOrdered(f, []int{1}), mpi.ErrComm) })
				})
				refusedAs(t, fmt.Sprint("call ", what), call(f), mpi.ErrComm)
				first.Wait()
			}
			if tell(t, c); c.Rank() == 1 {
				overlapped(t, "a write on another rank", mpi.WriteOrdered(f, []int{2}))
			}
			if f.Commit() == nil {
				t.Errorf("the file was committed after call %d", what)
			}
			succeed(t, c.Barrier())
			if _, err := os.Stat(name); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("looking for the file after call %d gave %v", what, err)
			}
		}
	})
}
