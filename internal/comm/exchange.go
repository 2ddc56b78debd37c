package comm

import (
	"slices"
	"sync"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/reduce"
)

// An exchange is a collective in two rounds: the lengths, and then the data.
type exchange struct {
	c              *Comm
	lengthTeam     *coll.Team
	lengths, data  coll.Call
	sent, expected []int
	send, recv     []datatype.Buffer
	spans          []span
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

func (r *rounds) Advance(l engine.Locked) (moved, done bool, err error) {
	if over, err := l.Test(r.pending, nil); !over || err != nil || r.between == nil {
		return over, over, err
	}
	if err := r.between(); err != nil {
		return true, true, err
	}
	r.between, r.pending = nil, r.turn.Start(l, &r.x.data)
	return true, false, nil
}

// A Scattering is a reduce-scatter for which each rank knows only its own part's length.
type Scattering struct {
	Dst, Src datatype.Buffer
	Op       *reduce.Op
}

// Run runs the reduce-scatter.
func (s Scattering) Run(c *Comm) error {
	x := exchanges.Get().(*exchange)
	defer x.recycle()
	if err := s.settle(c, x); err != nil {
		return err
	}
	return c.Team.Run(&x.data)
}

// Start starts the reduce-scatter.
func (s Scattering) Start(c *Comm) (engine.Request, error) {
	x := new(exchange)
	if err := s.offer(c, x); err != nil {
		return engine.Request{}, err
	}
	return x.start(x.acceptCounts), nil
}

// Init exchanges the lengths now, and returns a persistent request for the rest.
func (s Scattering) Init(c *Comm) (engine.Request, error) {
	x := new(exchange)
	if err := s.settle(c, x); err != nil {
		return engine.Request{}, err
	}
	return c.Team.Init(&x.data), nil
}

func (s Scattering) settle(c *Comm, x *exchange) error {
	if err := s.offer(c, x); err != nil {
		return err
	}
	if err := x.swapLengths(); err != nil {
		return err
	}
	return x.acceptCounts()
}

func (s Scattering) offer(c *Comm, x *exchange) error {
	x.data = coll.Call{Kind: coll.ReduceScatter, Op: s.Op, Send: coll.Blocks{First: s.Src}, Recv: coll.Blocks{First: s.Dst}}
	if Overlap(s.Dst, s.Src) {
		if s.Dst.Base != s.Src.Base {
			return errclass.Buffer.Errorf("dst and src partly overlap; to work in place, pass the start of src as dst")
		}
		x.data.InPlace, x.data.Recv.First = true, s.Src
	}
	x.prepare(c, c.wholeTeam, coll.Allgather, 1, c.whole.Size())
	x.sent[0] = s.Dst.Size
	return c.Usable()
}

func (x *exchange) acceptCounts() error {
	x.data.Counts, _ = sides(&x.c.members, x.expected)
	total := 0
	for _, n := range x.data.Counts {
		total += n
	}
	if have := x.data.Send.First.Size; total != have {
		return errclass.Count.Errorf("src has %d bytes, but the ranks' dst have %d in all", have, total)
	}
	return nil
}

// BcastBytes returns root's data, of any length, on every rank that receives it.
func (c *Comm) BcastBytes(data []byte, root int) ([]byte, error) {
	length := []int{len(data)}
	call := coll.Call{Kind: coll.Bcast, Root: root, Recv: lengthBlocks(length)}
	if err := c.Usable(); err != nil {
		return nil, err
	}
	if err := c.Team.Run(&call); err != nil {
		return nil, err
	}
	if length[0] != len(data) {
		data = make([]byte, length[0])
	}
	call.Recv = coll.Blocks{First: datatype.Bytes(data)}
	return data, c.Team.Run(&call)
}

// Announce runs f on the root of an intracommunicator, and returns its results on every rank.
func (c *Comm) Announce(root int, f func() ([]byte, error)) ([]byte, error) {
	var message []byte // the error's class, and then its text or the data
	if c.rank == root {
		data, err := f()
		if err != nil {
			data = []byte(err.Error())
		}
		message = append([]byte{byte(errclass.Of(err))}, data...)
	}
	message, err := c.BcastBytes(message, root)
	if err != nil {
		return nil, err
	}
	if class := errclass.Class(message[0]); class != errclass.Success {
		return nil, class.Errorf("%s", message[1:])
	}
	return message[1:], nil
}
