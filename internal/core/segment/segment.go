package segment

import (
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/group"
)

// A Round numbers a round: the high bits count collectives from 1, and the low bits
// the rounds within one.
type Round = uint64

const (
	roundBits = 16
	// MaxRounds bounds the rounds of one collective.
	MaxRounds = 1<<roundBits - 2
	// The last two numbers of a collective are only acknowledged. One says that the rank
	// has read all rounds. The other says that it has failed, and taken back the buffers
	// of its zero-copy posts.
	finished, aborted = MaxRounds, MaxRounds + 1
)

// FirstRound returns the first round of the collective with a sequence number.
func FirstRound(seq uint64) Round { return (seq + 1) << roundBits }

// rowOf spaces out consecutive collectives, so that the first round of one does not
// wait for the row of the second round of the last.
func rowOf(r Round) uint64 { return (5*(r>>roundBits) + r) % rowCount }

// A Segment is one rank's view of a collective segment. The engine's lock guards it.
type Segment struct {
	Layout
	Rank  int
	Procs []group.Proc // by rank

	regions []Region
	control *controlBlock // of rank 0
	rows    [rowCount][]Cell
	acks    []Cell // the round of each is the last that its rank has read

	ackedByAll Round // a lower bound
	slowest    int   // the rank whose acknowledgement was last found missing
	posted     Round // this rank's latest post

	// The last round that each of this rank's cells and slots served, and the next slots to use.
	cellUsed [rowCount]Round
	slotUsed [classCount][rowCount]Round
	nextSlot [classCount]int

	reservedSlot int // the offset that Reserve chose, or zero for the cell itself
	sleeping     bool
	cpuExpires   uint64        // the collective from which this rank must look up its CPU again
	barrier      atomic.Uint32 // only for MemoryBarrier
}

// New returns a rank's view of the segment that consists of regions.
func New(layout Layout, rank int, procs []group.Proc, regions []Region) *Segment {
	s := &Segment{Layout: layout, Rank: rank, Procs: procs, regions: regions, control: regions[0].control()}
	row := func(i int) []Cell {
		return view[Cell](regions[i%s.Ranks][rowsAt+i/s.Ranks*s.Ranks*cellSize:], s.Ranks)
	}
	for i := range s.rows {
		s.rows[i] = row(i)
	}
	s.acks = row(rowCount)
	return s
}

// Regions returns each rank's region.
func (s *Segment) Regions() []Region { return s.regions }

// Reserve returns room for the size bytes of this rank's post of round r, or nil if
// some rank may still be reading what is there. The caller fills it and publishes.
func (s *Segment) Reserve(r Round, size int) []byte {
	row := rowOf(r)
	if !s.AckedByAll(s.cellUsed[row]) {
		return nil
	}
	if size <= inlineSize {
		s.reservedSlot = 0
		return s.rows[row][s.Rank].inline[:]
	}
	i := 0
	for s.classes[i].size < size {
		i++
	}
	class, slot := &s.classes[i], s.nextSlot[i]
	if !s.AckedByAll(s.slotUsed[i][slot]) {
		return nil
	}
	s.slotUsed[i][slot], s.nextSlot[i] = r, (slot+1)&(class.count-1)
	s.reservedSlot = class.offset + slot*class.size
	return s.regions[s.Rank][s.reservedSlot:]
}

// Publish lets the readers see the post that was last reserved. lengths is its length
// hash, or its stride if it is ragged. If ref is not zero, it is posted in place of data.
// The caller then wakes the sleepers.
func (s *Segment) Publish(r Round, header uint64, lengths uint32, ref uint64) {
	storage, location := inline, uint64(s.reservedSlot)
	if ref != 0 {
		storage, location = zeroCopy, ref
	} else if location != 0 {
		storage = inSlot
	}
	row := rowOf(r)
	c := &s.rows[row][s.Rank]
	c.Header, c.lengths, c.storage, c.location = header, lengths, storage, location
	cpu.Release(&c.round, r)
	s.cellUsed[row], s.posted = r, r
}

// Posted reports whether this rank has published round r.
func (s *Segment) Posted(r Round) bool { return s.posted >= r }

// Cell returns a rank's cell of round r, which holds its post once that has arrived.
func (s *Segment) Cell(r Round, rank int) *Cell { return &s.rows[rowOf(r)][rank] }

// Arrived reports whether c holds the post of round r.
func (c *Cell) Arrived(r Round) bool { return c.round.Load() == r }

// Data returns the memory from the start of a rank's post, which is not zero-copy.
func (s *Segment) Data(c *Cell, rank int) []byte {
	if c.storage == inSlot {
		return s.regions[rank][c.location:]
	}
	return c.inline[:]
}

