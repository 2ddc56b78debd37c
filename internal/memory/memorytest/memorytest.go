// Package memorytest simulates an RDMA network among the ranks of one test process.
// Operations touch memory late and out of order, and some fail halfway.
package memorytest

import (
	"errors"
	"math/rand/v2"
	"sync"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/memory/vm"
)

// maxDelay is the most calls of Test that an operation takes.
const maxDelay = 20

var (
	errInjected = errors.New("the network has failed")
	errNoRegion = errors.New("the key opens no such memory")
)

// A Network connects domains. Its zero value has no failures.
type Network struct {
	// FailEvery makes one get or put in so many fail, on average.
	FailEvery int

	mu      sync.Mutex
	regions map[memory.Key]region
	tokens  uint64
	paused  bool
	counts  Counts
}

// Counts says what a network has done.
type Counts struct {
	Gets, Puts, Atomics int // that succeeded
	Failed              int // on purpose
	Refused             int // for a key that was closed or too short, or that is another process's
	InFlight            int
	Registered          int
}

type region struct {
	owner, peer group.Proc
	data        []byte
}

// Domain returns a process's end of the network.
func (n *Network) Domain(self group.Proc) memory.Domain { return domain{n, self} }

// Pause keeps all operations in flight, until it is called with false.
func (n *Network) Pause(paused bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.paused = paused
}

// Counts returns the counts so far.
func (n *Network) Counts() Counts {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.counts.Registered = len(n.regions)
	return n.counts
}

type domain struct {
	*Network
	self group.Proc
}

func (domain) ZeroCopy(group.Proc, []byte) bool { return true }

func (domain) Offloads(group.Proc) bool { return true }

func (d domain) Register(peer group.Proc, data []byte) (memory.Key, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.regions == nil {
		d.regions = map[memory.Key]region{}
	}
	d.tokens++
	key := memory.Key{Address: uint64(vm.Address(data)), Token: d.tokens}
	d.regions[key] = region{d.self, peer, data}
	return key, nil
}

func (d domain) Deregister(key memory.Key) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if r, ok := d.regions[key]; !ok || r.owner != d.self {
		panic("memorytest: the key is not one that this process has registered")
	}
	delete(d.regions, key)
}

func (d domain) Get(dst []byte, from memory.Remote) (memory.Pending, error) {
	return d.start(from, len(dst), &d.counts.Gets, func(src []byte) error { return d.copy(dst, src) })
}

func (d domain) Put(to memory.Remote, src []byte) (memory.Pending, error) {
	return d.start(to, len(src), &d.counts.Puts, func(dst []byte) error { return d.copy(dst, src) })
}

func (d domain) FetchAdd(at memory.Remote, addend uint64, old *uint64) (memory.Pending, error) {
	return d.start(at, 8, &d.counts.Atomics, func(word []byte) error {
		*old = memory.FetchAdd(word, addend)
		return nil
	})
}

func (d domain) CompareAndSwap(at memory.Remote, compare, value uint64, old *uint64) (memory.Pending, error) {
	return d.start(at, 8, &d.counts.Atomics, func(word []byte) error {
		*old = memory.CompareAndSwap(word, compare, value)
		return nil
	})
}

func (domain) Map(memory.Remote, int) ([]byte, memory.Mapping, error) {
	return nil, nil, memory.ErrUnreachable
}

func (domain) Attach(group.Proc, memory.Key, int, int) ([]byte, memory.Mapping, error) {
	return nil, nil, memory.ErrUnreachable
}

func (n *Network) copy(dst, src []byte) error {
	if n.FailEvery > 0 && rand.IntN(n.FailEvery) == 0 {
		copy(dst[:len(dst)/2], src)
		n.counts.Failed++
		return errInjected
	}
	copy(dst, src)
	return nil
}

func (d domain) start(at memory.Remote, n int, count *int, apply func(remote []byte) error) (memory.Pending, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.counts.InFlight++
	return &operation{d, at, n, count, apply, rand.IntN(maxDelay)}, nil
}

// An operation touches memory only in its last Test, so a caller that does not wait for it gets wrong data.
type operation struct {
	domain
	at    memory.Remote
	n     int
	count *int
	apply func(remote []byte) error
	delay int
}

func (o *operation) Test() (bool, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.paused {
		return false, nil
	}
	if o.delay--; o.delay >= 0 {
		return false, nil
	}
	o.counts.InFlight--
	r, ok := o.regions[o.at.Key]
	if !ok || r.owner != o.at.Peer || r.peer != memory.AllPeers && r.peer != o.self || o.at.Offset < 0 || o.at.Offset+o.n > len(r.data) {
		o.counts.Refused++
		return true, errNoRegion
	}
	err := o.apply(r.data[o.at.Offset:][:o.n])
	if err == nil {
		*o.count++
	}
	return true, err
}
