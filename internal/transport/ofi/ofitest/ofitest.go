// Package ofitest simulates a provider within one process, which takes every liberty that
// libfabric allows: it is often busy, delivers and completes in any order, advances only within
// calls, has no wait descriptor, and needs all buffers registered. It panics when it is misused.
package ofitest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/memory/vm"
	"github.com/covey-mpi/covey/internal/transport/ofi"
)

// Device is the provider's one device.
var Device = ofi.Device{
	Provider: "efa", Domain: "simulated", InjectSize: 100, MaxMessage: 100_000, SendQueue: 48, RecvQueue: 5,
	RegistersLocalBuffers: true, VirtualAddresses: true,
}

// ErrUnreachable is the error of operations on an endpoint that is closed.
var ErrUnreachable = errors.New("the peer has gone")

// A Library has one fabric. Its zero value is ready.
type Library struct {
	// Offered is what it lists.
	Offered []ofi.Device
	// MaxRegion, if set, is the longest buffer that can be registered.
	MaxRegion int

	// LosesInjected has injected messages vanish, as when a connection breaks, until it is zero.
	LosesInjected atomic.Int32
	// Stalled keeps every operation from starting.
	Stalled atomic.Bool

	mu        sync.Mutex
	rng       *rand.Rand
	endpoints []*endpoint
	keys      uint64
}

// Version implements [ofi.Library].
func (*Library) Version() string { return "0.0" }

// Devices implements [ofi.Library].
func (l *Library) Devices(provider string) ([]ofi.Device, error) {
	return slices.DeleteFunc(slices.Clone(l.Offered), func(d ofi.Device) bool {
		return provider != "" && d.Provider != provider && !strings.HasPrefix(d.Provider, provider+";")
	}), nil
}

// Open implements [ofi.Library].
func (l *Library) Open(_ ofi.Device, _, _ int, atomics bool) (ofi.Endpoint, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.rng == nil {
		l.rng = rand.New(rand.NewPCG(1, 2))
	}
	e := &endpoint{Library: l, index: len(l.endpoints), atomics: atomics, regions: map[uint64]region{}, inFlight: map[int]bool{}}
	l.endpoints = append(l.endpoints, e)
	return e, nil
}

// Exposed returns how many regions peers can reach.
func (l *Library) Exposed() (n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.endpoints {
		for _, r := range e.regions {
			if r.use >= ofi.PeersRead {
				n++
			}
		}
	}
	return n
}

// Forge has a message arrive at an endpoint, as if from a process outside the job.
func (l *Library) Forge(to int, message []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.endpoints[to].arrived = append(l.endpoints[to].arrived, message)
}

type region struct {
	data []byte
	use  ofi.Use
}

// part returns the n bytes at an address, or nil if r does not hold them.
func (r region) part(address, n int) []byte {
	if offset := address - vm.Address(r.data); offset >= 0 && offset+n <= len(r.data) {
		return r.data[offset:][:n]
	}
	return nil
}

type endpoint struct {
	*Library
	index           int
	atomics, closed bool
	regions         map[uint64]region
	inFlight        map[int]bool
	posted          []ofi.Operation // an injected one has the id -1
	receives        []ofi.Operation
	arrived         [][]byte
}

func (e *endpoint) Name() []byte      { return binary.AppendUvarint(nil, uint64(e.index)) }
func (e *endpoint) HasAtomics() bool  { return e.atomics }
func (*endpoint) WaitDescriptor() int { return -1 }
func (*endpoint) TryWait() bool       { panic("ofitest: there is no wait descriptor") }

func (*endpoint) Insert(name []byte) (ofi.Address, error) {
	index, _ := binary.Uvarint(name)
	return ofi.Address(index), nil
}

func (e *endpoint) Register(data []byte, use ofi.Use) (ofi.Region, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.MaxRegion > 0 && len(data) > e.MaxRegion {
		return ofi.Region{}, errors.New("too much memory is pinned")
	}
	key := e.keys // The first is 0.
	e.keys++
	e.regions[key] = region{data, use}
	return ofi.Region{Handle: uintptr(key + 1), Descriptor: uintptr(key + 1), Key: key}, nil
}