// Ack tells the others that this rank has read all that it needs up to round r, and
// reports whether that is news. The caller then wakes the sleepers.
func (s *Segment) Ack(r Round) bool {
	ack := &s.acks[s.Rank].round
	if ack.Load() >= r {
		return false
	}
	cpu.Release(ack, r)
	return true
}

// Finish acknowledges all rounds of a collective, given its first. The caller then wakes
// the sleepers.
//
// A synchronizing collective cannot finish until every rank has started it, and so has
// finished all earlier collectives. Finish notes that, which spares reading their acknowledgements.
func (s *Segment) Finish(first Round, synchronizing bool) {
	if synchronizing {
		s.ackedByAll = max(s.ackedByAll, first-1)
	}
	cpu.Release(&s.acks[s.Rank].round, first+finished)
}

// AckedByAll reports whether all other ranks have read round r.
func (s *Segment) AckedByAll(r Round) bool { return r <= s.ackedByAll || s.readAcks(r) }

func (s *Segment) readAcks(r Round) bool {
	if s.slowest != s.Rank && s.acks[s.slowest].round.Load() < r {
		return false
	}
	least := Round(math.MaxUint64)
	for rank := range s.acks {
		if rank == s.Rank {
			continue
		}
		ack := s.acks[rank].round.Load()
		if ack < r {
			s.slowest = rank
			return false
		}
		least = min(least, ack)
	}
	s.ackedByAll = least
	return true
}

// Slowest returns the rank for which Reserve or AckedByAll last failed.
func (s *Segment) Slowest() int { return s.slowest }

// SetSleeping says whether this rank must be woken when the segment changes. After
// setting it, the rank looks at the segment once more before it sleeps.
func (s *Segment) SetSleeping(sleeping bool) {
	if sleeping == s.sleeping {
		return
	}
	word, bit := &s.control.sleepers[s.Rank/sleepersPerWord].ranks, uint32(1)<<(s.Rank%sleepersPerWord)
	if s.sleeping = sleeping; sleeping {
		word.Or(bit)
	} else {
		word.And(^bit)
	}
}

// MemoryBarrier orders this rank's earlier loads and stores before its later ones.
func (s *Segment) MemoryBarrier() {
	s.barrier.Add(1)
	s.barrier.Load() // On arm64 without LSE, a later plain load could pass the Add alone.
}

// FirstSleeper returns the lowest other rank that may have gone to sleep without seeing
// this rank's stores so far, or -1.
func (s *Segment) FirstSleeper() int {
	s.MemoryBarrier()
	return s.NextSleeper(-1)
}

// NextSleeper continues [Segment.FirstSleeper] above a rank.
func (s *Segment) NextSleeper(after int) int {
	for rank := uint(after + 1); rank < uint(s.Ranks); rank++ {
		ranks := s.control.sleepers[rank/sleepersPerWord].ranks.Load() >> (rank % sleepersPerWord)
		if ranks == 0 {
			rank |= sleepersPerWord - 1
		} else if rank += uint(bits.TrailingZeros32(ranks)); int(rank) != s.Rank {
			return int(rank)
		}
	}
	return -1
}

// Abort takes this rank out of a collective that has failed, and leaves an error header
// for the others. The caller then wakes the sleepers.
func (s *Segment) Abort(seq, errorHeader uint64) {
	failure := &s.control.failures[seq%rowCount]
	failure.header.Store(errorHeader)
	failure.round.Store(FirstRound(seq))
	s.acks[s.Rank].round.Store(FirstRound(seq) + aborted)
}

// Failure returns the error header that a rank left when it aborted collective seq, or
// zero if it finds none.
//
// Collectives share a few places for these headers. If the place of seq holds another
// collective's, unsure is true: seq may have been aborted too, and its header overwritten.
func (s *Segment) Failure(seq uint64) (errorHeader uint64, unsure bool) {
	failure := &s.control.failures[seq%rowCount]
	round := failure.round.Load()
	if round == FirstRound(seq) {
		return failure.header.Load(), false
	}
	return 0, round != 0
}

// HasLeft reports whether a rank has aborted a collective or gone on to a later one.
func (s *Segment) HasLeft(seq uint64, rank int) bool {
	return s.acks[rank].round.Load() >= FirstRound(seq)+aborted
}

// SetConcurrentCaller records that a rank has made two collective calls at once, so that
// its posts may belong to the wrong ones.
func (s *Segment) SetConcurrentCaller(rank int) { s.control.concurrentCaller.Store(int32(rank) + 1) }

// ConcurrentCaller returns a rank that has made two calls at once, or -1.
func (s *Segment) ConcurrentCaller() int { return int(s.control.concurrentCaller.Load()) - 1 }
