package mpi_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/mpi"
)

// A trial is the arguments of one rank in a collective of the catalogue.
type trial struct {
	*mpi.Comm
	length, salt int
	root         int
	bad          bool // an argument is to be wrong
}

// peers returns how many ranks have a part in a buffer.
func (tr trial) peers() int {
	if tr.IsInter() {
		return tr.RemoteSize()
	}
	return tr.Size()
}

func (tr trial) data(parts int) []int {
	return tabulate(parts*tr.length, func(i int) int { return 1000*tr.salt + 10*tr.Rank() + i })
}

func (tr trial) room(parts int) []int { return make([]int, parts*tr.length) }

func (tr trial) parts(n int) [][]int {
	return tabulate(n, func(i int) []int { return tr.data(1)[i%2:] })
}

func (tr trial) views(data []int, n int) []mpi.View[int] {
	return tabulate(n, func(i int) mpi.View[int] {
		view, _ := mpi.ViewOf(data[i*tr.length:][:tr.length])
		return view
	})
}

// either returns wrong on the rank whose argument is to be bad.
func either[T any](tr trial, right, wrong T) T {
	if tr.bad {
		return wrong
	}
	return right
}

func (tr trial) rootOr99() int    { return either(tr, tr.root, 99) }
func (tr trial) sum() mpi.Op[int] { return either[mpi.Op[int]](tr, mpi.Sum[int], nil) }

// An entry is one form of one collective.
type entry struct {
	name   string
	traits int
	call   func(tr trial) (result any, err error)
}

const (
	needsAll  = 1 << iota // on an intracommunicator, no rank can finish alone
	intraOnly             // it does not take an intercommunicator
	faultless             // it has no argument that could be wrong
)

func once(r mpi.Request) error {
	defer r.Free()
	if err := r.Start(); err != nil {
		return err
	}
	return settle(r)
}

// forms returns the entries of a collective whose buffers come from describe, and whose last argument from last.
func forms[B, A any](name string, traits int, describe func(trial) (dst, src B), last func(trial) A,
	run func(*mpi.Comm, B, B, A) error, start, prepare func(*mpi.Comm, B, B, A) mpi.Request,
) []entry {
	with := func(do func(c *mpi.Comm, dst, src B, last A) error) func(trial) (any, error) {
		return func(tr trial) (any, error) {
			dst, src := describe(tr)
			return dst, do(tr.Comm, dst, src, last(tr))
		}
	}
	return []entry{
		{name, traits, with(run)},
		{"I" + name, traits, with(func(c *mpi.Comm, dst, src B, last A) error { return settle(start(c, dst, src, last)) })},
		{name + "Init", traits, with(func(c *mpi.Comm, dst, src B, last A) error { return once(prepare(c, dst, src, last)) })},
	}
}

// plainForms is forms for a collective with no root or operation.
func plainForms(name string, traits int, describe func(trial) (dst, src []int),
	run func(*mpi.Comm, []int, []int) error, start, prepare func(*mpi.Comm, []int, []int) mpi.Request,
) []entry {
	spoiled := func(tr trial) (dst, src []int) {
		dst, src = describe(tr)
		return dst, either(tr, src, dst[1:])
	}
	return forms(name, traits, spoiled, trial.rootOr99, ignoringLast(run), ignoringLast(start), ignoringLast(prepare))
}

func ignoringLast[D, S, R any](f func(*mpi.Comm, D, S) R) func(*mpi.Comm, D, S, int) R {
	return func(c *mpi.Comm, dst D, src S, _ int) R { return f(c, dst, src) }
}

