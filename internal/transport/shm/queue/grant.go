package queue

import "slices"

// A receiver grants its rings to busy senders, and recalls idle ones when it has none left.
// Each ring has a word in its receiver's control block, with a sender and one of these states:
//
//	free → granted → accepted → recalled → released → free
//
// The sender makes the steps to accepted and to released, and the receiver the others. Neither
// waits for the other. The receiver may withdraw a grant that has not been accepted, and the
// sender may refuse a recall. The ring of a sender that has ended is freed from any state.
//
// Order holds across both changes of route. The receiver begins to read a ring only after the
// sender's last frame in the inbox. It empties the ring before that sender's next frame in the inbox.
const (
	free = iota << 16
	granted
	accepted
	recalled
	released
)

const (
	maxRings = 16
	// A sender is busy once busyFrames of an epoch's frames in the inbox are its own, and
	// a ring is idle once it has had no frame for an epoch.
	epochFrames = 512
	busyFrames  = 16
)

// A grantor is a receiver's account of its rings.
type grantor struct {
	due      bool   // Maintain has work
	frames   uint32 // read from the inbox
	reviewed uint32 // frames, when idle rings were last looked for
	busy     int    // one more than the index of a sender that has earned a ring
	holders  [maxRings]*End
}

// A grantee is a receiver's account of one sender.
type grantee struct {
	epoch, share uint32 // the last epoch with frames of its in the inbox, and how many
	reviewed     uint32 // End.consumed, when idle rings were last looked for
	switched     bool   // its last frame in the inbox has been read
	ended        bool
}

// observe counts a frame that has been read from the inbox.
func (e *End) observe(c *inboxCell) {
	s := e.set
	if s.frames++; c.last {
		e.switched, s.due = true, true
		return
	}
	if int(c.length) > smallChunk && !e.hasChunks {
		return // A ring would save little of its time.
	}
	if e.epoch != s.frames/epochFrames {
		e.epoch, e.share = s.frames/epochFrames, 0
	}
	if e.share++; e.share%busyFrames == 0 {
		s.busy, s.due = e.Index+1, true
	}
}

// acceptGrant has later frames go in a ring, if the peer has granted one.
func (e *End) acceptGrant() bool {
	self := uint32(e.set.self)
	for i := range e.set.layout.rings {
		if word := &e.peer.grants[i]; word.Load() == granted|self && word.CompareAndSwap(granted|self, accepted|self) {
			e.out.set(e.peerRings.nth(i))
			e.outIndex, e.limit = i, ringCells
			return true
		}
	}
	return false
}

// Due reports whether [Set.Maintain] has work.
func (s *Set) Due() bool { return s.due || s.control.recalled.Load() != 0 }

// Maintain makes the changes of route that are due. It calls remind for each peer that
// is slow to release a ring.
//
//direct:never
func (s *Set) Maintain(remind func(*End)) {
	if s.control.recalled.Load() != 0 {
		s.control.recalled.Store(0)
		for _, e := range s.ends {
			if e != nil && e.out != 0 {
				e.answerRecall()
			}
		}
	}
	s.due = false
	for i, e := range s.holders {
		if e != nil {
			s.follow(i, e)
		}
	}
	if s.busy != 0 && !s.grant(s.ends[s.busy-1]) && s.frames-s.reviewed >= epochFrames {
		s.recallIdle(remind)
	}
	s.busy = 0
}

// answerRecall releases the peer's ring if that has been recalled.
//
//direct:never
func (e *End) answerRecall() {
	word, self := &e.peer.grants[e.outIndex], uint32(e.set.self)
	switch {
	case word.Load() != recalled|self:
	case e.urgentUnreadInRing(): // Only the ring can tell when that is read.
		word.Store(accepted | self)
	default:
		e.sent += e.produced
		e.out, e.produced, e.limit = 0, 0, 0
		word.Store(released | self)
	}
}

func (s *Set) ring(i int) *ring { return at[ring](s.memory, s.layout.firstRingAt(s.self)).nth(i) }

// follow starts or stops polling the ith ring, as its holder has switched to it or left it.
//
//direct:never
func (s *Set) follow(i int, e *End) {
	if e.switched && e.in == &noRing {
		e.in, s.Polled = s.ring(i), append(s.Polled, e)
	}
	if e.ended && !e.switched && !s.inboxEmpty() {
		s.due = true // The inbox may yet say that the ring has frames.
		return
	}
	if left := e.ended || s.control.grants[i].Load() == released|uint32(e.Index); !left || e.InRing() {
		return
	}
	s.Polled = slices.DeleteFunc(s.Polled, func(polled *End) bool { return polled == e })
	e.received += e.consumed
	e.in, e.consumed, e.switched, s.holders[i] = &noRing, 0, false, nil
	s.control.grants[i].Store(free)
}

// grant reports false if e needs a ring and none is free.
//
//direct:never
func (s *Set) grant(e *End) bool {
	if e.ended || slices.Contains(s.holders[:], e) {
		return true
	}
	i := slices.Index(s.holders[:s.layout.rings], nil)
	if i < 0 {
		return false
	}
	*s.ring(i) = ring{}
	s.holders[i], e.reviewed = e, ^uint32(0)
	s.control.grants[i].Store(granted | uint32(e.Index))
	return true
}

// recallIdle asks for the rings that have had no frame since its last call.
//
//direct:never
func (s *Set) recallIdle(remind func(*End)) {
	s.reviewed = s.frames
	for i, e := range s.holders[:s.layout.rings] {
		word, holder := &s.control.grants[i], uint32(e.Index)
		switch {
		case e.reviewed != e.consumed:
			e.reviewed = e.consumed
		case word.CompareAndSwap(granted|holder, free):
			s.holders[i] = nil
		case e.switched && word.CompareAndSwap(accepted|holder, recalled|holder):
			e.peer.recalled.Store(1)
		default:
			remind(e)
		}
	}
}
