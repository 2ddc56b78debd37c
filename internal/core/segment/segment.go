package segment

import (
	"math"
	"math/bits"
	"slices"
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
	own     *Head
	control *controlBlock // of rank 0
	// rowsTogether says that the cells of all heads are numbered through, row by row.
	rowsTogether bool
	words        int // how many of a RankSet are in use

	acks       []Round // what each rank had acknowledged when this one last looked
	ackedByAll Round   // a lower bound
	slowest    int     // the rank whose acknowledgement was last found missing
	posted     Round   // this rank's latest post

	// The last round that each of this rank's cells and slots served, and the next slots to use.
	cellUsed [rowCount]Round
	slotUsed [classCount][rowCount]Round
	nextSlot [classCount]int
	readers  [rowCount]RankSet // of the post in each cell

	// What Reserve chose.
	reserved     storage
	reservedSlot int

	awaited    []int         // the ranks among whose sleepers this one is
	cpuExpires uint64        // the collective from which this rank must look up its CPU again
	barrier    atomic.Uint32 // only for MemoryBarrier
}

// New returns a rank's view of the segment that consists of regions.
//
// A rank's cells lie in its own head, and so on its own NUMA node. Ranks that outnumber the CPUs
// move between nodes anyway, and lose their TLB entries at each switch. So there the
// cells of a row lie together, and reading them touches few pages.
func New(layout Layout, rank int, procs []group.Proc, regions []Region) *Segment {
	n := layout.Ranks
	return &Segment{
		Layout: layout, Rank: rank, Procs: procs, regions: regions, own: regions[rank].Head, control: &regions[0].Head.controlBlock,
		rowsTogether: layout.Oversubscribed, words: (n + 63) / 64, acks: make([]Round, n),
	}
}

// Regions returns each rank's region.
func (s *Segment) Regions() []Region { return s.regions }

// Reserve returns room for the size bytes of this rank's post of round r, or nil if
// some rank may still be reading what is there. The caller fills it and publishes.
func (s *Segment) Reserve(r Round, size int) []byte {
	if !s.wasRead(s.cellUsed[rowOf(r)]) {
		return nil
	}
	if size <= InlineSize {
		s.reserved = inline
		return s.Cell(r, s.Rank).inline[:]
	}
	i := 0
	for s.classes[i].size < size {
		i++
	}
	class, slot := &s.classes[i], s.nextSlot[i]
	if !s.wasRead(s.slotUsed[i][slot]) {
		return nil
	}
	s.slotUsed[i][slot], s.nextSlot[i] = r, (slot+1)&(class.count-1)
	s.reserved, s.reservedSlot = class.storage, class.offset+slot*class.size
	return s.regions[s.Rank].slots(s.reserved)[s.reservedSlot:]
}

// wasRead reports whether the readers of this rank's post of round r are done with it.
// They are if its cell has been used again.
func (s *Segment) wasRead(r Round) bool {
	return r <= s.ackedByAll || s.cellUsed[rowOf(r)] != r || s.AckedBy(&s.readers[rowOf(r)], r)
}

// Publish lets the readers, among whom this rank is not, see the post that was last reserved.
// lengths is its length hash, or its stride if it is ragged. If ref is not zero, it is posted
// in place of data. The caller then wakes the sleepers.
func (s *Segment) Publish(r Round, readers *RankSet, header uint64, lengths uint32, ref uint64) {
	storage, location := s.reserved, uint64(s.reservedSlot)
	if ref != 0 {
		storage, location = zeroCopy, ref
	}
	c, row := s.Cell(r, s.Rank), rowOf(r)
	c.Header, c.lengths, c.storage, c.location = header, lengths, storage, location
	cpu.Release(&c.round, r)
	s.cellUsed[row], s.posted = r, r
	for i := range s.words {
		s.readers[row][i] = readers[i]
	}
}

// Posted reports whether this rank has published round r.
func (s *Segment) Posted(r Round) bool { return s.posted >= r }

// Cell returns a rank's cell of round r, which holds its post once that has arrived.
func (s *Segment) Cell(r Round, rank int) *Cell {
	head, cell := uint(rank), uint(rowOf(r))
	if s.rowsTogether {
		i := cell*uint(s.Ranks) + head
		head, cell = i/rowCount, i%rowCount
	}
	return &s.regions[head].Head.cells[cell]
}

// Arrived reports whether c holds the post of round r.
func (c *Cell) Arrived(r Round) bool { return c.round.Load() == r }