// raggedForms is forms for a v form. Its bad argument is the root, or else comes from src.
func raggedForms[D, S any](name string, traits int, src func(trial) S,
	run func(*mpi.Comm, D, S, int) (D, error), start, prepare func(*mpi.Comm, *D, S, int) mpi.Request,
) []entry {
	with := func(request func(*mpi.Comm, *D, S, int) mpi.Request, finish func(mpi.Request) error) func(trial) (any, error) {
		return func(tr trial) (any, error) {
			var dst D
			err := finish(request(tr.Comm, either(tr, &dst, nil), src(tr), tr.rootOr99()))
			return dst, err
		}
	}
	blocking := func(tr trial) (any, error) { return run(tr.Comm, *new(D), src(tr), tr.rootOr99()) }
	return []entry{{name, traits, blocking}, {"I" + name, traits &^ faultless, with(start, settle)}, {name + "Init", traits &^ faultless, with(prepare, once)}}
}

func unrooted[S any](name string, traits int, src func(trial) S,
	run func(*mpi.Comm, [][]int, S) ([][]int, error), start, prepare func(*mpi.Comm, *[][]int, S) mpi.Request,
) []entry {
	blocking := func(c *mpi.Comm, dst [][]int, src S, _ int) ([][]int, error) { return run(c, dst, src) }
	return raggedForms(name, traits, src, blocking, ignoringLast(start), ignoringLast(prepare))
}

func viewForms(name string, traits int, parts func(trial) int,
	run func(*mpi.Comm, []mpi.View[int], []mpi.View[int]) error, start, prepare func(*mpi.Comm, []mpi.View[int], []mpi.View[int]) mpi.Request,
) []entry {
	inViews := func(c *mpi.Comm, dst, src []int, tr trial) (*mpi.Comm, []mpi.View[int], []mpi.View[int]) {
		return c, tr.views(dst, parts(tr)), tr.views(src, parts(tr))[either(tr, 0, 1):]
	}
	return forms(name, traits, func(tr trial) (dst, src []int) { return tr.room(parts(tr)), tr.data(parts(tr)) }, func(tr trial) trial { return tr },
		func(c *mpi.Comm, dst, src []int, tr trial) error { return run(inViews(c, dst, src, tr)) },
		func(c *mpi.Comm, dst, src []int, tr trial) mpi.Request { return start(inViews(c, dst, src, tr)) },
		func(c *mpi.Comm, dst, src []int, tr trial) mpi.Request { return prepare(inViews(c, dst, src, tr)) })
}

func constructor(name string, traits int, construct func(trial) (*mpi.Comm, error)) entry {
	return entry{name, traits | needsAll, func(tr trial) (any, error) {
		made, err := construct(tr)
		if err != nil {
			return nil, err
		}
		return made.Size(), made.Free()
	}}
}

