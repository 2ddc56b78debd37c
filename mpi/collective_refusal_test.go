package mpi_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

// tryRefusal has the ranks for which refuses is set spoil a collective, and then all repeat it
// with other data. If there is a gate, those ranks stay out of the library until the others are done.
func tryRefusal(t *testing.T, world *mpi.Comm, e entry, tr trial, refuses bool, g *gate) {
	next := tr
	next.salt++
	want, err := e.call(tr)
	wantNext, errNext := e.call(next)
	succeed(t, err, errNext)

	tr.bad = refuses
	got, err := e.call(tr)
	if g != nil {
		g.pass(t, world)
	}
	switch {
	case err == nil && (refuses || e.traits&needsAll != 0 && !tr.IsInter()):
		t.Errorf("%s: rank %d got no error", e.name, world.Rank())
	case err == nil && !reflect.DeepEqual(got, want):
		t.Errorf("%s: rank %d got a wrong result", e.name, world.Rank())
	case err != nil && !refuses && !strings.Contains(err.Error(), " refused the call: "):
		t.Errorf("%s: rank %d got %v", e.name, world.Rank(), err)
	}
	if got, err := e.call(next); err != nil || !reflect.DeepEqual(got, wantNext) {
		t.Fatalf("%s: after a refusal, rank %d got a wrong result, or %v", e.name, world.Rank(), err)
	}
}

func TestARefusedCollectiveFailsThoseWhoWaitAndNoLaterOne(t *testing.T) {
	sizes := []int{2, 5}
	if testing.Short() {
		sizes = []int{3}
	}
	for _, size := range sizes {
		overFabrics(t, size, func(t *testing.T, world *mpi.Comm, g *gate) {
			ring, step := ringOf(t, world), 0
			inter, root := halvesOf(t, world)
			for i, e := range catalogue {
				if e.traits&faultless != 0 {
					continue
				}
				// Each is a set of ranks: the root, a rank inside a tree, the last, and two at once.
				sets := []int{1, 1 << (size / 2), 1 << (size - 1), 3}
				if testing.Short() {
					sets = sets[i%len(sets):][:1]
				}
				for _, refusers := range sets {
					step++
					length, computing := 2, []*gate{g, nil}[step/3%2]
					if step%5 == 0 && !testing.Short() {
						length = 40_000
					}
					refuses := refusers>>world.Rank()&1 != 0
					tryRefusal(t, world, e, trial{Comm: ring, length: length, salt: step}, refuses, computing)
					if e.traits&intraOnly == 0 {
						tryRefusal(t, world, e, trial{Comm: inter, length: min(length, 10_000), salt: step, root: root}, refuses, computing)
					}
				}
			}
		})
	}
}

func TestARefusalNamesItsRankAndCause(t *testing.T) {
	overFabrics(t, 7, func(t *testing.T, c *mpi.Comm, _ *gate) {
		// The calls of a new communicator include the one at which it sets up its collective segment.
		for before := range 20 {
			dup, err := c.Dup()
			succeed(t, err)
			for range before {
				succeed(t, dup.Barrier())
			}
			dst := make([]int, 3)
			if c.Rank() == 5 {
				dst = dst[:2]
			}
			want := "dst has length 2, but needs 3, since src has length 3"
			if c.Rank() != 5 {
				want = "rank 5 refused the call: " + want
			}
			err = mpi.Allreduce(dup, dst, make([]int, 3), mpi.Sum)
			if refusedAs(t, "Allreduce", err, mpi.ErrCount); !strings.Contains(fmt.Sprint(err), fmt.Sprintf("on rank %d: %s", c.Rank(), want)) {
				t.Errorf("got %v, want %s", err, want)
			}
			for i := range 60 * (before / 16) {
				sum, err := mpi.AllreduceValue(dup, i, mpi.Sum)
				succeed(t, err)
				same(t, "a later sum", sum, 7*i)
			}
			succeed(t, dup.Free())
		}
	})
}

func TestRefusalsAmongManyPendingCollectives(t *testing.T) {
	overFabrics(t, 3, func(t *testing.T, c *mpi.Comm, _ *gate) {
		const count = 300
		sums, requests := make([]int, count), make([]mpi.Request, count)
		for i := range requests {
			sums[i] = i
			tr := trial{bad: i%7 == c.Rank()}
			requests[i] = mpi.Iallreduce(c, sums[i:i+1], sums[i:i+1], tr.sum())
		}
		for i := count - 1; i >= 0; i-- {
			if err := settle(requests[i]); i%7 < c.Size() {
				refusedAs(t, "a refused sum", err, mpi.ErrOp)
			} else if err != nil || sums[i] != 3*i {
				t.Errorf("sum %d is %d, with error %v", i, sums[i], err)
			}
		}
	})
}

