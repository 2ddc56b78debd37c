package collective

import (
	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/core/segment"
)

// A tally counts distinct ranks, for one owner after another.
type tally struct {
	lastOwner          []int // one more than the last owner that had each rank
	owner              int
	count, most, total int
}

func (t *tally) add(owner, rank int) {
	if t.owner != owner {
		t.owner, t.count = owner, 0
	}
	if t.lastOwner[rank] != owner+1 {
		t.lastOwner[rank], t.count, t.total = owner+1, t.count+1, t.total+1
		t.most = max(t.most, t.count)
	}
}

// lines returns how many a post or a message of some bytes takes. Its first has a flag, a header and some data.
func lines(bytes int) int {
	const inFirst = segment.InlineSize - segment.LineSize
	return 1 + (max(bytes-inFirst, 0)+segment.LineSize-1)/segment.LineSize
}

// count adds up the events of all ranks, and shows each rank's to visit.
func (c *Cluster) count(call Call, visit func(rank int, events []event)) (n Counts) {
	var list eventList
	newTally := func() *tally { return &tally{lastOwner: make([]int, c.Ranks())} }
	flags, peers, addresses := newTally(), newTally(), newTally()
	c.eachPlan(call, func(rank int, p *plan.Plan, neighbours []int) {
		if n.Scratch = max(n.Scratch, p.Scratch.First.Size); rank == 0 {
			n.Algorithm = p.Algorithm
		}
		events, chunks := list.of(rank, call.Kind, p, neighbours), 1
		var moved [ack + 1]int
		for _, e := range events {
			moved[e.action] += e.bytes
			switch peer := int(e.peer); e.action {
			case work, post:
			case exchange:
				chunks = peer
			case read, ack:
				if flags.add(rank, peer); c.distance(rank, peer) == otherNode {
					n.NUMALines += chunks - 1 + lines(e.bytes)
				}
			case send, receive:
				switch d := c.distance(rank, peer); {
				case d == otherHost:
					peers.add(rank, peer)
					if addresses.add(c.hostOf[rank], peer); e.action == send {
						n.NetworkBytes, n.NetworkMessages = n.NetworkBytes+e.bytes, n.NetworkMessages+1
					}
				case d == otherNode && e.action == receive:
					n.NUMALines += lines(e.bytes)
				}
			}
		}
		n.RankBytes = max(n.RankBytes, moved[send]+moved[post], moved[receive]+moved[read])
		visit(rank, events)
	})
	n.Flags, n.Connections, n.Descriptors = flags.most, peers.total/2, peers.most
	n.LookUps, n.LookUpsPerHost = addresses.total, addresses.most
	return n
}