// catalogue has every collective in every form. Its communicators are rings, or intercommunicators.
var catalogue = func() (all []entry) {
	add := func(entries ...entry) { all = append(all, entries...) }
	oneToOne := func(tr trial) (dst, src []int) { return tr.room(1), tr.data(1) }
	oneToEach := func(tr trial) (dst, src []int) { return tr.room(tr.peers()), tr.data(1) }
	eachToOne := func(tr trial) (dst, src []int) { return tr.room(1), tr.data(tr.peers()) }
	eachToEach := func(tr trial) (dst, src []int) { return tr.room(tr.peers()), tr.data(tr.peers()) }
	one := func(tr trial) []int { return tr.parts(2)[tr.Rank()%2] }
	type ints = []int

	add(forms("Bcast", 0, func(tr trial) (dst, src []int) { return tr.data(1), nil }, trial.rootOr99,
		func(c *mpi.Comm, buf, _ ints, root int) error { return mpi.Bcast(c, buf, root) },
		func(c *mpi.Comm, buf, _ ints, root int) mpi.Request { return mpi.Ibcast(c, buf, root) },
		func(c *mpi.Comm, buf, _ ints, root int) mpi.Request { return mpi.BcastInit(c, buf, root) })...)
	add(forms("Reduce", 0, oneToOne, func(tr trial) trial { return tr },
		func(c *mpi.Comm, dst, src ints, tr trial) error { return mpi.Reduce(c, dst, src, tr.sum(), tr.root) },
		func(c *mpi.Comm, dst, src ints, tr trial) mpi.Request {
			return mpi.Ireduce(c, dst, src, tr.sum(), tr.root)
		},
		func(c *mpi.Comm, dst, src ints, tr trial) mpi.Request {
			return mpi.ReduceInit(c, dst, src, tr.sum(), tr.root)
		})...)
	add(forms("Gather", 0, oneToEach, trial.rootOr99, mpi.Gather, mpi.Igather, mpi.GatherInit)...)
	add(forms("Scatter", 0, eachToOne, trial.rootOr99, mpi.Scatter, mpi.Iscatter, mpi.ScatterInit)...)
	add(plainForms("Allgather", needsAll, oneToEach, mpi.Allgather, mpi.Iallgather, mpi.AllgatherInit)...)
	add(plainForms("Alltoall", needsAll, eachToEach, mpi.Alltoall, mpi.Ialltoall, mpi.AlltoallInit)...)
	add(forms("Allreduce", needsAll, oneToOne, trial.sum, mpi.Allreduce, mpi.Iallreduce, mpi.AllreduceInit)...)
	add(forms("Scan", intraOnly, oneToOne, trial.sum, mpi.Scan, mpi.Iscan, mpi.ScanInit)...)
	add(forms("Exscan", intraOnly, oneToOne, trial.sum, mpi.Exscan, mpi.Iexscan, mpi.ExscanInit)...)
	shares := func(tr trial) (dst, src []int) { return tr.room(tr.peers()), tr.data(tr.peers() * tr.Size()) }
	add(forms("ReduceScatterBlock", needsAll, shares, trial.sum, mpi.ReduceScatterBlock, mpi.IreduceScatterBlock, mpi.ReduceScatterBlockInit)...)
	add(forms("ReduceScatter", needsAll, shares, trial.sum, mpi.ReduceScatter, mpi.IreduceScatter, mpi.ReduceScatterInit)...)
	add(forms("ReduceScatter of a short src", needsAll, func(tr trial) (dst, src []int) {
		dst, src = shares(tr)
		return dst, src[either(tr, 0, 1):]
	}, func(trial) mpi.Op[int] { return mpi.Sum[int] }, mpi.ReduceScatter, mpi.IreduceScatter, mpi.ReduceScatterInit)...)
	add(plainForms("NeighborAllgather", intraOnly, func(tr trial) (dst, src []int) { return tr.room(2), tr.data(1) },
		mpi.NeighborAllgather, mpi.IneighborAllgather, mpi.NeighborAllgatherInit)...)
	add(plainForms("NeighborAlltoall", intraOnly, func(tr trial) (dst, src []int) { return tr.room(2), tr.data(2) },
		mpi.NeighborAlltoall, mpi.IneighborAlltoall, mpi.NeighborAlltoallInit)...)

	add(raggedForms("Gatherv", 0, one, mpi.Gatherv[int], mpi.Igatherv, mpi.GathervInit)...)
	add(raggedForms("Scatterv", 0, func(tr trial) [][]int { return tr.parts(tr.peers()) }, mpi.Scatterv[int], mpi.Iscatterv, mpi.ScattervInit)...)
	add(unrooted("Allgatherv", needsAll|faultless, one, mpi.Allgatherv, mpi.Iallgatherv, mpi.AllgathervInit)...)
	add(unrooted("Alltoallv", needsAll, func(tr trial) [][]int { return tr.parts(tr.peers() + either(tr, 0, 1)) },
		mpi.Alltoallv, mpi.Ialltoallv, mpi.AlltoallvInit)...)
	add(unrooted("NeighborAllgatherv", intraOnly|faultless, one, mpi.NeighborAllgatherv, mpi.IneighborAllgatherv, mpi.NeighborAllgathervInit)...)
	add(unrooted("NeighborAlltoallv", intraOnly, func(tr trial) [][]int { return tr.parts(either(tr, 2, 3)) },
		mpi.NeighborAlltoallv, mpi.IneighborAlltoallv, mpi.NeighborAlltoallvInit)...)
	add(viewForms("Alltoallw", needsAll, trial.peers, mpi.Alltoallw, mpi.Ialltoallw, mpi.AlltoallwInit)...)
	add(viewForms("NeighborAlltoallw", intraOnly, func(trial) int { return 2 },
		mpi.NeighborAlltoallw, mpi.IneighborAlltoallw, mpi.NeighborAlltoallwInit)...)

	value := func(tr trial) int { return tr.data(1)[0] }
	values := func(tr trial) []int { return tr.data(tr.peers())[:tr.peers()] }
	add(entry{"Barrier", needsAll | faultless, func(tr trial) (any, error) { return nil, tr.Barrier() }},
		entry{"BcastValue", 0, func(tr trial) (any, error) { return mpi.BcastValue(tr.Comm, value(tr), tr.rootOr99()) }},
		entry{"GatherValue", 0, func(tr trial) (any, error) { return mpi.GatherValue(tr.Comm, value(tr), tr.rootOr99()) }},
		entry{"ScatterValue", 0, func(tr trial) (any, error) { return mpi.ScatterValue(tr.Comm, values(tr), tr.rootOr99()) }},
		entry{"AllreduceValue", needsAll, func(tr trial) (any, error) { return mpi.AllreduceValue(tr.Comm, value(tr), tr.sum()) }},
		entry{"AllreduceValue of pointers", needsAll, func(tr trial) (any, error) {
			if tr.bad {
				return mpi.AllreduceValue(tr.Comm, "text", mpi.OpFunc(func(a, _ string) string { return a }))
			}
			return mpi.AllreduceValue(tr.Comm, value(tr), mpi.Sum)
		}},
		entry{"BcastObject", 0, func(tr trial) (any, error) { return mpi.BcastObject(tr.Comm, tr.data(1), tr.rootOr99()) }},
		entry{"GatherObject", needsAll, func(tr trial) (any, error) { return mpi.GatherObject(tr.Comm, tr.data(1), tr.rootOr99()) }},
		entry{"ScatterObject", 0, func(tr trial) (any, error) { return mpi.ScatterObject(tr.Comm, values(tr), tr.rootOr99()) }},
		entry{"AllgatherObject", needsAll | faultless, func(tr trial) (any, error) { return mpi.AllgatherObject(tr.Comm, tr.data(1)) }},
		entry{"AlltoallObject", needsAll, func(tr trial) (any, error) { return mpi.AlltoallObject(tr.Comm, tr.parts(tr.peers()+either(tr, 0, 1))) }},
		entry{"ReduceObject", needsAll, func(tr trial) (any, error) { return mpi.ReduceObject(tr.Comm, tr.data(1), join, tr.rootOr99()) }},
		entry{"ScanObject", needsAll | intraOnly, func(tr trial) (any, error) { return mpi.ScanObject(tr.Comm, tr.data(1), either(tr, join, nil)) }},
		entry{"SparseAlltoall", needsAll, func(tr trial) (any, error) {
			return mpi.SparseAlltoall(tr.Comm, map[int][]int{either(tr, tr.Rank()%tr.peers(), 99): tr.data(1)})
		}},
		entry{"NewWin", intraOnly | needsAll | faultless, func(tr trial) (any, error) {
			w, err := mpi.NewWin(tr.Comm, tr.room(1))
			if err != nil {
				return nil, err
			}
			return nil, w.Free()
		}})

	add(constructor("Dup", faultless, func(tr trial) (*mpi.Comm, error) { return tr.Dup() }),
		constructor("Idup", faultless, func(tr trial) (*mpi.Comm, error) {
			dup, request := tr.Idup()
			return dup, settle(request)
		}),
		constructor("Split", 0, func(tr trial) (*mpi.Comm, error) { return tr.Split(either(tr, 0, -7), 0) }),
		constructor("SplitByHost", faultless, func(tr trial) (*mpi.Comm, error) { return tr.SplitByHost() }),
		constructor("SplitByResource", 0, func(tr trial) (*mpi.Comm, error) { return tr.SplitByResource(either(tr, mpi.Host, "rack")) }),
		constructor("SplitByHardware", faultless, func(tr trial) (*mpi.Comm, error) {
			part, _, err := tr.SplitByHardware()
			return part, err
		}),
		constructor("Create", faultless, func(tr trial) (*mpi.Comm, error) { return tr.Create(tr.Group()) }),
		constructor("CartCreate", intraOnly, func(tr trial) (*mpi.Comm, error) { return tr.CartCreate([]int{0, either(tr, 1, 99)}, nil) }),
		constructor("CartSub", intraOnly, func(tr trial) (*mpi.Comm, error) { return tr.CartSub(make([]bool, either(tr, 1, 2))...) }),
		constructor("GraphCreate", intraOnly, func(tr trial) (*mpi.Comm, error) { return tr.GraphCreate([][]int{{either(tr, 0, 99)}}) }),
		constructor("DistGraphCreateAdjacent", intraOnly, func(tr trial) (*mpi.Comm, error) {
			return tr.DistGraphCreateAdjacent(either(tr, nil, []int{99}), nil)
		}),
		constructor("DistGraphCreate", intraOnly, func(tr trial) (*mpi.Comm, error) {
			return tr.DistGraphCreate([]mpi.Edge{{From: 0, To: either(tr, 0, 99)}})
		}))
	return all
}()

