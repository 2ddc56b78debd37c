package core

import (
	"unsafe"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport"
	"github.com/covey-mpi/covey/internal/transport/shm/queue"
)

// The frames that the core must tell apart. Package protocol explains them, and has the rest.
const (
	OpEager uint8 = iota + 1
	OpRTS
)

// A Peer is what the fast paths know of another process.
type Peer struct {
	// Queue is nil unless the process is reached through shared memory.
	Queue *queue.End
	// EagerLimit is the largest payload that leaves with its envelope. It is negative
	// while the peer is over its budget, and once it is lost.
	EagerLimit int
	// Credits is how many more bytes may be sent eagerly, and Spent how many have been
	// since this rank last asked for them back.
	Credits, Spent int
	// Backlog says that frames are queued for the peer, which no message may overtake.
	Backlog bool
	// Lost is the reason why the process is out of reach, or nil.
	Lost error
}

// Admits reports whether a payload may be sent eagerly.
func (p *Peer) Admits(size int) bool { return size <= min(p.EagerLimit, p.Credits) }

// Spend takes the credits for a payload that has been sent.
func (p *Peer) Spend(size int) {
	cost := costOf(size)
	p.Credits -= cost
	p.Spent += cost
}

// MustAskForCredits reports whether it is time to ask a peer for the credits spent.
func (c *Core) MustAskForCredits(p *Peer) bool { return p.Spent > c.Budget.Credits/2 }

// peer returns nil for a process that has not been used yet.
func (c *Core) peer(proc group.Proc) *Peer {
	if int(proc) < len(c.Peers) {
		return c.Peers[proc]
	}
	return nil
}

// SetEnvelope makes h the header of an eager message.
func (x *Context) SetEnvelope(h *transport.Header, dest, tag int, kind datatype.Kind, id uint32) {
	h.Stamp, h.Context, h.Source, h.Tag = 0, uint32(x.PeerID(dest)), int32(x.Rank), int32(tag)
	h.ID, h.Kind, h.Op, h.Flags = id, uint16(kind), OpEager, 0
}

// Send sends an eager message in standard mode through shared memory, and reports whether it did.
func (c *Core) Send(x *Context, data datatype.Buffer, dest, tag int) bool {
	return c.send(x, data, dest, tag, 0)
}

// Isend is Send with a request, which is complete. It returns nil for a miss.
func (c *Core) Isend(x *Context, data datatype.Buffer, dest, tag int) *Slot {
	if id := c.NextID(x); id == 0 || !c.send(x, data, dest, tag, id) {
		return nil
	}
	return c.TakeSent(x, dest, tag)
}

// NextID returns the index that the next fast request in x would have, or zero if there can be none.
func (c *Core) NextID(x *Context) uint32 {
	if x.index == 0 {
		return 0
	}
	return c.free
}

// TakeSent returns the complete request of a message that has left with the id from NextID.
func (c *Core) TakeSent(x *Context, dest, tag int) *Slot {
	s := c.takeSlotIn(x, Sending)
	s.FastStatus = Status{Source: int32(dest), Tag: int32(tag)}
	return s
}

func (c *Core) send(x *Context, data datatype.Buffer, dest, tag int, id uint32) bool {
	if !x.MaySend(dest, tag) || data.Type != nil {
		return false
	}
	p := c.peer(x.Group.Proc(dest))
	if p == nil || p.Queue == nil || !p.Admits(data.Size) || p.Backlog || c.MustAskForCredits(p) {
		return false
	}
	var h transport.Header
	x.SetEnvelope(&h, dest, tag, data.Kind, id)
	sent, wake := p.Queue.Send(&h, bytesAt(data.Base, data.Size))
	if sent {
		p.Spend(data.Size)
		c.Sent.Count(data.Size)
	}
	if wake {
		c.WakeLater(p.Queue.Proc)
	}
	return sent
}

// bytesAt is [unsafe.Slice] without its checks, which could panic. There must be n bytes at base.
func bytesAt(base unsafe.Pointer, n int) []byte {
	header := struct {
		base     unsafe.Pointer
		len, cap int
	}{base, n, n}
	return *(*[]byte)(unsafe.Pointer(&header))
}
