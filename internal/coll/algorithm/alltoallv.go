package algorithm

import (
	"math/bits"

	"github.com/covey-mpi/covey/internal/coll/plan"
)

// An Alltoallv is aggregated like an Alltoall, in ragged parts of one size. That wastes bytes on
// blocks that are empty or long, and only a block's two ends know its length. So the ranks of
// a large team first add up a histogram of the lengths, from which all choose the same room.

const (
	// histogramFrom is the size of team from which aggregating can save much more than the histogram costs.
	histogramFrom = 256
	leastRoom     = 8
)

// A Histogram counts the blocks between hosts that are not empty. Bin i has those that fit a
// room of leastRoom<<i bytes, and no smaller one. Longer ones are left out.
type Histogram [10]int64

// NeedsHistogram reports whether a call's Room must be set from the sum of all ranks' histograms.
// Check mode sends every block by itself, to compare its two ends.
func (t *Team) NeedsHistogram(kind plan.Kind) bool {
	return kind == plan.Alltoallv && t.Size >= histogramFrom && !t.Inter && !t.Checking &&
		!t.Placement().OneHost() && t.Placement().HasNeighbours()
}

// AddBlocks adds those that this rank sends in a call to h.
func (t *Team) AddBlocks(h *Histogram, c *plan.Call) {
	seats := t.Placement().sorted().seats
	for rank, s := range seats {
		if size := c.Input().Block(rank).Size; size > 0 && s.host != seats[t.Rank].host {
			if bin := bits.Len(uint(size-1) / leastRoom); bin < len(h) {
				h[bin]++
			}
		}
	}
}

// ChooseRoom returns the room that saves most, or zero if messages alone do better.
func (t *Team) ChooseRoom(h *Histogram) (room int) {
	// Costs are in bytes of padding: that of a message, and that of packing and unpacking a part.
	const messageCost, partCost = 4 << 10, 256
	hosts, pairs := t.Placement().sorted().hosts, t.Size*t.Size
	for _, host := range hosts {
		pairs -= len(host.ranks) * len(host.ranks)
	}
	saved, most := -messageCost*max(t.Size, len(hosts)*len(hosts)), 0 // The agents' own messages.
	for bin, blocks := range h {
		size := leastRoom << bin
		if saved += int(blocks) * (messageCost + size/2); saved-pairs*(size+partCost) > most {
			room, most = size, saved-pairs*(size+partCost)
		}
	}
	return room
}

// alltoallvAggregated leaves to messages the blocks that fit neither the segment nor the room.
func alltoallvAggregated(p *Planner) {
	p.alltoallvOnHost()
	room := max(p.call.Room, leastRoom)
	p.bytes, p.aggregatedBelow = room+plan.DescriptorSize, room+1
	p.aggregate()
	alltoallPairwise(p)
}

// packParts returns the ragged parts of this rank's blocks for some ranks.
func (p *Planner) packParts(ranks []int) plan.Area {
	parts := p.temp(len(ranks) * p.bytes)
	for i, rank := range ranks {
		p.packRagged(row(parts, i, p.bytes), p.call.Input().Block(rank))
	}
	return parts
}

func (p *Planner) unpackParts(ranks []int, parts plan.Area) {
	for i, rank := range ranks {
		p.unpackRagged(p.recvBlock(rank), row(parts, i, p.bytes), rank)
	}
}
