package queue

import (
	"bytes"
	"fmt"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport"
)

// A host is the queues of all its ranks, which one goroutine drives. Each frame bears
// its number among those of its pair, and the receiver checks that and the payload.
type host struct {
	memory         []byte
	sets           []*Set
	sent, received [][]uint64 // by sender and receiver
	reminders      int
}

func newHost(memory []byte, ranks int) *host {
	h := &host{memory: memory}
	for rank := range ranks {
		h.sent, h.received = append(h.sent, make([]uint64, ranks)), append(h.received, make([]uint64, ranks))
		h.sets = append(h.sets, NewSet(NewLayout(ranks), memory, group.Range(0, ranks), rank))
	}
	return h
}

func sizeFor(ranks int) int {
	layout := NewLayout(ranks)
	return layout.Size()
}

// mapMemory maps a file, or anonymous memory if fd is -1.
func mapMemory(t testing.TB, fd, size int) []byte {
	flags := unix.MAP_SHARED
	if fd < 0 {
		flags |= unix.MAP_ANON
	}
	memory, err := unix.Mmap(fd, 0, size, unix.PROT_READ|unix.PROT_WRITE, flags)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(memory) })
	return memory
}

func start(t testing.TB, ranks int) *host { return newHost(mapMemory(t, -1, sizeFor(ranks)), ranks) }

var pattern = func() []byte {
	b := make([]byte, MaxFrame+251)
	for i := range b {
		b[i] = byte(i % 251)
	}
	return b
}()

func payloadOf(from int, number uint64, length int) []byte {
	return pattern[(number+uint64(from))%251:][:length]
}

func (h *host) send(from, to, length int) bool {
	number := h.sent[from][to]
	sent, _ := h.sets[from].End(to).Send(&transport.Header{Stamp: number, Tag: int32(length)}, payloadOf(from, number, length))
	if sent {
		h.sent[from][to]++
	}
	return sent
}

// receive reads one frame, if there is one, in the way of the fast paths or of the general one.
func (h *host) receive(rank int, fast bool) bool {
	s := h.sets[rank]
	if !fast && s.Due() {
		s.Maintain(func(*End) { h.reminders++ })
	}
	e := s.Arrived()
	if !fast {
		if fromInbox := s.InInbox(); fromInbox != nil {
			e = fromInbox
		}
	}
	if e == nil {
		return false
	}
	header, payload := e.Peek()
	if want := h.received[e.Index][rank]; header.Stamp != want || !bytes.Equal(payload, payloadOf(e.Index, want, int(header.Tag))) {
		panic(fmt.Sprintf("frame %d from %d to %d came as %+v, with %d bytes", want, e.Index, rank, *header, len(payload)))
	}
	h.received[e.Index][rank]++
	e.Consume()
	return true
}

func (h *host) drain(rank int) {
	for h.receive(rank, false) {
	}
}

// pass sends frames one by one, and each must go and arrive at once.
func (h *host) pass(from, to, length, count int) {
	for range count {
		sent := h.send(from, to, length)
		if h.drain(to); !sent || h.received[from][to] != h.sent[from][to] {
			panic(fmt.Sprintf("%d bytes did not pass from %d to %d", length, from, to))
		}
	}
}

// fill sends until there is no room for a frame of any length.
func (h *host) fill(from, to int) {
	for _, length := range []int{MaxFrame, 1} {
		for h.send(from, to, length) {
		}
	}
}

func (h *host) usesRing(from, to int) bool { return h.sets[from].End(to).out != 0 }