func TestEveryRunOfARefusedPersistentCollectiveFails(t *testing.T) {
	overFabrics(t, 3, func(t *testing.T, c *mpi.Comm, _ *gate) {
		buf := []int{1}
		request := mpi.AllreduceInit(c, buf, buf, trial{bad: c.Rank() == 1}.sum())
		defer request.Free()
		if c.Rank() == 1 {
			refusedAs(t, "the start", request.Start(), mpi.ErrOp)
			return
		}
		for range 40 {
			succeed(t, request.Start())
			refusedAs(t, "a run", settle(request), mpi.ErrOp)
		}
	})
}

func TestARefusedIntercommCreateFailsBothGroups(t *testing.T) {
	mpitest.Run(t, 4, func(t *testing.T, c *mpi.Comm) {
		half, err := c.Split(c.Rank()%2, 0)
		succeed(t, err)
		_, err = half.IntercommCreate(either(trial{bad: c.Rank() == 2}, 0, 99), c, 1-c.Rank()%2, 0)
		if err == nil || c.Rank()%2 == 0 && !errors.Is(err, mpi.ErrRank) {
			t.Errorf("got %v", err)
		}
		inter, _ := halvesOf(t, c)
		succeed(t, inter.Barrier())
	})
}

func TestRefusalsLeaveNothingBehind(t *testing.T) {
	for _, fabric := range []jobtest.Fabric{jobtest.InProcess, jobtest.TCP} {
		g := newGate()
		jobtest.Run(t, fabric.Start(t, 3, settings.Default()), func(e *protocol.Engine) {
			c := mpi.WorldOf(e)
			refuse := func(rounds int) {
				for i := range rounds {
					tr := trial{Comm: c, length: 2, bad: c.Rank() == i%3 || i%5 == 0}
					_ = mpi.Bcast(c, tr.data(1), tr.rootOr99())
					_ = mpi.Allreduce(c, tr.room(1), tr.data(1), tr.sum())
					_ = once(mpi.GatherInit(c, tr.room(3), tr.data(1), tr.rootOr99()))
					_ = settle(mpi.Igatherv(c, new([][]int), tr.data(1), tr.rootOr99()))
				}
				for s := (protocol.Statistics{Posted: 1}); s.Posted+s.Unexpected > 0; s = e.Statistics() {
					e.Do(progress.Locked.Drain)
				}
				g.pass(t, c)
			}
			refuse(100)
			var held jobtest.Holdings
			if c.Rank() == 0 {
				held = jobtest.Held()
			}
			if refuse(2000); c.Rank() == 0 {
				succeed(t, held.Regained())
			}
			g.pass(t, c)
		})
	}
}

// Readers use a root's memory from Alloc in place, and the root has it back when the collective fails.
func TestALateReaderGetsNoDataFromAFailedBroadcast(t *testing.T) {
	g := newGate()
	jobtest.Run(t, jobtest.Shared.Start(t, 3, settings.Default()), func(e *protocol.Engine) {
		c := mpi.WorldOf(e)
		buf, err := mpi.Alloc[int](c, 20_000)
		succeed(t, err)
		if c.Rank() == 2 {
			g.pass(t, c)
		}
		for step := range 70 {
			buf[0] = step
			if mpi.Bcast(c, buf, trial{bad: c.Rank() == 1}.rootOr99()) == nil && buf[0] != step {
				t.Errorf("step %d got the data of step %d", step, buf[0])
			}
		}
		if c.Rank() != 2 {
			g.pass(t, c)
		}
		succeed(t, c.Barrier(), mpi.Free(c, buf))
	})
}

func TestARefusedFenceOrFreeFailsEveryRankAndLeavesTheWindow(t *testing.T) {
	overFabrics(t, 3, func(t *testing.T, c *mpi.Comm, _ *gate) {
		w, err := mpi.AllocWin[int](c, 1)
		succeed(t, err)
		for i, call := range []func() error{w.Fence, w.Free} {
			if c.Rank() == 1 {
				succeed(t, w.Lock(0))
			}
			if refusedAs(t, "a call while rank 1 holds a lock", call(), mpi.ErrRMASync); c.Rank() == 1 {
				succeed(t, w.Unlock(0))
			}
			succeed(t, w.Fence(), w.Put([]int{i + 1}, (c.Rank()+1)%c.Size(), 0), w.Fence())
			same(t, "the window", w.Local(), []int{i + 1})
		}
		succeed(t, w.Free())
	})
}
