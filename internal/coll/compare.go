package coll

import (
	"encoding/binary"
	"fmt"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/observe"
	"github.com/covey-mpi/covey/internal/progress"
)

// In check mode each collective starts with a barrier of check messages. Each holds the
// type signature of the call, and then a text: the call's place in the program or, with
// an error header, the error.

const signatureSize = 8

// payload returns what a step sends: a check message, or else data.
func (o *operation) payload(s *plan.Step, data datatype.Buffer) datatype.Buffer {
	if !s.Check {
		return data
	}
	text := o.site.Place().String()
	if o.err != nil {
		text = o.err.Error()
	}
	return datatype.Bytes(append(binary.LittleEndian.AppendUint64(make([]byte, 0, signatureSize+len(text)), o.plan.Signature), text...))
}

// compare is verify for a check message that has arrived.
func (o *operation) compare(s *plan.Step, status *progress.Status) {
	rank, theirs := o.sequence.team.ranks.Rank, plan.Header(status.Stamp)
	cause := plan.Mismatch(rank, s.Header, s.Peer, theirs)
	if len(status.Grown) < signatureSize { // The peer is not in check mode, or has no more to say.
		if cause != nil {
			o.fail(cause, s.Peer, theirs)
		}
		return
	}
	signature, text := binary.LittleEndian.Uint64(status.Grown), status.Grown[signatureSize:]
	if theirs.IsError() {
		o.fail(errclass.Of(cause).Errorf("%s", text), s.Peer, theirs)
		return
	}
	if cause == nil && signature != o.plan.Signature && signature != 0 && o.plan.Signature != 0 {
		cause = errclass.Type.Errorf("rank %d and rank %d called %v with different type signatures", rank, s.Peer, o.call.Kind)
	}
	if cause != nil {
		o.fail(fmt.Errorf("%w\n  rank %d is in %v\n  rank %d is in %s", cause, rank, o.site.Place(), s.Peer, text), s.Peer, theirs)
	}
}

// observed has the trace and check mode follow the request of a call, and returns it.
func (t *Team) observed(l progress.Locked, c *Call, r progress.Request) progress.Request {
	if t.trace != nil {
		t.record(c)
	}
	if t.ranks.Checking {
		observe.CheckRequest(l, t.local.Engine(), r, t.readOnly(c))
	}
	return r
}

// readOnly returns the one buffer that a call only reads, if it has just one.
func (t *Team) readOnly(c *Call) datatype.Buffer {
	switch {
	case t.remote != nil:
	case c.Kind == Bcast && c.Root == t.ranks.Rank:
		return c.Recv.First
	case (plan.Gathers | plan.Allgathers | plan.Reductions).Has(c.Kind) && !c.InPlace:
		return c.Send.First
	}
	return datatype.Buffer{}
}
