package algorithm

import (
	"testing"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/core/segment"
	"github.com/covey-mpi/covey/internal/reduce"
	"github.com/covey-mpi/covey/internal/topology"
)

// mostScratch returns the most scratch memory that a call needs on any rank of one host.
func mostScratch(c plan.Call, size int, inSegment bool) (most int) {
	where := Place(size, func(int) int { return 0 }, func([]int) Interior { return Interior{} })
	var layout *segment.Layout
	if inSegment {
		layout = new(segment.NewLayout(size, 2<<20, false))
	}
	for rank := range size {
		var p plan.Plan
		new(Planner).Build(&p, &c, &Team{Rank: rank, Size: size, Peers: size, Chunk: DefaultChunk, Placement: func() *Placement { return where }}, layout)
		most = max(most, p.Scratch.First.Size)
	}
	return most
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
				if got := mostScratch(c, size, inSegment); got > limit {
					t.Errorf("%v on %d ranks, variant %03b: %.2f times the data", kind, size, variant, float64(got)/total)
				}
			}
		}
	}
}

// Ranks that go round the hosts, or round the parts of one, leave a tree few totals to combine.
func TestLongReductionsStaySmallOnScatteredRanks(t *testing.T) {
	const total, mostSteps = 64 << 20, 40_000
	for _, c := range []struct{ size, hosts, sockets int }{{1024, 8, 1}, {256, 2, 1}, {256, 1, 2}, {512, 2, 8}} {
		where := Place(c.size, func(rank int) int { return rank % c.hosts }, func([]int) Interior {
			return Interior{Location: func(rank int) topology.Location { return topology.Location{Socket: int32(rank / c.hosts % c.sockets)} }}
		})
		layout := segment.NewLayout(c.size/c.hosts, 352<<10, false)
		for _, kind := range []plan.Kind{plan.Reduce, plan.Allreduce, plan.ReduceScatterBlock, plan.Scan} {
			var p plan.Plan
			call, limit := callOf(kind, c.size, total), 3*DefaultChunk
			new(Planner).Build(&p, &call, &Team{Size: c.size, Peers: c.size, Chunk: DefaultChunk, Placement: func() *Placement { return where }}, &layout)
			if kind == plan.ReduceScatterBlock && c.hosts > 1 {
				limit += total
			}
			if len(p.Steps) > mostSteps || p.Scratch.First.Size > limit {
				t.Errorf("%+v: %s takes %d steps and %d KiB", c, p.Algorithm, len(p.Steps), p.Scratch.First.Size>>10)
			}
		}
	}
}