func (e *endpoint) Deregister(r ofi.Region) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if _, found := e.regions[r.Key]; !found || r.Handle == 0 {
		panic("ofitest: the region is not registered")
	}
	delete(e.regions, r.Key)
}

func (e *endpoint) Inject(to ofi.Address, data []byte) error {
	if len(data) > Device.InjectSize {
		panic("ofitest: the message is too long to inject")
	}
	if e.LosesInjected.Load() > 0 {
		e.LosesInjected.Add(-1)
		return nil
	}
	return e.Post(&ofi.Operation{ID: -1, Buffer: bytes.Clone(data), Peer: to})
}

func (e *endpoint) Post(op *ofi.Operation) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case op.ID >= 0 && e.inFlight[op.ID] || len(op.Buffer) > Device.MaxMessage || op.Opcode >= ofi.FetchAdd && !e.atomics:
		panic("ofitest: the operation is not allowed")
	case e.rng.IntN(8) == 0 || e.Stalled.Load() || op.Opcode != ofi.Receive && len(e.posted) == Device.SendQueue:
		return ofi.ErrAgain
	case op.Opcode == ofi.Receive:
		e.receives = append(e.receives, *op)
	default:
		e.posted = append(e.posted, *op)
	}
	e.inFlight[op.ID] = true
	return nil
}

// takeAny removes an item at random.
func takeAny[T any](rng *rand.Rand, items *[]T) T {
	i := rng.IntN(len(*items))
	item := (*items)[i]
	*items = slices.Delete(*items, i, i+1)
	return item
}

func (e *endpoint) Complete() (done []ofi.Completion, _ error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for len(e.posted) > 0 && e.rng.IntN(8) > 0 {
		op := takeAny(e.rng, &e.posted)
		if err := e.perform(&op); op.ID >= 0 {
			done = append(done, ofi.Completion{ID: op.ID, Err: err})
		}
	}
	for len(e.receives) > 0 && len(e.arrived) > 0 {
		op := takeAny(e.rng, &e.receives)
		done = append(done, ofi.Completion{ID: op.ID, Length: copy(e.local(&op), takeAny(e.rng, &e.arrived))})
	}
	for _, c := range done {
		delete(e.inFlight, c.ID)
	}
	return done, nil
}

func (e *endpoint) local(op *ofi.Operation) []byte {
	if op.ID >= 0 && e.regions[uint64(op.Descriptor-1)].part(vm.Address(op.Buffer), len(op.Buffer)) == nil {
		panic("ofitest: the buffer is not registered")
	}
	return op.Buffer
}

func (e *endpoint) perform(op *ofi.Operation) error {
	peer, local, length := e.endpoints[op.Peer], e.local(op), len(op.Buffer)
	switch {
	case peer.closed:
		return ErrUnreachable
	case op.Opcode == ofi.Send:
		peer.arrived = append(peer.arrived, bytes.Clone(local))
		return nil
	case op.Opcode >= ofi.FetchAdd:
		length = 8
	}
	r, order := peer.regions[op.Key], binary.NativeEndian
	switch remote := r.part(int(op.Target), length); {
	case remote == nil || r.use < ofi.PeersRead || r.use == ofi.PeersRead && op.Opcode != ofi.Read:
		return errors.New("the key opens no such memory")
	case op.Opcode == ofi.Read:
		copy(local, remote)
	case op.Opcode == ofi.Write:
		copy(remote, local)
	case op.Opcode == ofi.FetchAdd:
		order.PutUint64(local[16:], memory.FetchAdd(remote, order.Uint64(local)))
	default:
		order.PutUint64(local[16:], memory.CompareAndSwap(remote, order.Uint64(local[8:]), order.Uint64(local)))
	}
	return nil
}

func (e *endpoint) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closed, e.regions = true, nil
	return nil
}
