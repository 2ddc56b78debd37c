package comm

import (
	"cmp"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/reduce"
)

// A Scattering is a reduce-scatter for which each rank knows only its own part's length.
type Scattering struct {
	Dst, Src datatype.Buffer
	Op       *reduce.Op
	// Fault is what kept the caller from describing the call, if anything.
	Fault error
}

// Run runs the reduce-scatter.
func (s Scattering) Run(c *Comm) error {
	x := exchanges.Get().(*exchange)
	defer x.recycle()
	if err := s.settle(c, x, c.Team.Refuse); err != nil {
		return err
	}
	return c.Team.Run(&x.data)
}

// Start starts the reduce-scatter.
func (s Scattering) Start(c *Comm) (engine.Request, error) {
	x := new(exchange)
	return x.start(s.offer(c, x), x.acceptCounts)
}

// Init exchanges the lengths now, and returns a persistent request for the rest.
func (s Scattering) Init(c *Comm) (engine.Request, error) {
	x := new(exchange)
	if err := s.settle(c, x, c.Team.RefuseInit); err != nil {
		return engine.Request{}, err
	}
	return c.Team.Init(&x.data), nil
}

// settle exchanges the lengths. If they do not suit this rank, it calls refuseData.
func (s Scattering) settle(c *Comm, x *exchange, refuseData func(cause error)) error {
	if err := x.swapLengths(s.offer(c, x), refuseData); err != nil {
		return err
	}
	err := x.acceptCounts()
	if err != nil {
		c.refuse(refuseData, err)
	}
	return err
}

func (s Scattering) offer(c *Comm, x *exchange) error {
	x.data = coll.Call{Kind: coll.ReduceScatter, Op: s.Op, Send: coll.Blocks{First: s.Src}, Recv: coll.Blocks{First: s.Dst}}
	x.prepare(c, c.wholeTeam, coll.Allgather, 1, c.whole.Size())
	x.sent[0] = s.Dst.Size
	if err := cmp.Or(s.Fault, c.Usable()); err != nil {
		return err
	}
	return c.inferInPlaceAtStart(&x.data)
}

func (x *exchange) acceptCounts() error {
	x.data.Counts, _ = sides(&x.c.members, x.expected)
	total := 0
	for _, n := range x.data.Counts {
		total += n
	}
	if have := x.data.Send.First.Size; total != have {
		return errclass.Count.Errorf("src has %d bytes, but the ranks' dst have %d in all", have, total)
	}
	return nil
}
