package coll

// A trade is the cells and slots that pass back and forth in a team of two.
//
// A processor owns the lines that it has just read, and can write them without
// asking for them again. So a rank that has read a post keeps its cell and slot,
// and puts its own next post there. Since only reading gives the right to write,
// they need no acknowledgement. A rank that holds none uses those of its own.
type trade struct {
	cells    [2]*cell
	postedAt [2]ticket // when this rank last posted in each cell
	slots    [tradedSlots][]byte

	heldCells, heldSlots stack
}

const (
	tradedSlots = 8
	tradedSize  = 16 << 10
	// tradeSpace is what each of the two plots gives to the trade.
	tradeSpace = pageSize + tradedSlots/2*tradedSize
)

// A stack holds a few indexes. The one on top is the likeliest to be in the cache.
type stack struct {
	n     int
	items [tradedSlots]uint8
}

func (s *stack) push(i int) {
	s.items[s.n] = uint8(i)
	s.n++
}

func (s *stack) pop() int {
	s.n--
	return int(s.items[s.n])
}

// newTrade lays a trade out from offset at of both plots. Each rank starts with what is in its own.
func newTrade(rank int, plots [][]byte, at int) *trade {
	t := &trade{}
	for owner, plot := range plots {
		t.cells[owner] = &view[cell](plot[at:], 1)[0]
		for i := range tradedSlots / 2 {
			t.slots[2*i+owner] = plot[at+pageSize+i*tradedSize:][:tradedSize]
			if owner == rank {
				t.heldSlots.push(2*i + owner)
			}
		}
	}
	t.heldCells.push(rank)
	return t
}

// takeCell returns a cell for this rank's post of round at. It must hold one.
func (t *trade) takeCell(at ticket) *cell {
	i := t.heldCells.pop()
	t.postedAt[i] = at
	return t.cells[i]
}

// find returns the other rank's post of round at, if it is in a traded cell.
func (t *trade) find(at ticket) *cell {
	for i, c := range &t.cells {
		if t.postedAt[i] < at && c.ticket.Load() == at {
			return c
		}
	}
	return nil
}

// keep takes over what was traded with a post that has been read. It reports
// whether that was all of the post, so that its writer needs nothing back.
func (t *trade) keep(c *cell) (all bool) {
	if c.medium == traded {
		t.heldSlots.push(int(c.where))
	}
	for i := range t.cells {
		if c == t.cells[i] {
			t.heldCells.push(i)
			return c.medium == inCell || c.medium == traded
		}
	}
	return false
}
