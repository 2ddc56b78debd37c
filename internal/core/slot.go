package core

import (
	"math"
	"unsafe"

	"github.com/covey-mpi/covey/internal/core/match"
	"github.com/covey-mpi/covey/internal/datatype"
)

// A Kind says what a request does.
type Kind uint8

// The kinds of request. A free slot has the kind Null.
const (
	Null Kind = iota
	Sending
	Receiving
	Probing
	Running // a task
	Custom
	Persistent
)

// A Status describes an eager message. Before a receive is matched it has the source
// and tag that were asked for, and for a send, Source is the destination.
type Status struct {
	Source, Tag, Size int32
	Kind              datatype.Kind
	Stamp             uint64
}

// A Slot is the pointer-free part of a request. Slots are reused, never freed.
//
// A fast request is one that a fast path began. It cannot fail, and nobody waits to be
// told of it. When anything more is needed, package progress adopts it as a general one.
type Slot struct {
	// Index names the slot. Slot 0 serves the calls that have no request.
	Index uint32
	// Generation changes when the caller's handle expires.
	Generation uint32
	// Entry is the place of a receive or probe in its queue, until it is matched.
	Entry match.Entry
	Kind  Kind
	// Seen says that the caller has learnt that it is complete, so it cannot be cancelled.
	Seen    bool
	fromShm bool // a receive whose source has a queue
	context uint32
	// fastHandle is the complement of the request's handle, so that no handle matches zero,
	// which marks a free slot or a request of the general path.
	fastHandle Handle
	next       uint32 // in the list of free slots

	// FastStatus is the request's status while it is fast. Its Kind is that of the buffer.
	FastStatus Status
	address    uintptr
	room       int

	// These are for persistent requests.
	starts                   Kind
	active, activeGeneration uint32
}

// Buffer returns the buffer of a fast receive or a persistent request. Whoever made that keeps
// it alive. It is in C's memory or Go's heap, so it does not move.
func (s *Slot) Buffer() datatype.Buffer {
	return datatype.Buffer{Base: s.buffer(), Size: s.room, Kind: s.FastStatus.Kind}
}

func (s *Slot) buffer() unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&s.address)) }

// General reports whether the request is not fast, so that fast paths miss.
func (s *Slot) General() bool { return s.fastHandle == 0 }

// SetGeneral leaves the request to the general path.
func (s *Slot) SetGeneral() { s.fastHandle = 0 }

// Complete reports whether a fast request is complete.
func (s *Slot) Complete() bool { return !s.General() && s.Entry == 0 }

// ShmOnly reports whether a request is fast, and needs no transport but shared memory.
func (c *Core) ShmOnly(s *Slot) bool {
	return !s.General() && (s.Entry == 0 || s.fromShm || c.onlyShm(int(s.FastStatus.Source)))
}

// onlyShm reports whether source is a wildcard that no other transport can match.
func (c *Core) onlyShm(source int) bool { return source == AnySource && !c.OtherTransports }

// Filled reports whether a complete receive got as much as it had room for.
func (s *Slot) Filled() bool { return int(s.FastStatus.Size) == s.room }

// Slot returns the slot at an index.
func (c *Core) Slot(index uint32) *Slot { return c.slots[index] }

// AddSlot adds a free slot. The first gets index zero, and serves the calls that have no request.
//
//direct:never
func (c *Core) AddSlot(s *Slot) {
	s.Index, s.Generation = uint32(len(c.slots)), 1
	if c.slots = append(c.slots, s); s.Index != 0 {
		s.next, c.free = c.free, s.Index
	}
}

// HasSlot reports whether a slot is free.
func (c *Core) HasSlot() bool { return c.free != 0 }

// TakeSlot returns a free slot, of which there must be one.
func (c *Core) TakeSlot(kind Kind) *Slot {
	s := c.slots[c.free]
	c.free, s.Kind = s.next, kind
	return s
}

func (c *Core) takeSlotIn(x *Context, kind Kind) *Slot {
	s := c.TakeSlot(kind)
	s.context, s.fastHandle = x.index, ^s.Handle()
	return s
}

// ContextOf returns the context of a request that a fast path began, and else nil. It needs no lock.
func (c *Core) ContextOf(s *Slot) *Context {
	if s.context == 0 {
		return nil
	}
	return c.contexts.at(s.context)
}

// lastGeneration is where a slot is retired, since a program may keep an expired
// handle for ever. It leaves room for the few expiries of one use.
const lastGeneration = math.MaxUint32 - 16

// ReleasePersistent precedes the Release of a persistent request.
func (s *Slot) ReleasePersistent() { s.starts, s.active, s.activeGeneration = Null, 0, 0 }

// Release expires the handle of a request that has ended, and frees its slot.
func (c *Core) Release(s *Slot) {
	s.Kind, s.Seen, s.context, s.fastHandle = Null, false, 0, 0
	if s.Generation++; s.Generation < lastGeneration {
		s.next, c.free = c.free, s.Index
	}
}

// A Handle names a request to C, in 31 bits: a set bit that tells it from C's other
// handles, 6 bits of the slot's generation, and 24 of its index.
type Handle uintptr

const handleBit = 1 << 30

// MaxHandles bounds the slots that have a Handle.
const MaxHandles = 1 << 24

// Handle returns the handle of the slot's present request.
func (s *Slot) Handle() Handle { return Handle(s.Generation*MaxHandles+s.Index)%handleBit + handleBit }

// Valid reports whether h has the form of a Handle.
func (h Handle) Valid() bool { return h/handleBit == 1 }

// Index returns the index of the slot of h.
func (h Handle) Index() uint32 { return uint32(h % MaxHandles) }

// Find returns the slot of h, which may be any number, if the request is fast. Otherwise it returns nil.
func (c *Core) Find(h Handle) *Slot {
	if i := int(h % MaxHandles); i < len(c.slots) && c.slots[i].fastHandle == ^h {
		return c.slots[i]
	}
	return nil
}
