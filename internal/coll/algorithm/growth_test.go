package algorithm

import (
	"math/bits"
	"testing"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/core/segment"
	"github.com/covey-mpi/covey/internal/reduce"
)

// A cost is what a plan asks of one rank.
type cost struct {
	rounds    int // waits for other ranks, one after another
	transfers int // messages received and sent, or posts read
	bytes     int // the larger of what goes out and what comes in
	crossing  int // bytes sent to other hosts
	scratch   int
}

// planOf plans a rank's call without running it.
func planOf(c *plan.Call, rank, size int, where *Placement, inSegment bool) *plan.Plan {
	team := &Team{Rank: rank, Size: size, Peers: size, Chunk: DefaultChunk, Placement: func() *Placement { return where }}
	var layout *segment.Layout
	if inSegment {
		layout = new(segment.NewLayout(size, 2<<20, false))
	}
	p := new(plan.Plan)
	new(Planner).Build(p, c, team, layout)
	return p
}

// costs plans a call on every rank. It returns the worst of
// each cost, but the sum of the bytes that cross between hosts.
func costs(c plan.Call, size, perHost int, inSegment bool) (worst cost) {
	where := Place(size, func(rank int) int { return rank / perHost })
	for rank := range size {
		p := planOf(&c, rank, size, where, inSegment)
		worst.scratch = max(worst.scratch, p.Scratch.First.Size)
		var rounds, transfers, in, out int
		for _, s := range p.Steps {
			switch s.Action {
			case plan.Wait:
				rounds++
			case plan.Send:
				if transfers, out = transfers+1, out+s.Left.Size; s.Peer/perHost != rank/perHost {
					worst.crossing += s.Left.Size
				}
			case plan.Recv, plan.RecvReduce:
				transfers, in = transfers+1, in+s.Dst.Size
			}
		}
		for _, phase := range p.Exchange.Phases {
			rounds++
			for _, a := range phase.Parts {
				out += a.Size
			}
			for _, s := range phase.Sources {
				if s.Rank != rank {
					transfers, in = transfers+1, in+s.Data.Size
				}
			}
		}
		worst.rounds, worst.transfers, worst.bytes = max(worst.rounds, rounds), max(worst.transfers, transfers), max(worst.bytes, in, out)
	}
	return worst
}

var sum = &reduce.Op{Code: reduce.User, Unit: 8}

// callOf returns a call whose largest buffer has about total bytes, and no memory.
func callOf(kind plan.Kind, size, total int) plan.Call {
	block := max(total/size&^7, 8)
	c := plan.Call{Kind: kind, Op: sum}
	c.Send.First.Size, c.Send.Stride = block, block
	if c.Recv = c.Send; kind == plan.ReduceScatterBlock {
		c.Send.First.Size *= size
	} else if (1<<plan.Bcast | plan.Reductions).Has(kind) {
		c.Send.First.Size, c.Recv.First.Size = total, total
	}
	return c
}

var teamSizes = []int{3, 6, 16, 33, 64, 100, 257}

func TestShortCollectivesTakeLogarithmicSteps(t *testing.T) {
	for _, size := range teamSizes {
		log := bits.Len(uint(size - 1))
		for _, kind := range []plan.Kind{plan.Barrier, plan.Bcast, plan.Gather, plan.Scatter, plan.Allgather, plan.Alltoall, plan.Reduce, plan.Allreduce, plan.ReduceScatterBlock, plan.Scan} {
			for _, perHost := range []int{1, 8} {
				if c := costs(callOf(kind, size, 8), size, perHost, false); c.rounds > 2*log || c.transfers > 4*log {
					t.Errorf("%v on %d ranks, %d to a host: %+v", kind, size, perHost, c)
				}
			}
		}
		for _, kind := range []plan.Kind{plan.Barrier, plan.Bcast, plan.Reduce, plan.Allreduce, plan.Scan} {
			if c := costs(callOf(kind, size, 8), size, size, true); c.rounds > log || c.transfers > 4*log {
				t.Errorf("%v in a segment of %d ranks: %+v", kind, size, c)
			}
		}
	}
}

func TestLongCollectivesMoveLittleMoreThanTheirData(t *testing.T) {
	const total = 16 << 20
	for _, size := range teamSizes {
		// The factors are those of the best known algorithms. A team that is not a
		// power of two pays one more for the fixed order of reduction.
		uneven := min(size&(size-1), 1)
		for kind, factor := range map[plan.Kind]int{
			plan.Bcast: 2, plan.Gather: 1, plan.Scatter: 1, plan.Allgather: 1, plan.Alltoall: 1,
			plan.Reduce: 2 + uneven, plan.Allreduce: 2 + uneven, plan.ReduceScatterBlock: 1 + uneven,
		} {
			for _, inSegment := range []bool{false, true} {
				if c := costs(callOf(kind, size, total), size, size, inSegment); c.bytes > factor*total+total/100 {
					t.Errorf("%v on %d ranks, in a segment %v: a rank moves %.2f times the data", kind, size, inSegment, float64(c.bytes)/total)
				}
			}
		}
	}
}

func TestDataEntersEachHostAboutOnce(t *testing.T) {
	const size, hosts = 64, 4
	for _, total := range []int{512, 16 << 20} {
		for kind, factor := range map[plan.Kind]int{plan.Bcast: 2, plan.Allgather: 1, plan.Allreduce: 2} {
			if c := costs(callOf(kind, size, total), size, size/hosts, false); c.crossing > factor*hosts*total {
				t.Errorf("%v of %d bytes sends %d between hosts", kind, total, c.crossing)
			}
		}
	}
}

func TestScratchMemoryIsBoundedOrOneVector(t *testing.T) {
	const total, bound = 64 << 20, 2 * DefaultChunk
	staged := *sum
	staged.CallerOnly = true // Its operands cannot be reduced as they arrive.
	for _, size := range []int{2, 3, 6, 16} {
		for _, kind := range []plan.Kind{plan.Bcast, plan.Gather, plan.Scatter, plan.Allgather, plan.Alltoall, plan.Scan, plan.Exscan, plan.Reduce, plan.Allreduce, plan.ReduceScatterBlock} {
			for variant := range 8 {
				c, limit, inSegment := callOf(kind, size, total), bound, variant&4 != 0
				if c.InPlace = variant&1 != 0 && !plan.Rooted.Has(kind); c.InPlace && kind == plan.ReduceScatterBlock {
					c.Recv = c.Send
				}
				if c.InPlace && (kind == plan.Alltoall || kind == plan.ReduceScatterBlock) || kind == plan.Reduce && inSegment {
					limit += total / size // One block is set aside.
				}
				if kind == plan.ReduceScatterBlock && !inSegment {
					limit += total
				}
				if variant&2 != 0 {
					if c.Op = &staged; kind == plan.Allreduce || kind == plan.ReduceScatterBlock {
						limit += total / 2
					}
				}
				if got := costs(c, size, size, inSegment).scratch; got > limit {
					t.Errorf("%v on %d ranks, variant %03b: %.2f times the data", kind, size, variant, float64(got)/total)
				}
			}
		}
	}
}
