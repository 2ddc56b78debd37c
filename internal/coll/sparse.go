package coll

import (
	"cmp"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/reduce"
)

// A Part is what a sparse all-to-all sends to a rank, or has received from one.
type Part struct {
	Rank int
	Data datatype.Buffer
}

// SparseAlltoall sends each part to its rank, and returns those that came, in new memory. It
// also reports whether any rank has set failed, and so sent nothing.
//
// It is the algorithm NBX of Hoefler, Siebert and Lumsdaine. A rank receives from any source
// until a nonblocking allreduce ends, which each joins once its synchronous sends are matched.
func (u Unplanned) SparseAlltoall(parts []Part, failed bool) (received []Part, anyFailed bool, err error) {
	u.Record(0, parts...)
	x := &sparseExchange{Unplanned: u, unsent: parts, failed: [1]bool{failed}}
	if err := u.Context.Run(x); err != nil {
		return nil, false, err
	}
	return x.received, x.failed[0], nil
}

// sparseReceives is how many parts may be arriving at once.
const sparseReceives = 4

// A sparseExchange is the task of a sparse all-to-all.
type sparseExchange struct {
	Unplanned
	unsent, received []Part
	sends            []progress.Request
	receives         [sparseReceives]progress.Request
	allreduce        progress.Request
	failed           [1]bool
	stage            sparseStage
	err              error
}

type sparseStage int

const (
	beginning sparseStage = iota
	sending
	reducing
	draining
)

// Advance implements [progress.Task].
func (x *sparseExchange) Advance(l progress.Locked) (moved, done bool, err error) {
	before := x.stage
	if x.stage == beginning {
		x.begin(l)
	}
	if x.stage == sending {
		x.testSends(l)
	}
	if x.stage == reducing {
		x.testAllreduce(l)
	}
	moved, pending := x.testReceives(l)
	if x.stage == draining && !pending {
		return true, true, x.err
	}
	return moved || x.stage != before, false, nil
}

func (x *sparseExchange) begin(l progress.Locked) {
	x.stage, x.sends = sending, make([]progress.Request, len(x.unsent))
	for i, p := range x.unsent {
		x.sends[i] = x.Context.StartSend(l, &protocol.Outgoing{Data: p.Data, Dest: p.Rank, Tag: x.Tag, Mode: protocol.Synchronous})
	}
	for i := range x.receives {
		x.receives[i] = x.startReceive(l)
	}
}

func (x *sparseExchange) startReceive(l progress.Locked) progress.Request {
	return x.Context.StartRecv(l, &protocol.Incoming{Source: protocol.AnySource, Tag: x.Tag, Grow: true})
}

func (x *sparseExchange) testSends(l progress.Locked) {
	for ; len(x.sends) > 0; x.sends = x.sends[1:] {
		done, err := l.Test(x.sends[0], nil)
		if !done {
			return
		}
		x.err = cmp.Or(x.err, err)
	}
	failed, _ := datatype.Slice(x.failed[:])
	or, _ := reduce.Builtin(reduce.LogicalOr, failed.Kind) // Booleans have one.
	x.stage, x.allreduce = reducing, x.team.main.Start(l, &Call{Kind: Allreduce, InPlace: true, Recv: Blocks{First: failed}, Op: or})
}

func (x *sparseExchange) testAllreduce(l progress.Locked) {
	if done, err := l.Test(x.allreduce, nil); done {
		x.stage, x.err = draining, cmp.Or(x.err, err)
		for _, r := range x.receives {
			_ = l.Cancel(r) // One that is matched goes on to its end.
		}
	}
}

// testReceives keeps the parts that have arrived, and reports whether any receive is still pending.
func (x *sparseExchange) testReceives(l progress.Locked) (moved, pending bool) {
	var status progress.Status
	for i := range x.receives {
		for r := &x.receives[i]; r.Active(); moved = true {
			done, err := l.Test(*r, &status)
			if !done {
				pending = true
				break
			}
			if *r = (progress.Request{}); err == nil {
				x.received = append(x.received, partOf(&status))
				if x.stage != draining {
					*r = x.startReceive(l)
				}
			} else if x.stage != draining || errclass.Of(err) != errclass.Cancelled {
				x.err = cmp.Or(x.err, err)
			}
		}
	}
	return moved, pending
}

// partOf returns what a receive with no buffer has got.
func partOf(status *progress.Status) Part {
	data := datatype.Bytes(status.Grown)
	data.Kind = status.Kind
	return Part{status.Source, data}
}
