package coll

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/memory"
)

// A board is the shared memory of one Turn: a plot in the pool of each rank.
//
// Collectives on it go in numbered rounds. In a round a rank may post one cell,
// with data in the cell or in a slot of its plot, and then reads the posts that
// it needs. Every word has one writer at a time, and nothing is locked. A rank
// reuses a cell or slot once all ranks have read past the round that it served.
type board struct {
	host       memory.Host
	procs      *group.Group
	rank, size int
	crowded    bool
	plots      [][]byte
	mappings   []memory.Mapping // of the plots
	notes      *notes           // of rank 0
	rows       [rowCount][]cell
	marks      []cell // each ticket is the last round that its rank has read
	left       bool   // the engine's lock guards it
	fence      atomic.Uint32

	floor     ticket // all ranks have read this far
	laggard   int    // the rank that last held up the floor
	cellUsed  [rowCount]ticket
	shelves   [shelfCount]shelf
	trade     *trade // nil unless there are two ranks
	listening bool
	yielder   engine.Yielder
	cpuStale  uint64 // the collective from which this rank's entry in cpus needs checking
}

// A ticket numbers a round: the collective, counted from 1, and the round in it.
type ticket = uint64

const (
	roundBits = 16
	maxRounds = 1<<roundBits - 1
	// Within a collective's tickets, a rank marks lastRound when it has read them all,
	// and departed if it no longer waits for those who read its loans.
	lastRound, departed = maxRounds - 1, maxRounds
)

func firstTicket(seq uint64) ticket { return (seq + 1) << roundBits }

const (
	lineSize = 64
	// A cell is two lines, since processors fetch lines in pairs.
	cellSize   = 2 * lineSize
	inlineSize = cellSize - 32
	rowCount   = 32
	pageSize   = 4 << 10
	// maxBoardSize is the largest team that gets a board.
	maxBoardSize = 512
)

// A cell is one rank's post. Its ticket is stored last, and publishes the rest.
type cell struct {
	ticket atomic.Uint64
	stamp  stamp
	where  uint64 // an offset in the plot, the index of a traded slot, or the memory.Ref of a loan
	digest uint32 // of the lengths that the stamp does not cover
	medium medium
	inline [inlineSize]byte
}

// A medium is where the data of a post lies.
type medium uint32

const (
	inCell medium = iota
	onShelf
	traded
	lent // in the caller's own buffer, which is in the shared heap
)

const listenersPerWord = 32

// notes is the head of a plot. Those after the first cell count only in the plot of rank 0.
type notes struct {
	holders holders
	taken   atomic.Bool // in the world's plot, which serves only once
	_       [cellSize - unsafe.Sizeof(holders{}) - 4]byte
	// listeners has a bit for each rank that may be asleep, waiting on the board.
	listeners [maxBoardSize / listenersPerWord]struct {
		ranks atomic.Uint32
		_     [lineSize - 4]byte
	}
	// cpus has one more than the CPU on which each rank was last seen waiting.
	cpus     [maxBoardSize]atomic.Int32
	failures [rowCount]struct{ ticket, notice atomic.Uint64 }
	// overlapper is one more than a rank whose calls have overlapped, or zero.
	overlapper atomic.Int32
}

// A plot has a page of notes, rows of cells, its part of any trade, and shelves.
// The cells of one round lie together, so that reading them all touches few pages,
// and the rows are dealt out among the ranks' plots.
const rowsAt = pageSize

func rowsEnd(size int) int { return roundUp(rowsAt+(rowCount/size+1)*size*cellSize, pageSize) }

// view returns shared memory as values of T, which must hold no pointers, and be
// aligned by the layout above.
func view[T any](memory []byte, n int) []T {
	var zero T
	memory = memory[:n*int(unsafe.Sizeof(zero))]
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(memory))), n)
}

func notesOf(plot []byte) *notes { return &view[notes](plot, 1)[0] }

// A shelf is slots of one size, which are used in rotation. Small posts keep to
// small shelves, and so to few pages and cache lines.
type shelf struct {
	at, slotSize int
	used         []ticket // for each slot, the last round that it served
	next         int
}

func newBoard(host memory.Host, procs *group.Group, rank int, plots [][]byte) *board {
	size := len(plots)
	b := &board{host: host, procs: procs, rank: rank, size: size, crowded: host.Oversubscribed(), plots: plots, notes: notesOf(plots[0])}
	row := func(i int) []cell { return view[cell](plots[i%size][rowsAt+i/size*size*cellSize:], size) }
	for i := range b.rows {
		b.rows[i] = row(i)
	}
	b.marks = row(rowCount)
	if size == 2 {
		b.trade = newTrade(rank, plots, rowsEnd(size))
	}
	b.stock(len(plots[0]))
	return b
}

