package comm

import (
	"cmp"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/reduce"
)

// A ReduceScatter is a reduce-scatter for which each rank knows only its own part's length.
type ReduceScatter struct {
	Dst, Src datatype.Buffer
	Op       *reduce.Op
	Elements errclass.Elements
	// Err is the error in the caller's arguments, if it has found one.
	Err error
}

// Run runs the reduce-scatter.
func (s ReduceScatter) Run(c *Comm) error {
	x := spareTwoStages.Get().(*twoStage)
	defer x.recycle()
	if err := s.agreeOnCounts(c, x, c.Team.Decline); err != nil {
		return err
	}
	return c.Team.Run(&x.data)
}

// Start starts the reduce-scatter.
func (s ReduceScatter) Start(c *Comm) (progress.Request, error) {
	x := new(twoStage)
	return x.start(s.describeSend(c, x), x.checkCounts)
}

// Init exchanges the lengths now, and returns a persistent request for the rest.
func (s ReduceScatter) Init(c *Comm) (progress.Request, error) {
	x := new(twoStage)
	if err := s.agreeOnCounts(c, x, c.Team.DeclineInit); err != nil {
		return progress.Request{}, err
	}
	return c.shown(&x.data, c.Team.Init(&x.data)), nil
}

// agreeOnCounts exchanges the lengths. If they do not suit this rank, it calls declineData.
func (s ReduceScatter) agreeOnCounts(c *Comm, x *twoStage, declineData func(cause error)) error {
	if err := x.runLengths(s.describeSend(c, x), declineData); err != nil {
		return err
	}
	err := x.checkCounts()
	if err != nil {
		c.decline(declineData, err)
	}
	return err
}

func (s ReduceScatter) describeSend(c *Comm, x *twoStage) error {
	x.data = coll.Call{Kind: coll.ReduceScatter, Op: s.Op, Elements: s.Elements, Send: coll.Blocks{First: s.Src}, Recv: coll.Blocks{First: s.Dst}}
	x.prepare(c, c.wholeTeam, coll.Allgather, 1, c.whole.Size())
	x.sent[0] = s.Dst.Size
	if err := cmp.Or(s.Err, c.Usable()); err != nil {
		return err
	}
	return c.inferInPlaceAtStart(&x.data)
}

func (x *twoStage) checkCounts() error {
	x.data.Counts, _ = sides(&x.c.members, x.expected)
	total := 0
	for _, n := range x.data.Counts {
		total += n
	}
	if have := x.data.Send.First.Size; total != have {
		return x.data.Elements.Explain(errclass.Count.Lengthf("src has %v, but the ranks' dst have %d in all", errclass.Bytes(have), errclass.Bytes(total)))
	}
	return nil
}