// Data returns the memory from the start of a rank's post, which is not zero-copy.
func (s *Segment) Data(c *Cell, rank int) []byte {
	if c.storage == inline {
		return c.inline[:]
	}
	return s.regions[rank].slots(c.storage)[c.location:]
}

// Ack tells the others that this rank has read all that it needs up to round r, and
// reports whether that is news. The caller then wakes the sleepers.
func (s *Segment) Ack(r Round) bool {
	if s.own.ack.Load() >= r {
		return false
	}
	cpu.Release(&s.own.ack, r)
	return true
}

// Finish acknowledges all rounds of a collective, given its first. The caller then wakes
// the sleepers.
func (s *Segment) Finish(first Round) { cpu.Release(&s.own.ack, first+finished) }

// Synchronized notes that every rank has started the collective with a first round, and so
// has finished all earlier ones. That spares reading their acknowledgements.
func (s *Segment) Synchronized(first Round) { s.ackedByAll = max(s.ackedByAll, first-1) }

// AckedBy reports whether some other ranks have read round r. It looks only at those that
// had not when it last did.
func (s *Segment) AckedBy(readers *RankSet, r Round) bool {
	least, others := Round(math.MaxUint64), s.Ranks-1
	for i := range s.words {
		for word := readers[i]; word != 0; word &= word - 1 {
			rank := 64*i + bits.TrailingZeros64(word)
			if s.acks[rank] < r {
				s.acks[rank] = s.regions[rank].Head.ack.Load()
			}
			if s.acks[rank] < r {
				s.slowest = rank
				return false
			}
			least, others = min(least, s.acks[rank]), others-1
		}
	}
	if others == 0 {
		s.ackedByAll = max(s.ackedByAll, least)
	}
	return true
}

// Slowest returns the rank for which Reserve or AckedBy last failed.
func (s *Segment) Slowest() int { return s.slowest }

// SleepOn has this rank woken when another posts or acknowledges. It reports whether that
// is news, in which case this rank must look once more before it sleeps.
//
//direct:never
func (s *Segment) SleepOn(rank int) bool {
	if slices.Contains(s.awaited, rank) {
		return false
	}
	s.awaited = append(s.awaited, rank)
	s.regions[rank].Head.sleepers[s.Rank/64].Or(bit(s.Rank))
	s.MemoryBarrier()
	return true
}

// StayAwake undoes every SleepOn.
func (s *Segment) StayAwake() {
	for _, rank := range s.awaited {
		s.regions[rank].Head.sleepers[s.Rank/64].And(^bit(s.Rank))
	}
	s.awaited = s.awaited[:0]
}

// MemoryBarrier orders this rank's earlier loads and stores before its later ones.
func (s *Segment) MemoryBarrier() {
	s.barrier.Add(1)
	s.barrier.Load() // On arm64 without LSE, a later plain load could pass the Add alone.
}

// FirstSleeper returns the lowest rank that may have gone to sleep on this one without seeing
// its stores so far, or -1.
func (s *Segment) FirstSleeper() int {
	s.MemoryBarrier()
	return s.NextSleeper(-1)
}

// NextSleeper continues [Segment.FirstSleeper] above a rank.
func (s *Segment) NextSleeper(after int) int {
	for rank := uint(after + 1); rank < uint(s.Ranks); rank = (rank | 63) + 1 {
		if ranks := s.own.sleepers[rank/64].Load() >> (rank % 64); ranks != 0 {
			return int(rank) + bits.TrailingZeros64(ranks)
		}
	}
	return -1
}

// Abort takes this rank out of a collective that has failed, and leaves an error header
// for the others. The caller then wakes them all.
func (s *Segment) Abort(seq, errorHeader uint64) {
	failure := &s.control.failures[seq%rowCount]
	failure.header.Store(errorHeader)
	failure.round.Store(FirstRound(seq))
	s.own.ack.Store(FirstRound(seq) + aborted)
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
	return s.regions[rank].Head.ack.Load() >= FirstRound(seq)+aborted
}

// SetConcurrentCaller records that a rank has made two collective calls at once, so that
// its posts may belong to the wrong ones.
func (s *Segment) SetConcurrentCaller(rank int) { s.control.concurrentCaller.Store(int32(rank) + 1) }

// ConcurrentCaller returns a rank that has made two calls at once, or -1.
func (s *Segment) ConcurrentCaller() int { return int(s.control.concurrentCaller.Load()) - 1 }