// overFabrics runs f as jobs on each transport, and as one in check mode.
func overFabrics(t *testing.T, size int, f func(t *testing.T, c *mpi.Comm, g *gate)) {
	for i, fabric := range []jobtest.Fabric{jobtest.InProcess, jobtest.InProcess, jobtest.Shared, jobtest.Hosts, jobtest.TCP} {
		s := settings.Default()
		s.Check = i == 0
		t.Run(fmt.Sprintf("%s/%d/check=%v", fabric.Name, size, s.Check), func(t *testing.T) {
			g := newGate()
			jobtest.Run(t, fabric.Start(t, size, s), func(e *protocol.Engine) { f(t, mpi.WorldOf(e), g) })
		})
	}
}

func ringOf(t *testing.T, c *mpi.Comm) *mpi.Comm {
	ring, err := c.CartCreate([]int{0}, []bool{true})
	succeed(t, err)
	return ring
}

// halvesOf returns an intercommunicator between the even and the odd ranks, and the root that stands for rank 0.
func halvesOf(t *testing.T, c *mpi.Comm) (inter *mpi.Comm, root int) {
	half, err := c.Split(c.Rank()%2, 0)
	succeed(t, err)
	inter, err = half.IntercommCreate(0, c, 1-c.Rank()%2, 0)
	succeed(t, err, half.Free())
	switch {
	case c.Rank() == 0:
		root = mpi.Root
	case c.Rank()%2 == 0:
		root = mpi.ProcNull
	}
	return inter, root
}

// A gate holds the ranks of a test until all have come, without their engines' help.
type gate struct {
	sync.Mutex
	waiting int
	open    chan struct{}
}

func newGate() *gate { return &gate{open: make(chan struct{})} }

func (g *gate) pass(t *testing.T, c *mpi.Comm) {
	g.Lock()
	open := g.open
	if g.waiting++; g.waiting == c.Size() {
		close(open)
		g.waiting, g.open = 0, make(chan struct{})
	}
	g.Unlock()
	for !t.Failed() { // A rank that has failed may never come.
		select {
		case <-open:
			return
		case <-time.After(time.Second):
		}
	}
	t.FailNow()
}
