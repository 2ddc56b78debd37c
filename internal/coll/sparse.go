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
func (u Unplanned) SparseAlltoall(parts []Part, failed bool) (received []Part, anyFailed bool, err error) {
	u.Record(0, parts...)
	if u.Context.Size() <= fewRanks {
		return u.sendToAll(parts, failed)
	}
	x := &sparseExchange{Unplanned: u, unsent: parts, failed: [1]bool{failed}}
	if err := u.Context.Run(x); err != nil {
		return nil, false, err
	}
	return x.received, x.failed[0], nil
}

// Up to fewRanks, a message to each rank costs less than finding out when all parts have arrived.
const fewRanks = 8

// The stamps of such messages.
const (
	noPart = iota
	hasPart
	hasFailed
)

// sendToAll is SparseAlltoall for few ranks.
func (u Unplanned) sendToAll(parts []Part, failed bool) (received []Part, anyFailed bool, err error) {
	c := u.Context
	var outgoing [fewRanks]protocol.Outgoing
	for _, p := range parts {
		outgoing[p.Rank] = protocol.Outgoing{Data: p.Data, Stamp: hasPart}
	}
	requests := make([]progress.Request, 0, 2*fewRanks)
	c.Engine().Do(func(l progress.Locked) {
		for rank := range c.Size() {
			m := &outgoing[rank]
			if m.Dest, m.Tag = rank, u.Tag; failed {
				m.Stamp = hasFailed
			}
			if rank != c.Rank() || m.Stamp != noPart {
				requests = append(requests, c.StartSend(l, m), u.startReceive(l, rank))
			}
		}
	})
	progress.WaitAll(requests, func(i int, status *progress.Status, outcome error) {
		if err = cmp.Or(err, outcome); i%2 == 1 && status.Stamp != noPart {
			received, anyFailed = append(received, partOf(status)), anyFailed || status.Stamp == hasFailed
		}
	})
	return received, anyFailed, err
}

// sparseReceives is how many parts may be arriving at once.
const sparseReceives = 4

// A sparseExchange is the algorithm NBX of Hoefler, Siebert and Lumsdaine. A rank receives from any
// source until a nonblocking allreduce ends, which each joins once its synchronous sends are matched.
type sparseExchange struct {
	Unplanned
	unsent, received []Part
	sends            []progress.Request
	receives         [sparseReceives]progress.Request
	allreduce        *operation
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
		moved = x.advanceAllreduce(l)
	}
	arrived, pending := x.testReceives(l)
	if x.stage == draining && !pending {
		return true, true, x.err
	}
	return moved || arrived || x.stage != before, false, nil
}

func (x *sparseExchange) begin(l progress.Locked) {
	x.stage, x.sends = sending, make([]progress.Request, len(x.unsent))
	for i, p := range x.unsent {
		x.sends[i] = x.Context.StartSend(l, &protocol.Outgoing{Data: p.Data, Dest: p.Rank, Tag: x.Tag, Mode: protocol.Synchronous})
	}
	for i := range x.receives {
		x.receives[i] = x.startReceive(l, protocol.AnySource)
	}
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
	s := &x.team.main
	x.stage, x.allreduce = reducing, borrowOperation().begin(s, s.take(), &Call{Kind: Allreduce, InPlace: true, Recv: Blocks{First: failed}, Op: or})
}

func (x *sparseExchange) advanceAllreduce(l progress.Locked) (moved bool) {
	moved, done, err := x.allreduce.Advance(l)
	if !done {
		return moved
	}
	x.stage, x.err = draining, cmp.Or(x.err, err)
	for _, r := range x.receives {
		_ = l.Cancel(r) // One that is matched goes on to its end.
	}
	if err != nil {
		x.discardParts(l)
	}
	return true
}

// discardParts matches the sends that may still come after the allreduce has failed. Their ranks would wait for ever.
func (u Unplanned) discardParts(l progress.Locked) {
	l.Then(u.startReceive(l, protocol.AnySource), func(l progress.Locked, _ *progress.Status, err error) {
		if err == nil {
			u.discardParts(l)
		}
	})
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
					*r = x.startReceive(l, protocol.AnySource)
				}
			} else if x.stage != draining || errclass.Of(err) != errclass.Cancelled {
				x.err = cmp.Or(x.err, err)
			}
		}
	}
	return moved, pending
}

func (u Unplanned) startReceive(l progress.Locked, source int) progress.Request {
	return u.Context.StartRecv(l, &protocol.Incoming{Source: source, Tag: u.Tag, Grow: true})
}

// partOf returns what such a receive has got.
func partOf(status *progress.Status) Part {
	data := datatype.Bytes(status.Grown)
	data.Kind = status.Kind
	return Part{status.Source, data}
}
