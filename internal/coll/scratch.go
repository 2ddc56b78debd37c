package coll

import (
	"math/bits"
	"slices"
	"sync"
	"syscall"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
)

// Scratch memory that is not small is mapped, and so goes back to the system at once.
// The collector would keep it for as long as the program allocates nothing else.
const (
	// keptScratch is the most that an idle operation holds on to.
	keptScratch = 32 << 10
	// cachedScratch bounds the mappings that the process keeps for later collectives.
	cachedScratch = 8 << 20
)

// scratchCache holds idle mappings, from the oldest on.
var scratchCache struct {
	sync.Mutex
	blocks [][]byte
	bytes  int
}

// takeScratch gives o the scratch memory of its plan.
func (o *operation) takeScratch() error {
	size := o.plan.Scratch.First.Size
	if size == 0 {
		return nil
	}
	if size > keptScratch {
		mapped, err := mapScratch(size)
		if err != nil {
			return errclass.NoMem.Errorf("%v needs %d bytes of scratch memory: %w", o.call.Kind, size, err)
		}
		o.mapped, o.plan.Scratch.First = mapped, datatype.Bytes(mapped[:size])
		return nil
	}
	if len(o.memory) < size {
		o.memory = make([]byte, ceilPower(size))
	}
	o.plan.Scratch.First = datatype.Bytes(o.memory[:size])
	return nil
}

func (o *operation) dropScratch() {
	unmapScratch(o.mapped)
	o.mapped, o.plan.Scratch.First.Base = nil, nil
}

func ceilPower(n int) int { return 1 << bits.Len(uint(n-1)) }

func mapScratch(size int) ([]byte, error) {
	if size <= cachedScratch {
		size = ceilPower(size)
		if block := takeCached(size); block != nil {
			return block, nil
		}
	}
	block, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err == nil && size > cachedScratch {
		adviseHugePages(block)
	}
	return block, err
}

func takeCached(size int) []byte {
	c := &scratchCache
	c.Lock()
	defer c.Unlock()
	for i, block := range slices.Backward(c.blocks) {
		if len(block) == size {
			c.blocks, c.bytes = slices.Delete(c.blocks, i, i+1), c.bytes-size
			return block
		}
	}
	return nil
}

// unmapScratch ignores the errors of Munmap, which has none for a whole mapping.
func unmapScratch(block []byte) {
	if len(block) > cachedScratch {
		_ = syscall.Munmap(block)
		return
	}
	c := &scratchCache
	c.Lock()
	defer c.Unlock()
	for c.blocks, c.bytes = append(c.blocks, block), c.bytes+len(block); c.bytes > cachedScratch; {
		oldest := c.blocks[0]
		c.blocks, c.bytes = slices.Delete(c.blocks, 0, 1), c.bytes-len(oldest)
		_ = syscall.Munmap(oldest)
	}
}
