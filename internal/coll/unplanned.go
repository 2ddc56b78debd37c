package coll

import (
	"github.com/covey-mpi/covey/internal/observe/trace"
	"github.com/covey-mpi/covey/internal/protocol"
)

// No sequence has both bits in its tags.
const unplannedTag = reservedTag | nonblockingTag

// An Unplanned is a blocking collective that has no plan, since its messages depend on
// its data. It sends them in its team's context, under a tag of its own.
type Unplanned struct {
	Context *protocol.Context
	Tag     int
	team    *Team
}

// BeginUnplanned begins the next such collective of a team that has one group.
func (t *Team) BeginUnplanned() (u Unplanned, err error) {
	number := t.unplanned.Add(1)
	if t.ranks.Checking { // This finds a rank that is in another collective.
		err = t.runGeneral(&Call{Kind: Barrier})
	}
	return Unplanned{t.local, unplannedTag | int(number&tagCounter), t}, err
}

// Record tells the trace what this rank contributes: its size, and the shares of any ranks.
func (u Unplanned) Record(size int, shares ...Part) {
	if u.team.trace == nil {
		return
	}
	var others []trace.Share
	for _, s := range shares {
		if size += s.Data.Size; s.Rank != u.Context.Rank() {
			others = append(others, trace.Share{Peer: int(u.Context.Peers().Proc(s.Rank)), Size: s.Data.Size})
		}
	}
	u.team.trace.Transfer(trace.Transfer{Route: trace.Collective, Size: size}, others...)
}
