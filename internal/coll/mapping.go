package coll

import (
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/memory"
)

// affords reports whether size bytes of each rank's pool would leave most of the room to the program.
func affords(room int, c *engine.Context, size int) bool { return c.Size()*size <= room/8 }

// mapBoard returns the board whose plots are the size bytes at an offset in each rank's pool.
func mapBoard(c *engine.Context, size int, offset func(rank int) int) (*board, error) {
	host, plots, mappings := c.Engine().Host(), make([][]byte, c.Size()), make([]memory.Mapping, c.Size())
	for rank, proc := range c.Peers().All() {
		var err error
		if plots[rank], mappings[rank], err = host.MapPool(proc, offset(rank), size); err != nil {
			release(mappings[:rank])
			return nil, err
		}
	}
	b := newBoard(host, c.Peers(), c.Rank(), plots)
	b.mappings = mappings
	return b, nil
}

// release releases mappings, and returns the emptied list.
func release(mappings []memory.Mapping) []memory.Mapping {
	for _, m := range mappings {
		m.Release()
	}
	clear(mappings)
	return mappings[:0]
}
