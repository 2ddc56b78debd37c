package ofi

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/memory/vm"
)

// exposed is memory that peers can reach.
type exposed struct {
	Region
	use Use
}

// ZeroCopy implements [memory.Network].
func (t *Transport) ZeroCopy(peer group.Proc, data []byte) bool {
	return t.reaches(peer) && len(data) >= t.sizes.zeroCopy
}

// Offloads implements [memory.Network].
func (t *Transport) Offloads(peer group.Proc) bool { return t.reaches(peer) && !t.device.emulatesRMA() }

// Register implements [memory.Network]. Any peer that learns the key can use it. What is registered
// for one peer is a message, which that peer only reads, since links do not split.
func (t *Transport) Register(peer group.Proc, data []byte) (memory.Key, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	use := PeersReadAndWrite
	if peer != memory.AllPeers {
		use = PeersRead
	}
	region, err := t.register(data, use)
	if err != nil {
		return memory.Key{}, err
	}
	if use == PeersRead {
		t.offers.Add(1)
		t.lastOffer = clock()
	}
	// A provider may give a key of 0, but not the highest.
	t.regions[region.Key+1] = exposed{region, use}
	return memory.Key{Address: uint64(vm.Address(data)), Token: region.Key + 1}, nil
}

// Deregister implements [memory.Network].
func (t *Transport) Deregister(key memory.Key) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.endpoint != nil {
		e := t.regions[key.Token]
		if t.endpoint.Deregister(e.Region); e.use == PeersRead {
			t.offers.Add(-1)
		}
		delete(t.regions, key.Token)
	}
}

// Get implements [memory.Network].
func (t *Transport) Get(dst []byte, from memory.Remote) (memory.Pending, error) {
	return t.start(&access{opcode: Read, rest: dst}, from)
}

// Put implements [memory.Network].
func (t *Transport) Put(to memory.Remote, src []byte) (memory.Pending, error) {
	return t.start(&access{opcode: Write, rest: src}, to)
}

// FetchAdd implements [memory.Network].
func (t *Transport) FetchAdd(at memory.Remote, addend uint64, old *uint64) (memory.Pending, error) {
	return t.startAtomic(FetchAdd, at, addend, 0, old)
}

// CompareAndSwap implements [memory.Network].
func (t *Transport) CompareAndSwap(at memory.Remote, compare, value uint64, old *uint64) (memory.Pending, error) {
	return t.startAtomic(CompareAndSwap, at, value, compare, old)
}

func (t *Transport) startAtomic(opcode Opcode, at memory.Remote, operand, compare uint64, old *uint64) (memory.Pending, error) {
	if !t.atomics {
		return nil, memory.ErrUnreachable
	}
	words, _ := binary.Append(nil, binary.NativeEndian, [3]uint64{operand, compare}) // An array has a fixed size.
	return t.start(&access{opcode: opcode, rest: words, old: old}, at)
}

// An access is a get, a put or an atomic. It is posted in pieces, each of which takes a slot.
type access struct {
	link        *link
	opcode      Opcode
	rest        []byte // of the local buffer, not yet posted
	whole       []byte // keeps that alive
	target, key uint64 // of the first byte of rest
	old         *uint64

	staged   bool // the bytes go through the slots
	region   Region
	inFlight int
	batch    uint64 // that of the transport at the last Test
	err      error
}

func (t *Transport) start(a *access, at memory.Remote) (memory.Pending, error) {
	if !t.reaches(at.Peer) || at.Key.Token == 0 {
		return nil, memory.ErrUnreachable
	}
	t.mu.Lock()
	defer t.unlock()
	if t.endpoint == nil {
		return nil, errClosed
	}
	a.link, a.whole, a.target, a.key = t.link(at.Peer), a.rest, uint64(at.Offset), at.Key.Token-1
	if t.device.VirtualAddresses {
		a.target += at.Key.Address
	}
	if t.device.RegistersLocalBuffers {
		if a.staged = len(a.rest) < t.sizes.zeroCopy; !a.staged {
			use := Source
			if a.opcode == Read {
				use = Destination
			}
			region, err := t.register(a.rest, use)
			a.region, a.staged = region, err != nil
		}
	}
	if a.staged = a.staged || a.old != nil; len(t.accesses) == 0 {
		a.advance()
	}
	if len(a.rest) > 0 {
		t.accesses = append(t.accesses, a)
	}
	return a, nil
}

func (t *Transport) advanceAccesses() (moved bool) {
	t.accesses = slices.DeleteFunc(t.accesses, func(a *access) bool {
		moved = a.advance() || moved
		return len(a.rest) == 0
	})
	return moved
}

// advance posts as many pieces as there is room for.
func (a *access) advance() (moved bool) {
	t := a.link.t
	for ; len(a.rest) > 0; moved = true {
		err := a.link.err
		if err == nil {
			err = a.postPiece()
		}
		if errors.Is(err, ErrAgain) {
			break
		}
		if err != nil {
			a.err, a.rest = err, nil
			t.news.Store(true)
		}
	}
	return moved
}

func (a *access) postPiece() error {
	l, t := a.link, a.link.t
	if !l.resolved {
		return ErrAgain
	}
	s := t.pool.get()
	if s == nil {
		return ErrAgain
	}
	piece := a.rest[:min(len(a.rest), t.device.MaxMessage)]
	op := Operation{Opcode: a.opcode, Buffer: piece, Descriptor: a.region.Descriptor, Peer: l.address, Target: a.target, Key: a.key}
	if a.staged {
		piece = piece[:min(len(piece), t.sizes.frame)]
		if op.Buffer, op.Descriptor = s.buffer[:len(piece)], s.descriptor; a.opcode != Read {
			copy(op.Buffer, piece)
		}
	}
	l.watch()
	if err := t.post(s, op); err != nil {
		t.pool.put(s)
		return err
	}
	s.access, s.piece = a, piece
	a.rest, a.target, a.inFlight = a.rest[len(piece):], a.target+uint64(len(piece)), a.inFlight+1
	return nil
}

func (a *access) onCompletion(s *slot, err error) {
	t := a.link.t
	if a.inFlight--; err != nil {
		a.err, a.rest = err, nil
		return
	}
	a.link.reached = true
	switch counts := &t.statistics; {
	case a.old != nil:
		*a.old = binary.NativeEndian.Uint64(s.buffer[16:])
		counts.Atomics++
	case a.staged:
		if counts.Staged += len(s.piece); a.opcode == Read {
			copy(s.piece, s.buffer)
		}
	case a.opcode == Read:
		counts.Read += len(s.piece)
	default:
		counts.Written += len(s.piece)
	}
}

// Test implements [memory.Pending].
func (a *access) Test() (done bool, err error) {
	t := a.link.t
	t.mu.Lock()
	defer t.unlock()
	if t.endpoint == nil {
		return true, errClosed
	}
	// The engine's poll has just read the completions, unless the caller waits outside the engine.
	if a.batch == t.batch && a.inFlight+len(a.rest) > 0 {
		t.progress(true)
	}
	if a.batch = t.batch; a.inFlight+len(a.rest) > 0 {
		return false, nil
	}
	if a.region.Handle != 0 {
		t.endpoint.Deregister(a.region)
		a.region = Region{}
	}
	return true, a.err
}
