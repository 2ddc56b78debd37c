package ofi

import (
	"bytes"
	"errors"
	"slices"
)

// An arrival is what is left to deliver of a packet.
type arrival struct {
	link    *link
	records []byte
	slot    *slot // nil if the records were copied out of it
}

func (t *Transport) postReceives() error {
	for len(t.unposted) > 0 {
		s := t.unposted[len(t.unposted)-1]
		if err := t.post(s, Operation{Opcode: Receive, Buffer: s.buffer, Descriptor: s.descriptor}); errors.Is(err, ErrAgain) {
			return nil
		} else if err != nil {
			return err
		}
		t.unposted = t.unposted[:len(t.unposted)-1]
	}
	return nil
}

// onPacket takes in a packet, and reports whether it keeps the slot.
func (t *Transport) onPacket(s *slot, packet []byte) (kept bool) {
	h, records, ok := parsePacket(packet)
	if !ok || h.cookie != t.cookie || !t.reaches(h.from) {
		return false
	}
	l := t.link(h.from)
	l.onAcknowledged(h.acknowledged)
	if h.number != l.expected && h.number-l.expected <= window {
		l.onGap(h.number)
	}
	switch {
	case len(records) == 0 || l.err != nil || h.number-l.expected >= window:
		return false
	case h.number != l.expected:
		// Its slot must not wait with it, since the packets before it may need that.
		if l.early == nil {
			l.early = map[uint16][]byte{}
		}
		l.early[h.number] = bytes.Clone(records)
		return false
	}
	t.arrived = append(t.arrived, arrival{l, records, s})
	for l.expected++; l.early[l.expected] != nil; l.expected++ {
		t.arrived = append(t.arrived, arrival{link: l, records: l.early[l.expected]})
		delete(l.early, l.expected)
	}
	l.missing() // It forgets a gap that has closed, before the numbers wrap.
	return true
}

func (t *Transport) undelivered() bool { return t.delivering.records != nil || len(t.arrived) > 0 }

var errMalformed = errors.New("it sent a packet whose last frame is cut short")

// deliver hands frames to the receiver, until that asks it to stop. It unlocks t meanwhile.
func (t *Transport) deliver() (moved bool) {
	a := &t.delivering
	for more := true; more && t.undelivered(); moved = true {
		if a.records == nil {
			*a = t.arrived[0]
			t.arrived = slices.Delete(t.arrived, 0, 1)
		}
		t.mu.Unlock()
		records, whole := a.records, true
		for more && whole && len(records) > 0 {
			var payload []byte
			if payload, records, whole = cutRecord(records, &t.header); whole {
				a.link.delivered++
				more = t.receiver.Deliver(a.link.peer, &t.header, payload)
			}
		}
		if t.mu.Lock(); !whole {
			a.link.fail(errMalformed)
		}
		if a.records = records; len(records) == 0 {
			if a.slot != nil {
				t.unposted = append(t.unposted, a.slot)
			}
			a.link.onDelivered()
			*a = arrival{}
		}
	}
	return moved
}
