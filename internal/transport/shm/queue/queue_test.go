package queue

import (
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/covey-mpi/covey/internal/transport"
)

func TestCellsAreOneLine(t *testing.T) {
	if a, b := unsafe.Sizeof(ringCell{}), unsafe.Sizeof(inboxCell{}); a != line || b != line {
		t.Errorf("they have %d and %d bytes", a, b)
	}
}

func TestOrderHoldsWhileRoutesChange(t *testing.T) {
	for seed, ranks := range []int{2, 9, 17, 24, 40, 130} {
		h, rng := start(t, ranks), rand.New(rand.NewPCG(uint64(seed), 1))
		toRing, toInbox := 0, 0
		for range 60 {
			// In each phase some other ranks are busy, and all that they send goes to two receivers.
			busy := rng.Perm(ranks)[:1+rng.IntN(min(ranks, 6))]
			for range 2500 {
				rank, peer := busy[rng.IntN(len(busy))], rng.IntN(2)
				action := rng.IntN(8)
				if action == 3 || rng.IntN(200) == 0 {
					rank = rng.IntN(ranks)
				}
				before := rank != peer && h.usesRing(rank, peer)
				switch {
				case action < 3 && rank != peer:
					h.send(rank, peer, rng.IntN(1+1<<rng.IntN(15)))
				case action == 3:
					h.receive(rank, false)
				default:
					h.receive(peer, rng.IntN(4) > 0)
				}
				if after := rank != peer && h.usesRing(rank, peer); after && !before {
					toRing++
				} else if before && !after {
					toInbox++
				}
			}
		}
		for rank := range ranks {
			h.drain(rank)
		}
		for from := range ranks {
			for to, sent := range h.sent[from][:2] {
				if from == to {
					continue
				}
				counted, _ := h.sets[from].End(to).Counts()
				if _, received := h.sets[to].End(from).Counts(); h.received[from][to] != sent || counted != uint32(sent) || received != counted {
					t.Errorf("%d ranks, %d to %d: %d of %d frames came, and the ends count %d of %d", ranks, from, to, h.received[from][to], sent, received, counted)
				}
			}
		}
		for rank, s := range h.sets {
			if s.reclaim(); s.pool.available != s.pool.common || len(s.Polled) > maxRings {
				t.Errorf("%d ranks: rank %d has %d of %d cells, and polls %d rings", ranks, rank, s.pool.available, s.pool.common, len(s.Polled))
			}
		}
		if toRing == 0 || (toInbox > 0) != (ranks > maxRings+1) {
			t.Errorf("%d ranks: senders took %d rings, and left %d", ranks, toRing, toInbox)
		}
	}
}

func TestFindTakesTheFirstRunInAWord(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for range 5000 {
		p, slots := pool{taken: make([]uint64, 3)}, 1+rng.IntN(slotsPerFrame)
		for range rng.IntN(60) {
			p.taken[rng.IntN(3)] |= 1 << rng.IntN(64)
		}
		want := -1
		for cell, run := 3*64-1, 0; cell >= 0; cell-- {
			if run++; cell%64 == 63 {
				run = 1
			}
			if p.taken[cell/64]>>(cell%64)&1 != 0 {
				run = 0
			}
			if run >= slots {
				want = cell
			}
		}
		if got := p.find(uint(slots), 3); got != want {
			t.Fatalf("%d slots in %x: got %d, want %d", slots, p.taken, got, want)
		}
	}
}

func TestManyShortSendsToABusyPeerDoNotStall(t *testing.T) {
	for _, ranks := range []int{2, 128, 256} {
		for _, earlier := range []int{0, 2 * busyFrames} { // before and after it has granted a ring
			for _, length := range []int{8, 64, 1 << 10} {
				h := start(t, ranks)
				h.pass(0, 1, length, earlier)
				for i := range 32 {
					if !h.send(0, 1, length) {
						t.Fatalf("%d ranks: send %d of %d bytes found no room, after %d had been read", ranks, i, length, earlier)
					}
				}
			}
		}
	}
}

