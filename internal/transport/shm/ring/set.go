package ring

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/covey-mpi/covey/internal/group"
)

// maxIdle bounds the rings that a futile poll reads.
const maxIdle = 16

// A Set is the rings in which one rank receives.
type Set struct {
	// Polled has the ends whose senders do not set the pending bitmap.
	Polled []*End

	control     *Control
	self, ranks int
}

// NewSet returns the set of the rank with an index among so many on its host.
func NewSet(control *Control, self, ranks int) Set {
	return Set{control: control, self: self, ranks: ranks}
}

// Open returns this rank's end of its pair with the rank at an index. They share a
// block of [BlockSize] bytes, which is zero at first.
//
//direct:never
func (s *Set) Open(block []byte, index int, proc group.Proc, control *Control) *End {
	p, chunks := pairIn(block), block[chunksAt:]
	e := &End{in: &p.rings[0], out: &p.rings[1], peer: control, Proc: proc, self: uint32(s.self), limit: ringCells}
	if s.self > index {
		e.in, e.out = e.out, e.in
	}
	for class, count := range chunkCounts(s.ranks) {
		size := chunkSizes[class]
		e.chunks[class], chunks = newChunkPool(&p.spare[class], chunks[:count*size], size, count, s.self > index), chunks[count*size:]
	}
	return e
}

// Arrived returns the first of the polled ends that has a frame, or nil.
func (s *Set) Arrived() *End {
	for _, e := range s.Polled {
		if e.Arrived() {
			return e
		}
	}
	return nil
}

// Pending reports whether a ring that is not polled may have frames.
func (s *Set) Pending() bool { return s.control.anyPending.Load() != 0 }

// SetPending makes Pending true.
func (s *Set) SetPending() { s.control.anyPending.Store(1) }

// TakePending clears the pending bitmap, and yields the indexes that were in it.
//
//direct:never
func (s *Set) TakePending() iter.Seq[int] {
	return func(yield func(int) bool) {
		s.control.anyPending.Store(0)
		for i := range (s.ranks + 63) / 64 {
			if s.control.pending[i].Load() == 0 {
				continue
			}
			for set := s.control.pending[i].Swap(0); set != 0; set &= set - 1 {
				if !yield(64*i + bits.TrailingZeros64(set)) {
					return
				}
			}
		}
	}
}

// Add has an end polled.
//
//direct:never
func (s *Set) Add(e *End) {
	if !e.polled {
		e.polled = true
		e.in.polled.Store(1)
		s.Polled = append(s.Polled, e)
	}
}

// MoveToBack has the ith end polled last, so that a flood from one peer starves no other.
//
//direct:never
func (s *Set) MoveToBack(i int) {
	if last := len(s.Polled) - 1; i != last {
		e := s.Polled[i]
		copy(s.Polled[i:], s.Polled[i+1:])
		s.Polled[last] = e
	}
}

// DropIdle stops polling the rings that have been idle longest, if there are too many.
// It reports whether a frame came meanwhile.
//
//direct:never
func (s *Set) DropIdle() (arrived bool) {
	excess := len(s.Polled) - maxIdle
	if excess <= 0 {
		return false
	}
	s.Polled = slices.DeleteFunc(s.Polled, func(e *End) bool {
		if excess--; excess < 0 {
			return false
		}
		if e.in.polled.Store(0); e.Arrived() {
			e.in.polled.Store(1)
			arrived = true
			return false
		}
		e.polled = false
		return true
	})
	return arrived
}
