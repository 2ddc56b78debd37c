package coll

import (
	"slices"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/memory"
)

// A rank's pool is one large plot, for the world, and some small ones.
const (
	worldPlotSize = 2 << 20
	plotSize      = 512 << 10
	plotCount     = (memory.PoolSize - worldPlotSize) / plotSize
	// persistentPlots are those that persistent collectives may take.
	persistentPlots = plotCount / 2
	noPlot          = 255
)

// Other teams begin with messages, and try for a board once they have shown that
// they are in use. So a short-lived communicator costs nothing here.
const (
	firstClaim           = 16
	firstPersistentClaim = 2
	claimBackoff         = 4
)

func plotAt(index byte) int { return worldPlotSize + int(index)*plotSize }

func plotOf(pool []byte, index byte) []byte { return pool[plotAt(index):][:plotSize] }

// sharesMemory reports whether all ranks of c could use one board.
func sharesMemory(c *engine.Context) bool {
	if c.Size() < 2 || c.Size() > maxBoardSize {
		return false
	}
	host := c.Engine().Host()
	for _, proc := range c.Peers().All() {
		if !host.Shares(proc) {
			return false
		}
	}
	return true
}

// worldBoard returns the board of the first team over the world's context, and
// otherwise nil. Its place is fixed and starts as zeros, so it needs no agreement.
func worldBoard(c *engine.Context) (*board, error) {
	host := c.Engine().Host()
	if c.ID()-c.ID()%engine.Planes != engine.WorldID || !sharesMemory(c) || !affords(host.LeastRoom(), c, worldPlotSize) {
		return nil, nil
	}
	if notesOf(host.Pool(c.Engine().Self())).taken.Swap(true) {
		return nil, nil
	}
	return mapBoard(c, worldPlotSize, func(int) int { return 0 })
}

// A claim is the allgather in which ranks tell each other the plots they have taken.
type claim struct {
	operation
	indexes []byte
}

// takePlot returns the index of a plot that is now cleared and held for all ranks of c, or noPlot.
// The engine must be locked.
func takePlot(c *engine.Context, among byte) byte {
	if !sharesMemory(c) || !affords(c.Engine().Host().Room(), c, plotSize) {
		return noPlot
	}
	pool := c.Engine().Host().Pool(c.Engine().Self())
	for index := range among {
		plot := plotOf(pool, index)
		if holders := &notesOf(plot).holders; holders.empty() {
			holders.set(c.Size())
			clear(plot[cellSize : rowsEnd(c.Size())+cellSize]) // up to the end of any traded cell
			return index
		}
	}
	return noPlot
}

// claimBoard tries to get the turn a board before o starts.
func (o *operation) claimBoard(l engine.Locked) (moved, done bool) {
	turn, t := o.turn, o.turn.team
	if o.claim == nil {
		if t.size < 2 || t.size > maxBoardSize || !t.placement().oneHost() {
			turn.nextClaim = never
			return true, true
		}
		o.claim = newClaim(turn, o.seq)
	}
	claim := o.claim
	if moved, done = claim.execute(l); !done {
		return moved, false
	}
	o.claim, turn.nextClaim = nil, never
	host := t.local.Engine().Host()
	switch mine := claim.indexes[t.rank]; {
	case claim.err != nil && !IsRefusal(claim.err):
		// A rank has died. Others may think that there is a board, so the plot stays held.
		turn.broken = claim.err
	case claim.err == nil && !slices.Contains(claim.indexes, noPlot):
		turn.board, turn.broken = mapBoard(t.local, plotSize, func(rank int) int { return plotAt(claim.indexes[rank]) })
	default:
		turn.postponeClaim(o.seq)
		if mine != noPlot {
			notesOf(plotOf(host.Pool(t.local.Engine().Self()), mine)).holders.set(0)
		}
	}
	return true, true
}

// postponeClaim is what all ranks do if the claim before collective seq comes to nothing.
func (t *Turn) postponeClaim(seq uint64) { t.nextClaim = (seq + 1) * claimBackoff }

func newClaim(turn *Turn, seq uint64) *claim {
	t, among := turn.team, byte(plotCount)
	if turn.tag != 0 {
		among = persistentPlots
	}
	c := &claim{indexes: make([]byte, t.size)}
	c.indexes[t.rank] = takePlot(t.local, among)
	c.begin(turn, seq, &Call{Kind: Allgather, InPlace: true, Recv: Blocks{First: datatype.Bytes(c.indexes[:1]), Stride: 1}}).admit()
	return c
}