func TestReceiversThatDoNotReadCannotUseUpAPool(t *testing.T) {
	const ranks = 128
	h := start(t, ranks)
	h.fill(0, 2)
	h.pass(0, 1, MaxFrame, 100)
	for peer := 3; peer < ranks; peer++ {
		h.fill(0, peer)
	}
	if e := h.sets[0].End(1); !e.Blocked() || !e.Congested() {
		t.Fatal("the others have left room, so this tests nothing")
	}
	h.pass(0, 1, SlotSize, 100)

	for peer := 2; peer < ranks; peer++ {
		h.sets[0].End(peer).Abandon()
	}
	if s := h.sets[0]; s.pool.available != s.pool.common {
		t.Errorf("the ranks that ended have left %d of %d cells", s.pool.available, s.pool.common)
	}
}

// occupy has as many senders as there are rings, from rank 1 on, earn one of the receiver's.
func (h *host) occupy(receiver int) {
	for sender, n := 1, 0; n < maxRings; sender++ {
		if sender != receiver {
			h.pass(sender, receiver, 8, 2*busyFrames)
			n++
		}
	}
}

func TestABusySenderGetsTheRingOfAnIdleOne(t *testing.T) {
	const newcomer, stillBusy = 30, 5
	h := start(t, 40)
	h.occupy(0)
	work := func() {
		for range 4 * epochFrames {
			h.pass(newcomer, 0, 8, 1)
			h.pass(stillBusy, 0, 8, 1)
		}
	}
	if work(); h.usesRing(newcomer, 0) || h.reminders == 0 {
		t.Fatalf("a ring was taken from a sender that had not released it, or there were %d reminders", h.reminders)
	}
	h.drain(1)
	h.drain(stillBusy)
	h.sets[0].End(2).Abandon()
	if work(); !h.usesRing(newcomer, 0) || !h.usesRing(stillBusy, 0) || h.usesRing(1, 0) || len(h.sets[0].Polled) != maxRings-1 {
		t.Errorf("the grants are %x", h.sets[0].control.grants[:])
	}
}

func TestEvenTrafficAmongManyEarnsNoRing(t *testing.T) {
	const ranks = 64
	h := start(t, ranks)
	for range 100 {
		for sender := 1; sender < ranks; sender++ {
			h.pass(sender, 0, 8, 1)
		}
	}
	if polled := len(h.sets[0].Polled); polled != 0 {
		t.Errorf("it polls %d rings", polled)
	}
}

func TestAnUrgentFrameIsUnreadUntilItIsRead(t *testing.T) {
	h := start(t, 20)
	e := h.sets[1].End(0)
	for number := range uint64(2 * busyFrames) { // in the inbox, as the last there, and in the ring
		e.Send(&transport.Header{Stamp: number, Flags: transport.Urgent}, nil)
		e.NoteUrgent()
		before := e.UrgentUnread()
		if h.drain(0); !before || e.UrgentUnread() {
			t.Fatalf("frame %d was unread: %v before the poll, and %v after", number, before, e.UrgentUnread())
		}
	}
}

func TestARankThatStopsWhileItWakesAnotherHindersNobody(t *testing.T) {
	h, rings := start(t, 3), 0
	h.sets[0].Arm()
	h.sets[1].Wake(0, func(int) {
		h.sets[2].Wake(0, func(int) { rings++ })
		h.sets[0].Arm()
	})
	for range 2 {
		h.sets[2].Wake(0, func(int) { rings++ })
	}
	if rings != 2 {
		t.Errorf("two sleeps had %d rings", rings)
	}
}

func TestARanksQueuesAreBounded(t *testing.T) {
	for _, ranks := range []int{64, 128, 256} {
		if perRank := sizeFor(ranks) / ranks; perRank > 640<<10 {
			t.Errorf("%d ranks: each has %d KiB", ranks, perRank>>10)
		}
	}
}

func TestTheFramesOfASenderThatHasEndedStillCome(t *testing.T) {
	h := start(t, 20)
	h.pass(1, 0, 8, busyFrames)
	for range 10 { // one in the inbox, and the rest in the ring
		h.send(1, 0, 8)
	}
	h.sets[0].End(1).Abandon()
	if h.drain(0); h.received[1][0] != h.sent[1][0] {
		t.Errorf("%d of %d frames came", h.received[1][0], h.sent[1][0])
	}
}
