package plan

import "github.com/covey-mpi/covey/internal/core/segment"

// An Exchange is the part of a plan that goes through the collective segment. Its areas
// are cut into chunks, and each phase takes one round for each chunk.
type Exchange struct {
	Phases []Phase
	// Longest bounds the size of the phases' areas. It and Chunk are the same on all ranks.
	Longest, Chunk int
	Rounds         int
	// MinZeroCopy is the size from which a reference is posted in place of data.
	MinZeroCopy int
	// Synchronizing says that no rank can finish before all have started.
	Synchronizing bool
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

// A Phase is what a rank posts in a round, and what it then reads.
type Phase struct {
	// Parts is what the rank posts: nothing, one area for all readers or, if the phase
	// is Personalized, one for each.
	Parts        []Area
	Personalized bool
	// LengthHash is a hash of any block lengths that the header does not cover. A reader
	// compares it with its own. A single length is its own hash.
	LengthHash uint32
	// Dependent says that Parts holds the result of the phase before.
	Dependent bool

	// ZeroCopy, if set, is contiguous memory that holds all of Parts and will not change,
	// so readers may use it in place. This rank's part of another's starts at ZeroCopyOffset.
	ZeroCopy       Area
	ZeroCopyOffset int

	// RaggedBelow, if set, says that the parts have lengths of their own. Each then ends
	// with a descriptor, and only shorter ones carry their data. They lie RaggedStride apart.
	RaggedBelow, RaggedStride int

	// OwnSrc, this rank's block for itself, is copied to OwnDst while it is in the cache.
	OwnSrc, OwnDst Area

	Sources []Source
	// Result, if set, gets the reduction of the sources, of which there are at least two.
	Result Area
}

// DescriptorSize is the room that a ragged part has for its length and element type.
const DescriptorSize = 8

// A Source is a rank whose post a phase reads.
type Source = segment.Source[Area]
