// Package transport defines how frames travel between processes. A transport
// keeps frames in order for each pair, and knows nothing of tags or matching.
//
// The engine makes one call at a time into a transport and its links, and no
// call may block. A link without room says so, and the engine tries again.
package transport

import "github.com/covey-mpi/covey/internal/group"

// A Header travels with each frame. Only the engine gives its fields meaning,
// apart from the flags that this package declares.
type Header struct {
	Stamp   uint64
	Context uint32
	Source  int32
	Tag     int32
	ID      uint32
	Kind    uint16
	Op      uint8
	Flags   uint8
}

// Urgent flags a frame whose sender may stall until the frame is handled, so it
// must be handled even while the receiving program computes.
const Urgent uint8 = 1 << 7

// More flags a frame that a stream follows at once, so a link that coalesces may
// hold it back until then.
const More uint8 = 1 << 6

// Grain divides the length of every piece of a stream but the last, so that no
// piece ends inside a basic element.
const Grain = 64

// A Transport reaches some of a process's peers.
type Transport interface {
	// Start names the receiver of all frames. It is called once, first.
	Start(r Receiver)

	// Link returns the way to peer, or nil if this transport has none. It is
	// called at most once for each peer that it reaches. Frames may be sent
	// at once, also while a connection is still being made.
	Link(peer group.Proc) Link

	// Poll delivers frames that have arrived and pushes out frames that are
	// held back. It reports whether anything moved.
	Poll() bool

	// Arm asks for a call of Receiver.Wake as soon as Poll has work to do or a
	// link that refused a frame has room. The caller polls once more before it
	// sleeps, and arms again after each Wake.
	Arm()

	// Disarm withdraws Arm, so that senders do not pay for waking a poller.
	Disarm()

	// WakePeers wakes the peers that have left urgent frames unread or a link full.
	WakePeers()

	// Close releases everything. Frames that were flushed still arrive.
	Close() error
}

// A Link carries frames to one peer. It keeps no reference to its arguments.
type Link interface {
	Limits() Limits

	// Send sends a frame of at most Limits.Frame bytes, or reports that there
	// is no room.
	Send(h *Header, payload []byte) bool

	// Reserve returns room for a payload of n bytes, at most Limits.Frame, or
	// nil. The caller fills it and calls Commit before any other method.
	Reserve(n int) []byte

	// Commit sends the reserved payload as a frame.
	Commit(h *Header)

	// Stream takes a prefix of data, of any length, and returns its length.
	// The bytes arrive under h in pieces of the transport's choosing. The
	// caller offers the rest until all is taken, before it streams other data
	// or flushes for the last time. Frames sent meanwhile may overtake the rest.
	Stream(h *Header, data []byte) int

	// Flush pushes out frames that were held back to share a system call, and
	// reports whether all have left this process. Frames leave soon without it.
	Flush() bool

	// Counts returns two counts that only grow, and wrap. Summed over both ends of
	// the pair they are equal just when all that was sent has been delivered.
	Counts() (sent, delivered uint32)
}

// A PooledLink takes its room from a pool that it shares with the links to other peers.
type PooledLink interface {
	Link

	// Congested reports whether other peers hold most of the pool.
	Congested() bool

	// Starved reports whether other peers have left no room for so long that the caller
	// should not wait for it. Frames of up to the size that it returns do not need it.
	Starved() (frame int, starved bool)

	// Ended reports whether the peer has died or closed its transport. If not, it wakes it.
	Ended() bool
}

// Limits are the sizes at which a link is best used.
type Limits struct {
	// Frame is the largest payload of one frame: a multiple of Grain.
	Frame int
	// Eager is the largest message worth sending before its receive is known.
	Eager int
	// Coalesces says that the link may hold frames back until Flush.
	Coalesces bool
	// Direct says that the peer's buffers are worth reaching as remote memory.
	Direct bool
	// Splits says that CPUs do that copying, so that both ends together are quicker than one.
	Splits bool
}

// A Receiver is the engine as a transport sees it. All methods but Wake are
// called only from within Poll, and may use any link.
type Receiver interface {
	// Deliver hands over a frame, or a piece of a stream. The arguments are
	// valid only during the call. A false result asks Poll to return soon,
	// leaving later frames where they are until their receives are posted.
	Deliver(from group.Proc, h *Header, payload []byte) bool

	// Place returns the memory in which the next bytes of the stream under h
	// belong, or nil if they must go through Deliver. A transport that reads
	// into it calls Placed after each read, with a count of any size, and keeps
	// to Place for the rest of that stream.
	Place(from group.Proc, h *Header) []byte

	// Placed reports n more bytes at the place. Its result is that of Deliver.
	Placed(from group.Proc, h *Header, n int) bool

	// Lost reports that nothing more can be exchanged with peer.
	Lost(peer group.Proc, cause error)

	// Wake asks for a Poll soon. It may be called from any goroutine at any
	// time, and never blocks. A transport that cannot be woken by its peers
	// calls it, armed or not, when frames have waited a while for a Poll.
	Wake()
}

// SendCopy implements [Link.Send] by copying the payload into reserved room.
func SendCopy(l Link, h *Header, payload []byte) bool {
	room := l.Reserve(len(payload))
	if room == nil {
		return false
	}
	copy(room, payload)
	l.Commit(h)
	return true
}

// StreamFrames implements [Link.Stream] by sending frames of at most size bytes.
func StreamFrames(l Link, h *Header, data []byte, size int) int {
	taken := 0
	for taken < len(data) {
		piece := data[taken:min(taken+size, len(data))]
		if !l.Send(h, piece) {
			break
		}
		taken += len(piece)
	}
	return taken
}
