package coll

import (
	"github.com/covey-mpi/covey/internal/coll/algorithm"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/reduce"
	"github.com/covey-mpi/covey/internal/ulfm"
)

// A histogramSum is the allreduce with which an Alltoallv of many ranks chooses its plan.
// It keeps out of the segment, where the Alltoallv uses the same sequence number.
type histogramSum struct {
	operation
	bins algorithm.Histogram
	room int // the last choice
}

// chooseRoom sets the room of o's call, before o begins.
func (o *operation) chooseRoom(l progress.Locked) (moved, done bool, err error) {
	s, t := o.sequence, o.sequence.team
	if o.histogram == nil {
		o.histogram = &histogramSum{operation: operation{cached: true, messagesOnly: true}}
	}
	u := o.histogram
	if o.first == nil {
		clear(u.bins[:])
		t.ranks.AddBlocks(&u.bins, &o.call)
		bins, _ := datatype.Slice(u.bins[:])
		sum, _ := reduce.Builtin(reduce.Sum, bins.Kind) // Integers have a sum.
		u.begin(s, o.seq, &Call{Kind: Allreduce, InPlace: true, Recv: Blocks{First: bins}, Op: sum}).activate()
		o.first = &u.operation
	}
	if moved, done = u.execute(l); !done {
		return moved, false, nil
	}
	// If a rank dies on the way down, the others may have their plans. They wait for ranks that will have none.
	if err = u.err; errclass.Of(err) == errclass.ProcFailed && !IsDeclined(err) && u.errorHeader.Reporter() == t.ranks.Rank {
		ulfm.Decline(l, t.local, s.declineKey(o.seq), err)
	}
	u.release()
	room := t.ranks.ChooseRoom(&u.bins)
	o.first, o.planned, o.call.Room, u.room = nil, o.planned && room == u.room, room, room
	return true, true, err
}
