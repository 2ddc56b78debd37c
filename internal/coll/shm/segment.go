package shm

import (
	"slices"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/core/segment"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/ulfm"
)

// Members are the ranks of a context that are on this host, and would share a segment.
type Members struct {
	Context *protocol.Context
	Ranks   []int // in rising order
}

// ShareMemory reports whether all are this rank's neighbours. All get the same answer.
func (m Members) ShareMemory() bool {
	host, peers := m.Context.Engine().Host(), m.Context.Peers()
	return !slices.ContainsFunc(m.Ranks, func(rank int) bool { return !host.Shares(peers.Proc(rank)) })
}

// canMap reports whether a region of each member would leave most of the address space that
// remains to the program.
func (m Members) canMap(index byte, room int) bool {
	size := segment.HeadSize + segment.ShortSlotsSize + piecesOf(index, len(m.Ranks))[2].size
	return len(m.Ranks) > 1 && len(m.Ranks)*size <= room/8 && m.ShareMemory()
}

// A Segment is a collective segment that this rank has mapped. The engine's lock guards it.
type Segment struct {
	*segment.Segment
	members  Members
	mappings []memory.Mapping // nil once it is closed
}

// OpenWorld returns the segment of the first team over the world's context, and otherwise
// nil. Its place is fixed and starts as zeros, so it needs no agreement.
func (m Members) OpenWorld() (*Segment, error) {
	e, first := m.Context.Engine(), false
	if m.canMap(WorldRegion, e.Host().LeastRoom()) {
		WithOwnHead(e, WorldRegion, func(h *segment.Head) { first = h.TakeOnce() })
	}
	if !first {
		return nil, nil
	}
	return m.Open(func(int) byte { return WorldRegion })
}

// Allocate returns the index of one of the first count regions, which is now cleared and in use by
// all members, or else NoRegion. The engine must be locked.
func (m Members) Allocate(count byte) (found byte) {
	e := m.Context.Engine()
	if found = NoRegion; !m.canMap(WorldRegion+1, e.Host().Room()) {
		return found
	}
	for index := byte(WorldRegion + 1); index <= count && found == NoRegion; index++ {
		WithOwnHead(e, index, func(h *segment.Head) {
			if !h.InUse() {
				h.Acquire(len(m.Ranks))
				found = index
			}
		})
	}
	return found
}

// Deallocate undoes [Members.Allocate], for a segment that no rank will open.
func (m Members) Deallocate(index byte) {
	if index == NoRegion {
		return
	}
	WithOwnHead(m.Context.Engine(), index, func(h *segment.Head) {
		for i := range m.Ranks {
			h.Release(i)
		}
	})
}

// Open returns the segment of the regions that the members have allocated.
func (m Members) Open(indexOf func(rank int) byte) (*Segment, error) {
	c, n := m.Context, len(m.Ranks)
	host, s := c.Engine().Host(), &Segment{members: m, mappings: make([]memory.Mapping, 0, 3*n)}
	procs, regions := make([]group.Proc, n), make([]segment.Region, n)
	for i, rank := range m.Ranks {
		var mapped [3][]byte
		procs[i] = c.Peers().Proc(rank)
		for j, piece := range piecesOf(indexOf(rank), n) {
			data, mapping, err := host.MapPool(procs[i], piece.offset, piece.size)
			if err != nil {
				release(s.mappings)
				return nil, err
			}
			mapped[j], s.mappings = data, append(s.mappings, mapping)
		}
		regions[i] = segment.Region{Head: segment.HeadAt(mapped[0]), Short: mapped[1], Long: mapped[2]}
	}
	s.Segment = segment.New(LayoutOf(indexOf(c.Rank()), n, host.Oversubscribed()), slices.Index(m.Ranks, c.Rank()), procs, regions)
	return s, nil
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
	dead := ulfm.Dead(s.members.Context)
	for _, region := range s.Regions() {
		for _, proc := range dead {
			if rank := slices.Index(s.Procs, proc); rank >= 0 {
				region.Head.Release(rank)
			}
		}
		region.Head.Release(s.Rank) // last, since the region may then serve another segment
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
	for rank := range s.Procs {
		if rank != s.Rank {
			s.wake(rank)
		}
	}
}

func (s *Segment) wakeSleepers() {
	for rank := s.FirstSleeper(); rank >= 0; rank = s.NextSleeper(rank) {
		s.wake(rank)
	}
}

func (s *Segment) wake(rank int) { s.engine().Host().Wake(s.Procs[rank]) }

func (s *Segment) engine() *protocol.Engine { return s.members.Context.Engine() }

// teamRank returns the team's number for a rank of the segment.
func (s *Segment) teamRank(rank int) int { return s.members.Ranks[rank] }
