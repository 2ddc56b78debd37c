package capi

import (
	"strconv"
	"sync"

	"github.com/covey-mpi/covey/internal/errclass"
)

// AllocMem is MPI_Alloc_mem. The memory is in the heap that neighbours share.
func AllocMem(size int, info *Info, out OutAddress) error {
	if size < 0 {
		return errclass.Arg.Errorf("size: %d is negative", size)
	}
	hint, _ := info.Get("mpi_minimum_memory_alignment")
	alignment, _ := strconv.Atoi(hint) // A hint that makes no sense is ignored.
	if alignment <= heapAlignment || alignment&(alignment-1) != 0 {
		alignment = 1
	}
	memory, err := process.engine.Host().Alloc(max(size, 1) + alignment - 1)
	if err != nil {
		return errclass.NoMem.Errorf("%d bytes: %w", size, err)
	}
	first := addressOf(memory)
	aligned := (first + Address(alignment-1)) &^ Address(alignment-1)
	if aligned != first {
		realigned.Store(aligned, first)
	}
	out.Set(aligned)
	return nil
}

const heapAlignment = 64

// realigned maps an address that AllocMem moved up to the one that the heap gave.
var realigned sync.Map

// FreeMem is MPI_Free_mem.
func FreeMem(base Address) error {
	if base == 0 {
		return nil
	}
	if first, ok := realigned.LoadAndDelete(base); ok {
		base = first.(Address)
	}
	if !base.real() || process.engine.Host().Free(at[byte](base)) != nil {
		return errclass.Base.Errorf("base: %#x did not come from MPI_Alloc_mem, or has been freed", uintptr(base))
	}
	return nil
}
