package shm

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/memory/shmem"
	"github.com/covey-mpi/covey/internal/memory/vm"
	"github.com/covey-mpi/covey/internal/transport"
)

// host implements [transport.Host].
type host struct {
	*Transport
	pool      []byte
	leastRoom int
	present   []bool
	probes    []probe
	crowded   bool
	promoter  shmem.Promoter
}

type probe struct {
	once sync.Once
	err  error
}

func (h *host) settle() {
	h.present, h.probes = make([]bool, h.layout.ranks), make([]probe, h.layout.ranks)
	neighbours, cpus := 0, 0
	h.leastRoom = vm.Unlimited
	for i := range h.present {
		d := deskIn(h.header, i)
		if h.present[i] = d.present.Load() != 0; h.present[i] {
			neighbours++
			h.leastRoom = min(h.leastRoom, d.room)
		}
	}
	p := at[preamble](h.header, 0)
	for i := range p.cpus {
		cpus += bits.OnesCount64(p.cpus[i].Load())
	}
	h.crowded = neighbours > min(cpus, int(p.quota.Load()))
}

func (h *host) Shares(peer group.Proc) bool {
	index := h.members.Rank(peer)
	return index != group.Undefined && h.present[index]
}

func (h *host) Crowded() bool { return h.crowded }

func (h *host) Room() int { return vm.Room() }

func (h *host) LeastRoom() int { return h.leastRoom }

func (h *host) Pool(group.Proc) []byte { return h.pool }

func (h *host) MapPool(peer group.Proc, offset, n int) ([]byte, transport.Mapping, error) {
	l, index := &h.layout, h.members.Rank(peer)
	if l.headsSize == 0 || offset >= transport.PoolHead {
		return h.memory.Keep(deskIn(h.header, index).segment.Add(offset), n, 0)
	}
	heads, mapping, err := h.memory.Keep(shmem.FileStart.Add(l.headsAt), l.headsSize, 0)
	if err != nil {
		return nil, nil, err
	}
	return heads[index*transport.PoolHead+offset:][:n:n], mapping, nil
}

func (h *host) Wake(peer group.Proc) { h.wake(h.members.Rank(peer)) }

func (h *host) Alloc(n, align int) ([]byte, error) { return h.memory.Alloc(n, align) }

func (h *host) AllocShared(n, align int) ([]byte, transport.Ref, error) {
	block, ref, err := h.memory.AllocShared(n, align)
	return block, transport.Ref(ref), err
}

func (h *host) Free(first *byte) error { return h.memory.Free(first) }

func (h *host) ServeC(forkTable *atomic.Uintptr) { h.memory.ServeC(forkTable) }

func (h *host) Locate(data []byte) transport.Ref { return transport.Ref(h.memory.Locate(data)) }

func (h *host) Map(ref transport.Ref, n int) ([]byte, transport.Mapping, error) {
	return h.memory.Map(shmem.Ref(ref), n)
}

func (h *host) Keep(ref transport.Ref, n, align int) ([]byte, transport.Mapping, error) {
	return h.memory.Keep(shmem.Ref(ref), n, align)
}

func (h *host) Read(peer group.Proc, address uint64, dst []byte) error {
	process, err := h.process(peer)
	if err != nil {
		return err
	}
	return process.Read(address, dst)
}

func (h *host) Write(peer group.Proc, address uint64, src []byte) error {
	process, err := h.process(peer)
	if err != nil {
		return err
	}
	return process.Write(address, src)
}

func (h *host) Favour(data []byte) bool { return h.promoter.Note(data) }

func (h *host) process(peer group.Proc) (*shmem.Process, error) {
	index := h.members.Rank(peer)
	process, p := &deskIn(h.header, index).process, &h.probes[index]
	p.once.Do(func() { p.err = process.Probe() })
	return process, p.err
}
