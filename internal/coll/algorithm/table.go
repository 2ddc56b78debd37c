package algorithm

import (
	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/core/segment"
	"github.com/covey-mpi/covey/internal/reduce"
)

// An Algorithm is one way to do some collectives.
type Algorithm struct {
	Name  string
	Kinds plan.KindSet
	// applies says when the algorithm is correct, and preferred when it is faster than those
	// after it in the table. Nil means always. Both must give the same answer on all ranks.
	applies, preferred func(*Planner) bool
	emit               func(*Planner)
}

// Intra has the algorithms of intracommunicators, in order of preference.
var Intra = []Algorithm{
	{"shm bcast", 1 << plan.Bcast, fitsSegment, nil, shmBcast},
	{"shm gather", 1 << plan.Gather, fitsSegment, nil, shmGather},
	{"shm scatter", 1 << plan.Scatter, fitsSegment, nil, shmScatter},
	{"shm allgather", plan.Allgathers, fitsSegment, nil, shmAllgather},
	{"shm alltoall", 1 << plan.Alltoall, fitsSegment, nil, shmAlltoall},
	{"shm gatherv", 1 << plan.Gatherv, fitsSegment, nil, shmGatherv},
	{"shm scatterv", 1 << plan.Scatterv, fitsSegment, nil, shmScatterv},
	{"shm alltoallv", 1 << plan.Alltoallv, fitsSegment, nil, shmAlltoallv},
	{"shm cartesian", plan.Neighborhood, gridFitsSegment, nil, shmCartesian},
	{"shm flat reduce", 1 << plan.Reduce, fitsSegment, flatAndShort, shmReduce},
	{"shm recursive exchange", 1<<plan.Barrier | 1<<plan.Reduce | 1<<plan.Allreduce, fitsSegment, shortForSegment, shmRecursiveExchange},
	{"shm reduce-scatter, gather", 1<<plan.Reduce | 1<<plan.Allreduce, fitsSegment, nil, shmReduceScatterGather},
	{"shm reduce-scatter", plan.ReduceScatters, fitsSegment, nil, shmReduceScatter},
	{"shm flat scan", plan.Scans, fitsSegment, flatAndShort, shmScan},

	{"hierarchical barrier", 1 << plan.Barrier, hierarchical, nil, barrierHierarchical},
	{"hierarchical bcast", 1 << plan.Bcast, hierarchical, nil, bcastHierarchical},
	{"hierarchical allgather", plan.Allgathers, hierarchical, shortAllgather, allgatherHierarchical},
	{"hierarchical allreduce", 1 << plan.Allreduce, hasSubtrees, shortVector, allreduceHierarchical},

	{"dissemination barrier", 1 << plan.Barrier, nil, nil, barrierDissemination},
	{"scatter-allgather bcast", 1 << plan.Bcast, nil, longBcast, bcastScatterAllgather},
	{"binomial bcast", 1 << plan.Bcast, nil, nil, bcastBinomial},
	{"binomial gather", 1 << plan.Gather, nil, manyShortBlocks, gatherBinomial},
	{"linear gather", plan.Gathers, nil, nil, gatherLinear},
	{"binomial scatter", 1 << plan.Scatter, nil, manyShortBlocks, scatterBinomial},
	{"linear scatter", plan.Scatters, nil, nil, scatterLinear},
	{"Bruck allgather", plan.Allgathers, nil, shortAllgather, allgatherBruck},
	{"ring allgather", plan.Allgathers, nil, nil, allgatherRing},
	{"Bruck alltoall", 1 << plan.Alltoall, nil, manyTinyBlocks, alltoallBruck},
	{"pairwise alltoall", plan.Alltoalls, nil, nil, alltoallPairwise},
	{"binomial reduce", 1 << plan.Reduce, nil, shortVector, inChunks(reduceBinomial)},
	{"recursive halving reduce", 1 << plan.Reduce, nil, nil, inChunks(reduceRecursiveHalving)},
	{"recursive doubling allreduce", 1 << plan.Allreduce, nil, shortVector, inChunks(allreduceRecursiveDoubling)},
	{"recursive halving allreduce", 1 << plan.Allreduce, nil, nil, allreduceRecursiveHalving},
	{"recursive doubling reduce-scatter", plan.ReduceScatters, nil, shortShares, reduceScatterRecursiveDoubling},
	{"recursive halving reduce-scatter", plan.ReduceScatters, nil, nil, reduceScatterRecursiveHalving},
	{"recursive doubling scan", plan.Scans, nil, nil, inChunks(scanRecursiveDoubling)},
	{"linear neighborhood", plan.Neighborhood, nil, nil, neighborhoodLinear},
}

