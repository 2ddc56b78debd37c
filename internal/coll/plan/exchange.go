package plan

import "github.com/covey-mpi/covey/internal/core/segment"

// An Exchange is a part of a plan that goes through the collective segment. Its areas
// are cut into chunks, and each phase takes one round for each chunk.
type Exchange struct {
	Phases []Phase
	// Longest bounds the size of the phases' areas. It and Chunk are the same on all ranks of the segment.
	Longest, Chunk int
	// First counts the rounds of the plan's earlier exchanges.
	First, Rounds int
	// MinZeroCopy is the size from which a reference is posted in place of data.
	MinZeroCopy int
	// NonTemporal says that the results will not fit in the cache, and are stored past it.
	NonTemporal bool

	// A reduction of many posts goes Tile bytes at a time, so that its Temporaries stay in the cache.
	Tile        int
	Temporaries Area
}

// ChunkOf returns how many bytes of an area belong to the chunk at offset.
func (x *Exchange) ChunkOf(a *Area, offset int) int { return max(0, min(a.Size-offset, x.Chunk)) }

// Stride returns the distance between the parts of a personalized post of the chunk at offset.
func (x *Exchange) Stride(offset int) int { return Stride(min(x.Longest-offset, x.Chunk)) }

// Stride returns the distance between parts of a size. Long ones each start a cache line.
func Stride(size int) int {
	if size > segment.LineSize {
		return segment.RoundUp(size, segment.LineSize)
	}
	return size
}

// A Phase is what a rank posts in a round, and what it then reads. It names ranks by their
// numbers in the segment.
type Phase struct {
	// Parts is what the rank posts: nothing, one area for all readers or, if the phase
	// is Personalized, several that lie [Exchange.Stride] apart.
	Parts        []Area
	Personalized bool
	// Readers has the ranks that have the post among their sources.
	Readers segment.RankSet
	// LengthHash is a hash of any block lengths that the header does not cover. A reader
	// compares it with its own. A single length is its own hash.
	LengthHash uint32
	// Dependent says that Parts holds the result of the phase before.
	Dependent bool

	// ZeroCopy, if set, is contiguous memory that holds all of Parts and will not change,
	// so readers may use it in place. This rank's part of another's starts at ZeroCopyOffset.
	ZeroCopy       Area
	ZeroCopyOffset int

	// RaggedStride, if set, says that the parts have lengths of their own. Each takes so
	// many bytes, as [Area.PackRagged] fills them.
	RaggedStride int

	// OwnSrc, this rank's block for itself, is copied to OwnDst while it is in the cache.
	OwnSrc, OwnDst Area

	// Sources are copied, unless there are Reductions. Those take their operands
	// from Sources and their steps from Merges, one after another.
	Sources    []Source
	Reductions []Reduction
	Merges     []segment.Merge
}

// A Reduction combines some operands, in one merge fewer.
type Reduction struct {
	Result   Area
	Operands int
}

// A Source is a rank whose post a phase reads.
type Source = segment.Source[Area]
