package shmem

import (
	"math/bits"

	"github.com/covey-mpi/covey/internal/memory/heap"
)

// A Ref names a place in shared memory, in terms that every process on the host
// understands. No place has Ref 0.
//
// A place in the file has its offset in the low bits. The top byte has the power of
// two that covers its segment, which tells other processes how much is worth mapping.
// A place in a System V segment has the top bit, the segment's id, and its offset in cache lines.
type Ref uint64

const (
	powerShift = 56
	systemVBit = 1 << 63
	idShift    = 32
	// maxSystemV is the longest System V segment that Refs can name.
	maxSystemV = heap.MinAlign << idShift
	// inFile stands for the file where an id is expected.
	inFile = -1
)

// FileStart is the first byte of the file.
const FileStart Ref = 1 << powerShift

func fileRef(offset, segmentLength int) Ref {
	return Ref(bits.Len(uint(segmentLength-1)))<<powerShift | Ref(offset)
}

func systemVRef(id int) Ref { return systemVBit | Ref(id)<<idShift }

// InSystemV reports whether r is in a System V segment.
func (r Ref) InSystemV() bool { return r&systemVBit != 0 }

// Add returns the place n bytes on. In a System V segment, n must be a multiple of a cache line.
func (r Ref) Add(n int) Ref {
	if r.InSystemV() {
		n /= heap.MinAlign
	}
	return r + Ref(n)
}

// split returns the id of r's segment or inFile, r's offset there, and how much is worth mapping around it.
func (r Ref) split() (id, offset, around int) {
	if r.InSystemV() {
		return int(r &^ systemVBit >> idShift), int(uint32(r)) * heap.MinAlign, minGranule
	}
	return inFile, int(r & (1<<powerShift - 1)), 1 << (r >> powerShift)
}
