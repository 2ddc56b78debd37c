package shm

import (
	"encoding/binary"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/datatype"
)

// A descriptor ends each part of a ragged post, with the block's size and element type.
const kindBits = 16

func descriptorIn(part []byte) []byte { return part[len(part)-plan.DescriptorSize:] }

// packRagged writes the descriptors and the short blocks of a post.
func packRagged(room []byte, p *plan.Phase) {
	for i := range p.Parts {
		block, part := &p.Parts[i], room[i*p.RaggedStride:][:p.RaggedStride]
		binary.NativeEndian.PutUint64(descriptorIn(part), uint64(block.Size)<<kindBits|uint64(block.Buffer().Kind))
		if block.Size > 0 && block.Size < p.RaggedBelow {
			pack(part[:block.Size], block, 0)
		}
	}
}

// copyRagged checks the descriptor from each source, and copies the short blocks.
func (x *ExchangeRun) copyRagged(p *plan.Phase) {
	s := x.segment
	for i := range p.Sources {
		source := &p.Sources[i]
		cell := x.cellOf(source)
		part := s.Data(cell, source.Rank)[source.Part*cell.RaggedStride():][:cell.RaggedStride()]
		theirs, mine := binary.NativeEndian.Uint64(descriptorIn(part)), source.Data.Buffer()
		switch size, kind := int(theirs>>kindBits), datatype.Kind(theirs); {
		case size != mine.Size:
			x.fail(plan.WrongLength(x.call.Kind, s.Rank, mine.Size, source.Rank, size), source.Rank)
			return
		case !datatype.Matches(kind, mine.Kind):
			x.fail(plan.WrongType(x.call.Kind, s.Rank, mine.Kind, source.Rank, kind), source.Rank)
			return
		case size > 0 && size < p.RaggedBelow:
			x.unpack(&source.Data, part[:size], 0)
		}
	}
}
