package shm

import (
	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/core/segment"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/ulfm"
)

// Each rank's pool is one large region, for the world, and then RegionCount small ones.
const (
	worldRegionSize = 2 << 20
	regionSize      = 512 << 10
	RegionCount     = (memory.PoolSize - worldRegionSize) / regionSize
)

// NoRegion is the index of the region that a rank could not allocate.
const NoRegion = 255

func regionOffset(index byte) int { return worldRegionSize + int(index)*regionSize }

// OwnRegion returns one of the small regions in this rank's pool.
func OwnRegion(e *protocol.Engine, index byte) segment.Region {
	return e.Host().Pool(e.Self())[regionOffset(index):][:regionSize]
}

// A Segment is a collective segment that this rank has mapped. The engine's lock guards it.
type Segment struct {
	*segment.Segment
	context  *protocol.Context
	mappings []memory.Mapping // nil once it is closed
}

// Fits reports whether a team of so many ranks has use for a segment, and can share one.
func Fits(ranks int) bool { return ranks > 1 && ranks <= segment.MaxRanks }

// canMap reports whether all ranks of c share memory, and a region of each would leave
// most of the address space that remains to the program.
func canMap(c *protocol.Context, size, room int) bool {
	if !Fits(c.Size()) || c.Size()*size > room/8 {
		return false
	}
	for _, proc := range c.Peers().All() {
		if !c.Engine().Host().Shares(proc) {
			return false
		}
	}
	return true
}

// OpenWorld returns the segment of the first team over the world's context, and otherwise
// nil. Its place is fixed and starts as zeros, so it needs no agreement.
func OpenWorld(c *protocol.Context) (*Segment, error) {
	host := c.Engine().Host()
	if c.ID()-c.ID()%core.Subcontexts != protocol.WorldID || !canMap(c, worldRegionSize, host.LeastRoom()) ||
		!segment.Region(host.Pool(c.Engine().Self())).TakeOnce() {
		return nil, nil
	}
	return open(c, worldRegionSize, func(int) int { return 0 })
}

// Allocate returns the index, below limit, of a region that is now cleared and in use by
// all ranks of c, or else NoRegion. The engine must be locked.
func Allocate(c *protocol.Context, limit byte) byte {
	if !canMap(c, regionSize, c.Engine().Host().Room()) {
		return NoRegion
	}
	for index := range limit {
		if region := OwnRegion(c.Engine(), index); !region.InUse() {
			region.Acquire(c.Size())
			return index
		}
	}
	return NoRegion
}

// Deallocate undoes [Allocate], for a segment that no rank will open.
func Deallocate(c *protocol.Context, index byte) {
	if index == NoRegion {
		return
	}
	region := OwnRegion(c.Engine(), index)
	for rank := range c.Size() {
		region.Release(rank)
	}
}

// Open returns the segment of the regions that the ranks of c have allocated.
func Open(c *protocol.Context, indexes []byte) (*Segment, error) {
	return open(c, regionSize, func(rank int) int { return regionOffset(indexes[rank]) })
}

func open(c *protocol.Context, size int, offset func(rank int) int) (*Segment, error) {
	host, n := c.Engine().Host(), c.Size()
	procs, regions, mappings := make([]group.Proc, n), make([]segment.Region, n), make([]memory.Mapping, n)
	for rank, proc := range c.Peers().All() {
		var err error
		if regions[rank], mappings[rank], err = host.MapPool(proc, offset(rank), size); err != nil {
			release(mappings[:rank])
			return nil, err
		}
		procs[rank] = proc
	}
	return &Segment{segment.New(segment.NewLayout(n, size, host.Oversubscribed()), c.Rank(), procs, regions), c, mappings}, nil
}

// release releases mappings, and returns the emptied list.
func release(mappings []memory.Mapping) []memory.Mapping {
	for _, m := range mappings {
		m.Release()
	}
	clear(mappings)
	return mappings[:0]
}

// Close releases every region, for this rank and for those that have failed. It may be repeated.
func (s *Segment) Close() {
	if s.mappings == nil {
		return
	}
	for _, region := range s.Regions() {
		for _, proc := range ulfm.Dead(s.context) {
			if rank := s.context.Peers().Rank(proc); rank != group.Undefined {
				region.Release(rank)
			}
		}
		region.Release(s.Rank) // last, since the region may then serve another segment
	}
	release(s.mappings)
	s.mappings = nil
}

// ReportConcurrentCalls tells the other ranks that a rank has made two calls at once. Those in the
// fast path poll for no messages, and so would hear of it late.
func (s *Segment) ReportConcurrentCalls(rank int) {
	if s.mappings != nil {
		s.SetConcurrentCaller(rank)
	}
}

// ReportFailure takes this rank out of a collective that has failed, and tells the others why.
func (s *Segment) ReportFailure(seq uint64, why plan.Header) {
	s.Abort(seq, uint64(why))
	s.wakeSleepers()
}

func (s *Segment) wakeSleepers() {
	for rank := s.FirstSleeper(); rank >= 0; rank = s.NextSleeper(rank) {
		s.context.Engine().Host().Wake(s.Procs[rank])
	}
}
