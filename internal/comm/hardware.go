package comm

import (
	"slices"

	"github.com/covey-mpi/covey/internal/group"
	hardware "github.com/covey-mpi/covey/internal/topology"
)

// sharesHardware makes each rank a host of its own without shared memory, since programs take
// the ranks of a hardware split to share memory.
func (c *Comm) sharesHardware(p group.Proc) bool {
	if e := c.Engine(); !e.Settings().SharesMemory() {
		return p == e.Self()
	}
	return c.SharesHost(p)
}

// SplitGuided returns the communicator of the members that are bound within the same part of
// a host as this process. It is nil if this process passes no part.
func (c *Comm) SplitGuided(level hardware.Level, part hardware.ID, key int) (*Comm, error) {
	color := group.Undefined
	if part != 0 {
		color = int(part)*int(hardware.Levels) + int(level) // Members that name different levels stay apart.
	}
	return c.SplitAmong(color, key, c.sharesHardware)
}

// SplitUnguided is [Comm.SplitGuided] at the highest level that divides c, which it also returns.
// The communicator is nil if there is none.
func (c *Comm) SplitUnguided(at hardware.Position, key int) (created *Comm, level hardware.Level, err error) {
	created, err = c.splitBy(splitEntry{key: int64(key), position: at}, func(entries []splitEntry) (members, []splitEntry) {
		entries = c.among(entries, c.sharesHardware)
		var divides bool
		if level, divides = dividingLevel(entries, c.whole.Size()); !divides || at[level] == 0 {
			return members{}, nil
		}
		return c.asParent(slices.DeleteFunc(entries, func(b splitEntry) bool { return b.position[level] != at[level] }))
	})
	return created, level, err
}

// dividingLevel returns the level that puts the most of a host's members into parts with fewer
// than size, and into the fewest such parts. The levels' order cannot tell, since a NUMA node may
// be larger or smaller than a cache. All members of the host choose alike, from the same entries.
func dividingLevel(entries []splitEntry, size int) (best hardware.Level, divides bool) {
	var mostPlaced, fewestParts int
	for level := range hardware.Levels {
		placed, parts := 0, map[hardware.ID]bool{}
		for _, b := range entries {
			if id := b.position[level]; id != 0 {
				placed, parts[id] = placed+1, true
			}
		}
		if placed == size && len(parts) == 1 {
			continue
		}
		if placed > mostPlaced || placed == mostPlaced && len(parts) < fewestParts {
			best, mostPlaced, fewestParts = level, placed, len(parts)
		}
	}
	return best, mostPlaced > 0
}
