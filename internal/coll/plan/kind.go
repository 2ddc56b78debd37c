package plan

// A Kind is one of MPI's collectives. The w forms are the v forms, since each
// block has its own layout anyway.
type Kind uint8

// The collectives. Each comment says what the call reads from Send and Recv:
// "one" is First alone, and "each" is a block for each rank, of the remote
// group if there is one.
const (
	Barrier            Kind = iota
	Bcast                   // Recv: one, on the root too
	Gather                  // Send: one. Recv: each, on the root
	Gatherv                 // as Gather
	Scatter                 // Send: each, on the root. Recv: one
	Scatterv                // as Scatter
	Allgather               // Send: one. Recv: each
	Allgatherv              // as Allgather
	Alltoall                // Send: each. Recv: each
	Alltoallv               // as Alltoall
	Reduce                  // Send: one. Recv: one, on the root
	Allreduce               // Send: one. Recv: one
	ReduceScatterBlock      // Send: one, the whole vector. Recv: one, this rank's part
	ReduceScatter           // as ReduceScatterBlock, with Counts
	Scan                    // Send: one. Recv: one
	Exscan                  // as Scan; rank 0's Recv is left alone
	NeighborAllgather       // Send: one. Recv: a block for each source
	NeighborAllgatherv      // as NeighborAllgather
	NeighborAlltoall        // Send: a block for each destination. Recv: one for each source
	NeighborAlltoallv       // as NeighborAlltoall
	NumKinds
)

// A KindSet has a bit for each Kind.
type KindSet uint32

// Has reports whether k is in s.
func (s KindSet) Has(k Kind) bool { return s>>(k&31)&1 != 0 }

// The families of collectives.
const (
	Gathers        KindSet = 1<<Gather | 1<<Gatherv
	Scatters       KindSet = 1<<Scatter | 1<<Scatterv
	Allgathers     KindSet = 1<<Allgather | 1<<Allgatherv
	Alltoalls      KindSet = 1<<Alltoall | 1<<Alltoallv
	ReduceScatters KindSet = 1<<ReduceScatterBlock | 1<<ReduceScatter
	Scans          KindSet = 1<<Scan | 1<<Exscan
	Neighborhood   KindSet = 1<<NeighborAllgather | 1<<NeighborAllgatherv | 1<<NeighborAlltoall | 1<<NeighborAlltoallv

	Rooted     = 1<<Bcast | Gathers | Scatters | 1<<Reduce
	Reductions = 1<<Reduce | 1<<Allreduce | ReduceScatters | Scans
	// Ragged are those whose blocks may differ in length, so that their Call has slices.
	Ragged = 1<<Gatherv | 1<<Scatterv | 1<<Allgatherv | 1<<Alltoallv | 1<<ReduceScatter | Neighborhood
)

var kindNames = [NumKinds]string{
	"Barrier", "Bcast", "Gather", "Gatherv", "Scatter", "Scatterv", "Allgather", "Allgatherv",
	"Alltoall", "Alltoallv", "Reduce", "Allreduce", "ReduceScatterBlock", "ReduceScatter", "Scan", "Exscan",
	"NeighborAllgather", "NeighborAllgatherv", "NeighborAlltoall", "NeighborAlltoallv",
}

func (k Kind) String() string {
	if k < NumKinds {
		return kindNames[k]
	}
	return "an unknown collective"
}

// Synchronizing reports whether, on an intracommunicator, no rank can finish a
// collective with data before all have started it.
func (k Kind) Synchronizing() bool { return !(Rooted | Scans | Neighborhood).Has(k) }

// InPlaceOmitsRecv reports whether MPI_IN_PLACE stands for the receive buffer, and not the send buffer.
func (k Kind) InPlaceOmitsRecv() bool { return Scatters.Has(k) }

// GivesResult reports whether a reduction on an intracommunicator writes a rank's receive buffer.
func (k Kind) GivesResult(rank, root int) bool {
	return (k != Reduce || rank == root) && (k != Exscan || rank != 0)
}
