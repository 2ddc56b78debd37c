package coll

import (
	"encoding/binary"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/engine"
)

// In Gatherv, Scatterv, Alltoallv and the neighbourhood collectives only the two
// ends of a block know its size, so the ranks cannot agree on a number of rounds.
// They take one, in which each block is announced and the short ones travel. The
// long ones follow as messages.

// A label ends each part of a ragged post, with the block's size and kind.
const labelSize = 8

func label(b datatype.Buffer) uint64 { return uint64(b.Size)<<16 | uint64(b.Kind) }

// relayRagged emits the round of a pass whose blocks are complete. Each part of
// a post may take room bytes.
func (p *planner) relayRagged(s *pass, room int) {
	p.shortestMessage = room - labelSize + 1
	longest := 0
	for _, a := range s.give {
		if a.size < p.shortestMessage {
			longest = max(longest, a.size)
		}
	}
	// Readers learn the distance between the parts from the digest.
	s.raggedBelow, s.digest = p.shortestMessage, uint32(labelSize+longest)
	if s.digest > lineSize {
		s.digest = uint32(roundUp(int(s.digest), lineSize))
	}
	p.relayPasses(0)
}

func gathervOnBoard(p *planner) {
	s := p.newPass()
	if p.isRoot() {
		p.copyFromAll(s, p.recvBlock)
	} else {
		s.offer(p.contribution(), false)
	}
	p.relayRagged(s, p.width(true))
	gatherDirectly(p)
}

func scattervOnBoard(p *planner) {
	s := p.newPass()
	if s.dealt = true; p.isRoot() {
		p.dealBlocks(s, &p.call.Send, false)
	} else {
		s.from = append(s.from, p.sourceIn(s, p.call.Root, p.portion()))
	}
	p.relayRagged(s, p.width(true))
	scatterDirectly(p)
}

func alltoallvOnBoard(p *planner) {
	s := p.newPass()
	s.dealt = true
	p.dealBlocks(s, p.call.input(), false)
	p.copyFromAll(s, p.recvBlock)
	p.relayRagged(s, p.width(true))
	alltoallByPairs(p)
}

// edgeRoom returns the room for each edge of a grid, all of whose ranks have as many.
func (p *planner) edgeRoom() int {
	return p.board.shelves[streamShelf].slotSize / max(len(p.call.Neighbors.Destinations), 1) &^ (lineSize - 1)
}

func gridOnBoard(p *planner) {
	s, edges, rank := p.newPass(), p.call.Neighbors, p.team.rank
	for i, to := range edges.Destinations {
		var block area
		if to != engine.ProcNull && to != rank {
			block = p.neighborBlock(i)
		}
		s.give = append(s.give, block)
	}
	for i, from := range edges.Sources {
		if from != engine.ProcNull && from != rank {
			s.from = append(s.from, source{rank: from, part: i ^ 1, data: p.recvBlock(i)})
		}
	}
	p.relayRagged(s, p.edgeRoom())
	exchangeWithNeighbors(p)
}

// fillRagged writes the labels and the short blocks of a post.
func (p *pass) fillRagged(room []byte) {
	for i := range p.give {
		a, part := &p.give[i], room[i*int(p.digest):][:p.digest]
		if binary.NativeEndian.PutUint64(part[len(part)-labelSize:], label(a.buffer())); a.size > 0 && a.size < p.raggedBelow {
			a.gather(part[:a.size], 0)
		}
	}
}

// readRagged checks the label from each source, and copies the short blocks.
func (o *operation) readRagged(p *pass) bool {
	r, rank := &o.relay, o.relay.board.rank
	for i := range p.from {
		s, c := &p.from[i], r.posts[i]
		part := r.board.dataOf(c, s.rank)[s.part*int(c.digest):][:c.digest]
		theirs, mine := binary.NativeEndian.Uint64(part[len(part)-labelSize:]), s.data.buffer()
		switch size, kind := int(theirs>>16), datatype.Kind(theirs); {
		case size != mine.Size:
			o.fail(wrongLength(o.call.Kind, rank, mine.Size, s.rank, size), s.rank, 0)
			return false
		case !datatype.Matches(kind, mine.Kind):
			o.fail(wrongKind(o.call.Kind, rank, mine.Kind, s.rank, kind), s.rank, 0)
			return false
		case size > 0 && size < p.raggedBelow:
			r.deliver(&s.data, part[:size], 0)
		}
	}
	return true
}
