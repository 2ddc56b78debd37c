package shm

import (
	"crypto/rand"
	"testing"
	"time"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport"
	"github.com/covey-mpi/covey/internal/transport/shm/queue"
)

// A rank counts the frames that it receives from each peer.
type rank struct {
	transport.Receiver
	*Transport
	frames map[group.Proc]int
	woken  chan struct{}
}

func (r *rank) Deliver(from group.Proc, _ *transport.Header, _ []byte) bool {
	r.frames[from]++
	return true
}

func (r *rank) Wake() {
	select {
	case r.woken <- struct{}{}:
	default:
	}
}

func startRanks(t *testing.T, n int) (ranks []*rank) {
	name, members := "covey-test-"+rand.Text(), group.Range(0, n)
	for _, proc := range members.All() {
		end, err := Join(name, members, proc)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { end.Close() })
		ranks = append(ranks, &rank{Transport: end, frames: map[group.Proc]int{}, woken: make(chan struct{}, 1)})
	}
	for _, r := range ranks {
		r.Settle()
		r.Start(r)
	}
	return ranks
}

var (
	header = &transport.Header{}
	data   = make([]byte, 1<<20)
)

// blocked returns rank 0's link to rank 1, after the others have left cells in its pool, but too few in a row.
func blocked(t *testing.T) (ranks []*rank, l *link) {
	ranks = startRanks(t, 24)
	for peer := group.Proc(2); int(peer) < len(ranks); peer++ {
		for range 3 {
			ranks[0].Link(peer).Send(header, data[:queue.MaxFrame/2+queue.SlotSize])
		}
	}
	if l = ranks[0].Link(1).(*link); !l.end.Blocked() {
		t.Fatal("the link has room, so this tests nothing")
	}
	return ranks, l
}

func TestAStreamGetsPastRanksThatDoNotRead(t *testing.T) {
	ranks, l := blocked(t)
	for deadline := time.Now().Add(30 * time.Second); l.Stream(header, data) == 0; ranks[1].Poll() {
		if l.Send(header, data[:2*queue.SlotSize]); time.Now().After(deadline) {
			t.Fatal("shorter frames have kept it waiting")
		}
	}
	for range 3 {
		for ranks[1].Poll() {
		}
		// The sender may sleep after a single try.
		if l.Stream(header, data) == 0 {
			t.Fatal("it did not use the room that its peer had made")
		}
	}
}

func TestTheCellsOfRanksThatHaveEndedComeBack(t *testing.T) {
	ranks, l := blocked(t)
	for _, r := range ranks[2:] {
		r.Close()
	}
	if l.Send(header, data[:queue.MaxFrame]) {
		t.Fatal("there was room")
	}
	if ranks[0].WakePeers(); len(ranks[0].woken) == 0 || !l.Send(header, data[:queue.MaxFrame]) {
		t.Error("the sender was not woken, or has no room")
	}
}

func TestOnePollReadsAWholeInbox(t *testing.T) {
	ranks := startRanks(t, 9)
	for _, r := range ranks[1:] {
		for l := r.Link(0); l.Send(header, nil); {
		}
	}
	if ranks[0].Poll(); ranks[0].queues.InInbox() != nil {
		t.Errorf("it left frames, after %v", ranks[0].frames)
	}
}
