package comm

import (
	"slices"
	"sync"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/engine"
)

// An exchange is a collective in two rounds: the lengths, and then the data.
type exchange struct {
	c              *Comm
	lengthTeam     *coll.Team
	lengths, data  coll.Call
	sent, expected []int
	send, recv     []datatype.Buffer
	spans          []span
	// refusal is what a nonblocking exchange reports once it has played its part.
	refusal error
}

// exchanges keeps blocking calls from allocating.
var exchanges = sync.Pool{New: func() any { return new(exchange) }}

func (x *exchange) recycle() {
	clear(x.send)
	clear(x.recv)
	*x = exchange{sent: x.sent, expected: x.expected, send: x.send[:0], recv: x.recv[:0], spans: x.spans[:0]}
	exchanges.Put(x)
}

// lengthKind marks lengths, so that they are never mistaken for the data of a
// rank that is in another collective.
const lengthKind = ^datatype.Kind(0)

// prepare describes the first round, given x.data's root and neighbours.
func (x *exchange) prepare(c *Comm, team *coll.Team, kind coll.Kind, sends, recvs int) {
	x.c, x.lengthTeam = c, team
	x.sent, x.expected = zeroed(x.sent, sends), zeroed(x.expected, recvs)
	x.lengths = coll.Call{
		Kind: kind, Root: x.data.Root, Neighbors: x.data.Neighbors,
		Send: lengthBlocks(x.sent), Recv: lengthBlocks(x.expected),
	}
}

func zeroed(s []int, n int) []int {
	s = slices.Grow(s[:0], max(n, 1))[:n]
	clear(s)
	return s
}

func lengthBlocks(lengths []int) coll.Blocks {
	b := blocks(lengths)
	b.First.Kind = lengthKind
	return b
}

func (x *exchange) swapLengths() error { return x.lengthTeam.Run(&x.lengths) }

// start runs both rounds in the background, and calls between when the first is over.
func (x *exchange) start(between func() error) engine.Request {
	first := x.lengthTeam.Start(&x.lengths)
	return x.c.P2P.Launch(&rounds{x: x, between: between, pending: first, turn: x.c.Team.Reserve()})
}

// rounds is the task of a nonblocking exchange.
type rounds struct {
	x       *exchange
	between func() error // nil in the second round
	pending engine.Request
	turn    *coll.Turn
}

func (r *rounds) Awaited() engine.Request { return r.pending }

func (r *rounds) Advance(l engine.Locked) (moved, done bool, err error) {
	if over, err := l.Test(r.pending, nil); !over || err != nil {
		return over, over, err
	}
	if r.between == nil {
		return true, true, r.x.refusal
	}
	if err := r.between(); err != nil {
		return true, true, err
	}
	r.between, r.pending = nil, r.turn.Start(l, &r.x.data)
	return true, false, nil
}