// The shelves, from the smallest slots to the largest.
const (
	tinyShelf = iota
	smallShelf
	streamShelf // for the chunks of a pipeline
	bulkShelf   // two slots that take the rest of the plot
	shelfCount
)

// stock lays out the shelves in a plot of the given size.
func (b *board) stock(space int) {
	at := rowsEnd(b.size)
	if b.trade != nil {
		at += tradeSpace
	}
	add := func(i, slots, size int) {
		b.shelves[i] = shelf{at: at, slotSize: size, used: make([]ticket, slots)}
		at += slots * size
	}
	add(tinyShelf, rowCount, 1<<10)
	add(smallShelf, 8, 8<<10)
	if space == worldPlotSize && !b.crowded {
		add(streamShelf, 16, 64<<10)
	} else {
		add(streamShelf, 4, 32<<10)
	}
	add(bulkShelf, 2, (space-at)/2&^(pageSize-1))
}

func (b *board) shelfFor(n int) *shelf {
	i := 0
	for b.shelves[i].slotSize < n {
		i++
	}
	return &b.shelves[i]
}

// rowOf spaces out consecutive collectives, so that the first round of one does
// not wait for the row of the second round of the last.
func rowOf(t ticket) int { return int((5*(t>>roundBits) + t) % rowCount) }

// find returns a rank's post of round t, or nil if it is not there yet.
func (b *board) find(t ticket, rank int) *cell {
	if b.trade != nil {
		if c := b.trade.find(t); c != nil {
			return c
		}
	}
	if c := &b.rows[rowOf(t)][rank]; c.ticket.Load() == t {
		return c
	}
	return nil
}

// allRead reports whether all ranks have read round t.
func (b *board) allRead(t ticket) bool { return t <= b.floor || b.raiseFloor(t) }

func (b *board) raiseFloor(t ticket) bool {
	if b.laggard != b.rank && b.marks[b.laggard].ticket.Load() < t {
		return false
	}
	floor := ticket(never)
	for rank := range b.marks {
		if rank == b.rank {
			continue
		}
		mark := b.marks[rank].ticket.Load()
		if mark < t {
			b.laggard = rank
			return false
		}
		floor = min(floor, mark)
	}
	b.floor = floor
	return true
}

// markRead tells the others that this rank has read all that it needs up to round t.
func (b *board) markRead(t ticket) {
	b.marks[b.rank].ticket.Store(t)
	b.wake()
}

// wake wakes the ranks that sleep while they wait on the board.
func (b *board) wake() {
	for i := 0; i*listenersPerWord < b.size; i++ {
		for ranks := b.notes.listeners[i].ranks.Load(); ranks != 0; ranks &= ranks - 1 {
			if rank := i*listenersPerWord + bits.TrailingZeros32(ranks); rank != b.rank {
				b.host.Wake(b.procs.Proc(rank))
			}
		}
	}
}

// listen says whether this rank needs waking when the board changes.
func (b *board) listen(on bool) {
	if on == b.listening {
		return
	}
	word, bit := &b.notes.listeners[b.rank/listenersPerWord].ranks, uint32(1)<<(b.rank%listenersPerWord)
	if b.listening = on; on {
		word.Or(bit)
	} else {
		word.And(^bit)
	}
}

// abandon takes this rank out of a collective that has failed, and tells the others why.
func (b *board) abandon(seq uint64, why stamp) {
	failure := &b.notes.failures[seq%rowCount]
	failure.notice.Store(uint64(why))
	failure.ticket.Store(firstTicket(seq))
	b.markRead(firstTicket(seq) + departed)
}

// failure returns the notice of a rank that has abandoned a collective, or zero.
func (b *board) failure(seq uint64) stamp {
	if failure := &b.notes.failures[seq%rowCount]; failure.ticket.Load() == firstTicket(seq) {
		return stamp(failure.notice.Load())
	}
	return 0
}

// leave gives up the holds of the dead on every plot, and this rank's. The last to leave frees them.
func (b *board) leave(dead []group.Proc) {
	if b.left {
		return
	}
	b.left = true
	for _, plot := range b.plots {
		holders := &notesOf(plot).holders
		for _, proc := range dead {
			if rank := b.procs.Rank(proc); rank != group.Undefined {
				holders.remove(rank)
			}
		}
		holders.remove(b.rank) // last, since the plot may then serve another board
	}
	release(b.mappings)
}
