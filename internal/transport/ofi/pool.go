package ofi

import (
	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/memory/vm"
)

// sizes are those of an endpoint's queues and buffers.
type sizes struct {
	frame    int
	zeroCopy int // from which two copies cost more than a rendezvous and its registrations
	receives int // that stay posted
	sends    int // the most slots for sends and remote accesses
}

const (
	// slotsPerBlock is how many slots are mapped and registered at once.
	slotsPerBlock = 8
	// slotOverhead holds a packet's header and one record's, and keeps slots on cache lines.
	slotOverhead = 64
	// maxSends lets 16 peers that have stopped hold a whole window each, before others must wait.
	maxSends = 16 * window
)

// sizesFor gives a few large frames to a provider that writes each to a socket. Others get many
// small ones, since they pin them, or cut up those that are longer than 16 KiB.
func sizesFor(d *Device, ranks int) sizes {
	s := sizes{frame: 16<<10 - 2*slotOverhead, zeroCopy: 256 << 10, receives: min(window*max(ranks-1, 1), 128)}
	if _, utility := d.layers(); d.overSockets() && utility == "" {
		s.frame, s.receives = 64<<10, 8
	}
	if d.overSockets() { // Registering costs nothing there.
		s.zeroCopy = 160 << 10
	}
	s.frame = min(s.frame, d.MaxMessage&^(slotOverhead-1)-slotOverhead)
	s.receives, s.sends = min(s.receives, d.RecvQueue), min(maxSends, d.SendQueue)
	return s
}

// A slot is a buffer for one operation at a time.
type slot struct {
	id         int
	buffer     []byte
	descriptor uintptr

	// At most one of these is set, by the operation in flight.
	link   *link
	access *access
	// piece is the part of the access's buffer that a read has staged here.
	piece []byte
}

// A pool has the slots. Those for receives come first. The others are made as they are needed.
type pool struct {
	endpoint Endpoint
	register bool
	slotSize int
	limit    int

	slots  []*slot
	free   []*slot
	blocks [][]byte
}

// grow adds free slots.
func (p *pool) grow() error {
	// A forked child shares these pages, so the adapter's stay the parent's on any kernel.
	block, err := unix.Mmap(-1, 0, slotsPerBlock*p.slotSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_SHARED)
	if err != nil {
		return vm.Explain(err)
	}
	var region Region
	if p.register {
		if region, err = p.endpoint.Register(block, Slots); err != nil {
			_ = unix.Munmap(block) // It was just mapped.
			return err
		}
	}
	p.blocks = append(p.blocks, block)
	for ; len(block) > 0 && len(p.slots) < p.limit; block = block[p.slotSize:] {
		s := &slot{id: len(p.slots), buffer: block[:p.slotSize], descriptor: region.Descriptor}
		p.slots, p.free = append(p.slots, s), append(p.free, s)
	}
	return nil
}

// get returns the slot that was freed last, whose lines may still be cached, or nil.
func (p *pool) get() *slot {
	if len(p.free) == 0 && len(p.slots) < p.limit && p.grow() != nil {
		p.limit = len(p.slots)
	}
	if len(p.free) == 0 {
		return nil
	}
	s := p.free[len(p.free)-1]
	p.free = p.free[:len(p.free)-1]
	return s
}

func (p *pool) put(s *slot) {
	s.link, s.access, s.piece = nil, nil, nil
	p.free = append(p.free, s)
}

// unmap follows the closing of the endpoint.
func (p *pool) unmap() {
	for _, block := range p.blocks {
		_ = unix.Munmap(block) // It fails only for what is not mapped.
	}
	p.blocks = nil
}
