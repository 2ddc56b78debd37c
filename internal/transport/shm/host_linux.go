package shm

import (
	"math/bits"
	"sync"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/shmem"
	"github.com/covey-mpi/covey/internal/transport"
)

// host implements [transport.Host].
type host struct {
	*Transport
	heap     *shmem.Heap
	present  []bool
	probes   []probe
	crowded  bool
	promoter shmem.Promoter
}

type probe struct {
	once sync.Once
	err  error
}

func (h *host) settle() {
	h.present, h.probes = make([]bool, h.layout.ranks), make([]probe, h.layout.ranks)
	neighbours, cpus := 0, 0
	for i := range h.present {
		d := deskIn(h.memory, i)
		if h.present[i] = d.present.Load() != 0; h.present[i] {
			neighbours++
		}
	}
	p := at[preamble](h.memory, 0)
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

func (h *host) Pool(peer group.Proc) []byte {
	return h.memory[h.layout.pools+h.members.Rank(peer)*transport.PoolSize:][:transport.PoolSize:transport.PoolSize]
}

func (h *host) Wake(peer group.Proc) { h.wake(h.members.Rank(peer)) }

func (h *host) Alloc(n int) ([]byte, error) { return h.heap.Alloc(n) }

func (h *host) Free(first *byte) error { return h.heap.Free(first) }

func (h *host) Locate(data []byte) transport.Ref { return transport.Ref(h.heap.Locate(data)) }

func (h *host) Map(ref transport.Ref, n int) ([]byte, error) { return h.heap.Map(uint64(ref), n) }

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
	process, p := &deskIn(h.memory, index).process, &h.probes[index]
	p.once.Do(func() { p.err = process.Probe() })
	return process, p.err
}
