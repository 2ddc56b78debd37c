package algorithm

import (
	"math/bits"
	"slices"

	"github.com/covey-mpi/covey/internal/coll/plan"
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

// Intra has the algorithms of intracommunicators, in order of preference. Command
// bench/simulate/collectives compares them, and so shows where the thresholds below belong.
var Intra = []Algorithm{
	{"shm bcast", 1 << plan.Bcast, fitsSegment, flat, shmBcast},
	{"shm allgather", plan.Allgathers, fitsSegment, flatForBlocks, shmAllgather},
	{"shm reduce", 1 << plan.Reduce, fitsSegment, flatAndShort, shmReduce},
	{"shm allreduce", 1<<plan.Barrier | 1<<plan.Allreduce, fitsSegment, flatAndShort, shmAllreduce},
	{"shm reduce-scatter, gather", 1<<plan.Reduce | 1<<plan.Allreduce, fitsSegment, flatAndLong, shmReduceScatterGather},
	{"shm reduce-scatter", plan.ReduceScatters, fitsSegment, flatForBlocks, shmReduceScatter},
	{"shm scan", plan.Scans, fitsSegment, flatAndShort, shmScan},
	{"shm cartesian", plan.Neighborhood, gridFitsSegment, nil, shmCartesian},

	{"tree bcast", 1 << plan.Bcast, hierarchical, nil, treeBcast},
	{"tree reduce", 1 << plan.Reduce, hierarchical, reduceByTree, treeReduce},
	{"tree allreduce", 1<<plan.Barrier | 1<<plan.Allreduce, hierarchical, reduceByTree, treeAllreduce},
	{"tree reduce-scatter", plan.ReduceScatters, hierarchical, reduceByTree, treeReduceScatter},
	{"tree scan", plan.Scans, hierarchical, scanByTree, treeScan},
	{"tree gather", 1 << plan.Gather, hierarchical, gatherByTree, treeGather},
	{"tree scatter", 1 << plan.Scatter, hierarchical, scatterByTree, treeScatter},
	{"tree gatherv", 1 << plan.Gatherv, hierarchical, manyRanksAcrossHosts, treeGatherv},
	{"tree scatterv", 1 << plan.Scatterv, hierarchical, manyRanksAcrossHosts, treeScatterv},
	{"allgather by leaders", plan.Allgathers, hierarchical, fewLeadersSuffice, allgatherByLeaders},
	{"tree allgather", plan.Allgathers, hierarchical, nil, treeAllgather},
	{"aggregated alltoall", 1 << plan.Alltoall, hierarchical, worthAggregating, alltoallAggregated},
	{"aggregated alltoallv", 1 << plan.Alltoallv, hierarchical, hasRoom, alltoallvAggregated},

	{"direct gather", 1 << plan.Gather, hierarchical, nil, directGather},
	{"direct scatter", 1 << plan.Scatter, hierarchical, nil, directScatter},
	{"direct alltoall", 1 << plan.Alltoall, hierarchical, nil, directAlltoall},
	{"direct gatherv", 1 << plan.Gatherv, hierarchical, nil, directGatherv},
	{"direct scatterv", 1 << plan.Scatterv, hierarchical, nil, directScatterv},
	{"direct alltoallv", 1 << plan.Alltoallv, hierarchical, nil, directAlltoallv},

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

// reduceNothing has a reduction that is too long for the tree go through that with an empty
// vector first. A rank that disagrees on the length, and so is in the tree, then meets the others.
func (p *Planner) reduceNothing() {
	in, out, bytes := p.in, p.out, p.bytes
	p.in, p.out, p.bytes = plan.Area{}, plan.Area{}, 0
	Intra[slices.IndexFunc(Intra, func(a Algorithm) bool { return a.serves(p) })].emit(p)
	p.in, p.out, p.bytes = in, out, bytes
}

// fitsSegment reports whether the whole team shares a segment, which holds any flat exchange.
func fitsSegment(p *Planner) bool {
	const maxPhases = 2
	return p.layout != nil && p.layout.Ranks == p.team.Size && p.segmentHolds(p.forEach(p.bytes), maxPhases)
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

// fewRanks is the most ranks of one NUMA node that do best to read long data straight from each other.
const fewRanks = 32

// readDirectly reports whether the ranks of a segment are so close, and at most so many, that a tree would not pay.
func (p *Planner) readDirectly(most int) bool {
	n := p.team.Size
	return n <= radix || n <= most && (p.layout.Oversubscribed || p.ownHost().oneNUMANode)
}

// flat reports whether it is fastest for one rank to wait for all others. On an oversubscribed host
// it always is, since each level of a tree would cost a switch of every process.
func flat(p *Planner) bool { return p.layout.Oversubscribed || p.readDirectly(flatRanks) }

func flatAndShort(p *Planner) bool { return flat(p) && shortForSegment(p) }
func flatAndLong(p *Planner) bool  { return p.readDirectly(fewRanks) && !shortForSegment(p) }

func flatForBlocks(p *Planner) bool {
	return p.readDirectly(fewRanks) || p.layout.Oversubscribed && p.bytes <= 8<<10
}

// hierarchical reports whether some ranks share a host that others do not, or all share a segment.
func hierarchical(p *Planner) bool {
	if where := p.team.Placement(); !where.OneHost() {
		return where.HasNeighbours()
	}
	return p.layout != nil
}

func severalHosts(p *Planner) bool { return !p.team.Placement().OneHost() }

const longBcastFrom = 64 << 10

// reduceByTree rules out long vectors if the hosts' ranks are so scattered that they can combine little.
// A few owners would then reduce the vectors of all, in ever more and smaller chunks.
func reduceByTree(p *Planner) bool {
	// Consecutive ranks make up at most two subtrees of each size.
	consecutive := networkRadix * 2 * bits.Len(uint(p.team.Size))
	return p.team.Placement().widest() <= consecutive || p.bytes <= p.treeChunk()
}

func scanByTree(p *Planner) bool { return (severalHosts(p) || !flat(p)) && reduceByTree(p) }

// manyRanksAcrossHosts reports whether blocks that go straight to their ranks would take too many messages.
func manyRanksAcrossHosts(p *Planner) bool { return severalHosts(p) && p.team.Size > 8 }

// scatterByTree bounds the scratch memory too, unless the blocks are short.
func scatterByTree(p *Planner) bool {
	return manyRanksAcrossHosts(p) && (p.bytes <= 2<<10 || p.bytes <= 16<<10 && p.bytes*p.team.Size <= 2*p.team.Chunk)
}

// On one host the ranks read a scatter at the same time, but the root reads a gather by itself.
func gatherByTree(p *Planner) bool {
	return scatterByTree(p) || !severalHosts(p) && !flat(p) && p.bytes <= 1<<10
}

func fewLeadersSuffice(p *Planner) bool {
	return p.averageBlock() <= 32 || severalHosts(p) && p.averageBlock() <= 512
}

func worthAggregating(p *Planner) bool { return manyRanksAcrossHosts(p) && p.bytes <= 16<<10 }

func hasRoom(p *Planner) bool { return p.call.Room > 0 }

// Below these sizes, the number of messages in a row matters more than their bytes.

func worthScattering(bytes, ranks int) bool {
	return ranks > 2 && bytes >= longBcastFrom && bytes/ranks >= 1<<10
}

func longBcast(p *Planner) bool       { return worthScattering(p.bytes, p.team.Size) }
func manyShortBlocks(p *Planner) bool { return p.team.Size > 8 && p.bytes <= 2<<10 }
func manyTinyBlocks(p *Planner) bool  { return p.team.Size > 8 && p.bytes <= 256 }
func shortShares(p *Planner) bool     { return p.bytes <= 8<<10 }

func shortVector(p *Planner) bool {
	return p.bytes <= 32<<10 || p.bytes < p.team.Size*p.call.Op.Unit
}

func shortAllgather(p *Planner) bool { return p.team.Size > 3 && p.averageBlock() <= 16<<10 }

func (p *Planner) averageBlock() int {
	if p.call.Kind == plan.Allgatherv {
		return p.bytes / p.team.Size
	}
	return p.bytes
}
