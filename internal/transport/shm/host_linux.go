package shm

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/memory/shmem"
	"github.com/covey-mpi/covey/internal/memory/vm"
	"github.com/covey-mpi/covey/internal/topology"
)

// host implements [memory.Host], [memory.SharedHeap] and [memory.KernelCopy].
type host struct {
	*Transport
	leastRoom   int
	present     []bool
	probes      []probe
	ranksPerCPU int // rounded up
}

// A probe remembers whether the kernel copies for a neighbour. One refusal is final.
type probe struct {
	once    sync.Once
	refused atomic.Bool
}

func (h *host) settle() {
	h.present, h.probes = make([]bool, h.layout.ranks), make([]probe, h.layout.ranks)
	neighbours, cpus := 0, 0
	h.leastRoom = vm.Unlimited
	for i := range h.present {
		d := controlIn(h.header, i)
		if h.present[i] = d.present.Load() != 0; h.present[i] {
			neighbours++
			h.leastRoom = min(h.leastRoom, d.room)
		}
	}
	p := at[preamble](h.header, 0)
	for i := range p.cpus {
		cpus += bits.OnesCount64(p.cpus[i].Load())
	}
	cpus = max(min(cpus, int(p.quota.Load())), 1)
	h.ranksPerCPU = (neighbours + cpus - 1) / cpus
}

func (h *host) Shares(peer group.Proc) bool {
	index := h.members.Rank(peer)
	return index != group.Undefined && h.present[index]
}

func (h *host) Oversubscribed() bool { return h.ranksPerCPU > 1 }

func (h *host) Location(peer group.Proc) topology.Location {
	return controlIn(h.header, h.members.Rank(peer)).location
}

func (h *host) Room() int { return vm.Room() }

func (h *host) LeastRoom() int { return h.leastRoom }

func (h *host) MapPool(peer group.Proc, offset, n int) ([]byte, memory.Mapping, error) {
	l, index := &h.layout, h.members.Rank(peer)
	if l.poolsSize == 0 {
		return h.memory.Keep(controlIn(h.header, index).segment.Add(offset), n, 0)
	}
	pieces := shmem.FileStart.Add(l.poolsAt + offset*l.ranks)
	if h.leastRoom != vm.Unlimited { // The pieces of all might not fit in the address space.
		return h.memory.Keep(pieces.Add(index*n), n, 0)
	}
	all, mapping, err := h.memory.Keep(pieces, l.ranks*n, 0)
	if err != nil {
		return nil, nil, err
	}
	return all[index*n:][:n:n], mapping, nil
}

// touchPoolHead allocates the pages of this rank's [memory.PoolHead].
func (h *host) touchPoolHead() error {
	head, _, err := h.MapPool(h.members.Proc(h.self), 0, memory.PoolHead)
	clear(head)
	return err
}

func (h *host) Wake(peer group.Proc) { h.wake(h.members.Rank(peer)) }

func (h *host) Stopped(peer group.Proc) *atomic.Bool {
	return &controlIn(h.header, h.members.Rank(peer)).stopped
}

func (h *host) Alloc(n, align int) ([]byte, error) { return h.memory.Alloc(n, align) }

func (h *host) AllocShared(n, align int) ([]byte, memory.Ref, error) {
	block, ref, err := h.memory.AllocShared(n, align)
	return block, memory.Ref(ref), err
}

func (h *host) Free(first *byte) error { return h.memory.Free(first) }

func (h *host) ServeC(forkTable *atomic.Uintptr) { h.memory.ServeC(forkTable) }

func (h *host) Locate(data []byte) memory.Ref { return memory.Ref(h.memory.Locate(data)) }

func (h *host) Map(ref memory.Ref, n int) ([]byte, memory.Mapping, error) {
	if shmem.Ref(ref).InSystemV() { // A cached view would keep the segment from being removed.
		return nil, nil, memory.ErrUnreachable
	}
	return h.memory.Map(shmem.Ref(ref), n)
}

func (h *host) Attach(ref memory.Ref, n, align int) ([]byte, memory.Mapping, error) {
	return h.memory.Keep(shmem.Ref(ref), n, align)
}

func (h *host) Export(data []byte) memory.Ref { return memory.Ref(h.memory.Export(data)) }

func (h *host) Domain(kernelCopy bool) memory.Domain {
	if !kernelCopy {
		return memory.NewHostDomain(h, nil)
	}
	return memory.NewHostDomain(h, h)
}

func (h *host) Read(peer group.Proc, address uint64, dst []byte) error {
	return h.kernelCopy(peer, (*shmem.Process).Read, address, dst)
}

func (h *host) Write(peer group.Proc, address uint64, src []byte) error {
	return h.kernelCopy(peer, (*shmem.Process).Write, address, src)
}

func (h *host) kernelCopy(peer group.Proc, move func(*shmem.Process, uint64, []byte) error, address uint64, data []byte) error {
	index := h.members.Rank(peer)
	process, p := &controlIn(h.header, index).process, &h.probes[index]
	if p.once.Do(func() { p.refused.Store(process.Probe() != nil) }); p.refused.Load() {
		return memory.ErrUnreachable
	}
	err := move(process, address, data)
	if err != nil {
		p.refused.Store(true)
	}
	return err
}
