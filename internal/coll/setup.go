package coll

import (
	"slices"

	"github.com/covey-mpi/covey/internal/coll/shm"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/progress"
)

// Teams other than the world begin with messages, and try for a segment once they have
// done some collectives. So a short-lived communicator costs no shared memory.
const (
	firstSetup           = 16
	firstPersistentSetup = 2
	setupBackoff         = 4
	// persistentRegions are those that persistent and nonblocking collectives may take.
	persistentRegions = shm.RegionCount / 2
)

// A setup is the allgather in which ranks tell each other the regions that they have allocated.
// One that is alone on its host needs none. Either all other hosts get a segment or none does.
type setup struct {
	operation
	regions []byte
}

func newSetup(s *Sequence, seq uint64) *setup {
	t, limit := s.team, byte(shm.RegionCount)
	if s != &t.main {
		limit = persistentRegions
	}
	u := &setup{regions: make([]byte, t.ranks.Size)}
	if members := t.members(); len(members.Ranks) > 1 {
		u.regions[t.ranks.Rank] = members.Allocate(limit)
	}
	u.begin(s, seq, &Call{Kind: Allgather, InPlace: true, Recv: Blocks{First: datatype.Bytes(u.regions[:1]), Stride: 1}}).activate()
	return u
}

// setUpSegment tries to get the sequence a segment before o begins.
func (o *operation) setUpSegment(l progress.Locked) (moved, done bool) {
	s, t := o.sequence, o.sequence.team
	if o.setup == nil {
		if !t.ranks.Placement().HasNeighbours() {
			s.nextSetup = never
			return true, true
		}
		o.setup = newSetup(s, o.seq)
		o.first = &o.setup.operation
	}
	u := o.setup
	if moved, done = u.execute(l); !done {
		return moved, false
	}
	o.setup, o.first, s.nextSetup = nil, nil, never
	members, complete := t.members(), u.err == nil && !slices.Contains(u.regions, shm.NoRegion)
	switch {
	case u.err != nil && !IsDeclined(u.err):
		// A rank has failed. Others may think that there is a segment, so the region stays in use.
		s.broken = u.err
	case !complete:
		if s.postponeSetup(o.seq); len(members.Ranks) > 1 {
			members.Deallocate(u.regions[t.ranks.Rank])
		}
	case len(members.Ranks) > 1:
		s.segment, s.broken = members.Open(func(rank int) byte { return u.regions[rank] })
	}
	return true, true
}

// postponeSetup is what all ranks do if the setup before collective seq comes to nothing.
func (s *Sequence) postponeSetup(seq uint64) { s.nextSetup = (seq + 1) * setupBackoff }
