package shm

import (
	"github.com/covey-mpi/covey/internal/core/segment"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/protocol"
)

// A pool has the heads of all its regions, then their short slots, and then their long ones.
// The world's region comes first. A few ranks give it more long slots, which end the pool.
const (
	// RegionCount is how many regions there are besides the world's.
	RegionCount = 12

	longSlotsSize      = 352 << 10
	worldLongSlotsSize = 1944 << 10
	// maxRanksWithLargeWorld keeps the regions of a larger segment below half a MiB a rank.
	maxRanksWithLargeWorld = 32

	shortSlotsAt     = (1 + RegionCount) * segment.HeadSize
	longSlotsAt      = shortSlotsAt + (1+RegionCount)*segment.ShortSlotsSize
	worldLongSlotsAt = longSlotsAt + (1+RegionCount)*longSlotsSize

	_ = uint(memory.PoolSize - worldLongSlotsAt - worldLongSlotsSize)
	_ = uint(memory.PoolHead-segment.HeadSize) + uint(segment.HeadSize-memory.PoolHead)
)

const (
	// WorldRegion is the index of the world's region, which the others follow.
	WorldRegion = 0
	// NoRegion is the index of the region that a rank could not allocate.
	NoRegion = 255
)

// A piece is a range of a pool.
type piece struct{ offset, size int }

// piecesOf returns the head, the short slots and the long slots of a region in a segment of so many ranks.
func piecesOf(index byte, ranks int) [3]piece {
	nth := func(at, size int) piece { return piece{at + int(index)*size, size} }
	long := nth(longSlotsAt, longSlotsSize)
	if index == WorldRegion && ranks <= maxRanksWithLargeWorld {
		long = piece{worldLongSlotsAt, worldLongSlotsSize}
	}
	return [...]piece{nth(0, segment.HeadSize), nth(shortSlotsAt, segment.ShortSlotsSize), long}
}

// LayoutOf returns the layout of a segment of regions with an index.
func LayoutOf(index byte, ranks int, oversubscribed bool) segment.Layout {
	return segment.NewLayout(ranks, piecesOf(index, ranks)[2].size, oversubscribed)
}

// WithOwnHead calls f with the head of a region in this rank's pool, unless it cannot be mapped.
func WithOwnHead(e *protocol.Engine, index byte, f func(*segment.Head)) {
	head := piecesOf(index, 1)[0]
	if data, mapping, err := e.Host().MapPool(e.Self(), head.offset, head.size); err == nil {
		f(segment.HeadAt(data))
		mapping.Release()
	}
}