var inter = []Algorithm{
	{"inter barrier", 1 << plan.Barrier, nil, nil, interBarrier},
	{"inter bcast", 1 << plan.Bcast, nil, nil, interBcast},
	{"linear gather", plan.Gathers, nil, nil, gatherLinear},
	{"linear scatter", plan.Scatters, nil, nil, scatterLinear},
	{"inter allgather", plan.Allgathers, nil, nil, interAllgather},
	{"pairwise alltoall", plan.Alltoalls, nil, nil, alltoallPairwise},
	{"inter reduce", 1 << plan.Reduce, nil, nil, interReduce},
	{"inter allreduce", 1 << plan.Allreduce, nil, nil, interAllreduce},
	{"inter reduce-scatter", plan.ReduceScatters, nil, nil, interReduceScatter},
}

func (a *Algorithm) serves(p *Planner) bool {
	return a.Kinds.Has(p.call.Kind) && (a.applies == nil || a.applies(p))
}

func (p *Planner) choose() *Algorithm {
	if a := p.team.Forced; a != nil && a.serves(p) {
		return a
	}
	table := Intra
	if p.team.Inter {
		table = inter
	}
	for i := range table {
		if a := &table[i]; a.serves(p) && (a.preferred == nil || a.preferred(p)) {
			return a
		}
	}
	panic("algorithm: the table has none for " + p.call.Kind.String())
}

// fitsSegment reports whether there is a segment, with room for an element and numbers
// for all rounds. The header must hold the exact size, since posts carry no other.
func fitsSegment(p *Planner) bool {
	if p.layout == nil {
		return false
	}
	const maxPhases = 3
	chunk := p.chunk(true)
	return chunk > 0 && p.bytes/chunk < segment.MaxRounds/maxPhases && p.bytes <= plan.MaxExactSize
}

func gridFitsSegment(p *Planner) bool {
	return p.layout != nil && p.call.Neighbors.Cartesian && p.edgeRoom() > 0
}

// shortForSegment reports whether reading whole vectors costs less than a second phase would.
func shortForSegment(p *Planner) bool {
	if op := p.call.Op; p.bytes > 32<<10 && op.Code == reduce.User && !plan.Scans.Has(p.call.Kind) {
		return false // A user's loop is too slow for every rank to do all of it.
	}
	if p.layout.Oversubscribed {
		return p.bytes <= min(24<<10, 256<<10/p.team.Size)
	}
	// In one phase a rank reads the vectors of n-1 others. In two, it still reads about one.
	return p.bytes*(min(p.team.Size, flatRanks)-2) <= 8<<10
}

func flatAndShort(p *Planner) bool { return p.flat() && shortForSegment(p) }

func hierarchical(p *Planner) bool { return p.team.Placement().hierarchical() }
func hasSubtrees(p *Planner) bool  { return p.team.Placement().subtree > 1 }

// Below these sizes, the number of messages in a row matters more than their bytes.

func worthScattering(bytes, ranks int) bool {
	return ranks > 2 && bytes >= 64<<10 && bytes/ranks >= 1<<10
}

func longBcast(p *Planner) bool       { return worthScattering(p.bytes, p.team.Size) }
func manyShortBlocks(p *Planner) bool { return p.team.Size > 8 && p.bytes <= 2<<10 }
func manyTinyBlocks(p *Planner) bool  { return p.team.Size > 8 && p.bytes <= 256 }
func shortShares(p *Planner) bool     { return p.bytes <= 8<<10 }

func shortVector(p *Planner) bool {
	return p.bytes <= 32<<10 || p.bytes < p.team.Size*p.call.Op.Unit
}

func shortAllgather(p *Planner) bool {
	average := p.bytes
	if p.call.Kind == plan.Allgatherv {
		average /= p.team.Size
	}
	return p.team.Size > 3 && average <= 16<<10
}
