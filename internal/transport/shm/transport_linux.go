package shm

import (
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/shmem"
	"github.com/covey-mpi/covey/internal/transport"
)

// A Transport is one rank's end of its host's shared memory.
type Transport struct {
	desk     *desk
	watched  []*link
	receiver transport.Receiver
	stalled  []*link // those that may need a nudge
	armed    bool
	links    map[int]*link

	members  *group.Group
	self     int // the index of this rank in members
	layout   layout
	file     *shmem.File
	memory   []byte
	doorbell *shmem.Doorbell
	host     host
}

// Join enters the memory that members share. They all pass the same name, which
// others must not be able to guess. Once every member has returned from Join or
// failed in it, each calls [Transport.Settle]. Members in another container end up
// with memory of their own, and are not neighbours.
func Join(name string, members *group.Group, self group.Proc) (*Transport, error) {
	if members.Size() > MaxRanks {
		return nil, fmt.Errorf("%d ranks on one host are more than the %d that can share memory", members.Size(), MaxRanks)
	}
	t := &Transport{members: members, self: members.Rank(self), layout: newLayout(members.Size()), links: map[int]*link{}}
	var err error
	if t.file, err = shmem.Join(name, int64(t.layout.size)); err != nil {
		return nil, err
	}
	if t.memory, err = t.file.Map(0, t.layout.size); err == nil {
		t.doorbell, err = shmem.NewDoorbell(name, t.self)
	}
	if err != nil {
		return nil, errors.Join(err, t.file.Close())
	}
	t.announce()
	return t, nil
}

func (t *Transport) announce() {
	p := at[preamble](t.memory, 0)
	if p.heapEnd.CompareAndSwap(0, int64(t.layout.size)) {
		p.quota.Store(int64(cpu.Quota()))
	}
	var affinity unix.CPUSet
	if unix.SchedGetaffinity(0, &affinity) != nil {
		affinity.Fill() // The host has more CPUs than a set holds.
	}
	for i := range p.cpus {
		p.cpus[i].Or(uint64(affinity[i]))
	}
	t.host = host{Transport: t, heap: shmem.NewHeap(t.file, &p.heapEnd)}
	t.desk = deskIn(t.memory, t.self)
	t.desk.process = shmem.Self()
	t.desk.present.Store(1)
}

// Settle takes stock of the neighbours, and reports whether all members are among them.
func (t *Transport) Settle() (complete bool) {
	t.file.Seal()
	t.host.settle()
	return !slices.Contains(t.host.present, false)
}

// Host returns the shared memory as the layers above use it.
func (t *Transport) Host() transport.Host { return &t.host }

// Start implements [transport.Transport].
func (t *Transport) Start(r transport.Receiver) {
	t.receiver = r
	go t.doorbell.Answer(r.Wake)
}

// Link implements [transport.Transport].
func (t *Transport) Link(peer group.Proc) transport.Link {
	index := t.members.Rank(peer)
	if index == t.self || !t.host.Shares(peer) {
		return nil
	}
	return t.link(index)
}

func (t *Transport) link(index int) *link {
	l := t.links[index]
	if l != nil {
		return l
	}
	l = &link{owner: t, desk: deskIn(t.memory, index), proc: t.members.Proc(index), index: index, limit: ringCells}
	p, chunks := t.layout.pair(t.memory, t.self, index)
	if l.in, l.out = &p.lanes[0], &p.lanes[1]; t.self > index {
		l.in, l.out = l.out, l.in
	}
	for class, size := range chunkSizes {
		count := t.layout.chunks[class]
		l.stocks[class], chunks = newStock(&p.spare[class], chunks[:count*size], size, count, t.self > index), chunks[count*size:]
	}
	t.links[index] = l
	return l
}

// Close implements [transport.Transport]. The memory stays mapped, since the
// layers above may still hold slices of it.
func (t *Transport) Close() error { return errors.Join(t.doorbell.Close(), t.file.Close()) }
