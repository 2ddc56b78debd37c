package coll

import (
	"math/bits"
	"sync"

	"github.com/covey-mpi/covey/internal/datatype"
)

// keptScratch is the most scratch memory that an idle operation holds on to.
const keptScratch = 32 << 10

// spareScratch[n] holds blocks of 1<<n bytes, until the collector wants them.
var spareScratch [bits.UintSize]sync.Pool

func scratchClass(size int) int { return bits.Len(uint(size - 1)) }

func (o *operation) takeScratch(size int) {
	if o.memory == nil || len(*o.memory) < size {
		o.dropScratch()
		class := scratchClass(size)
		if o.memory, _ = spareScratch[class].Get().(*[]byte); o.memory == nil {
			o.memory = new(make([]byte, 1<<class))
		}
	}
	o.scratch.First = datatype.Bytes((*o.memory)[:size])
}

func (o *operation) dropScratch() {
	if o.memory != nil {
		spareScratch[scratchClass(len(*o.memory))].Put(o.memory)
		o.memory, o.scratch.First.Base = nil, nil
	}
}
