package comm

import (
	"cmp"
	"slices"
	"sync"
	"unsafe"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/progress/race"
)

// A twoStage is a collective in two stages: the lengths, and then the data.
type twoStage struct {
	c              *Comm
	lengthTeam     *coll.Team
	lengths, data  coll.Call
	sent, expected []int
	send, recv     []datatype.Buffer
	spans          []span
	// lateErr is an error in dst. It is reported after the second stage, for which others wait.
	lateErr error
}

// spareTwoStages keeps blocking calls from allocating.
var spareTwoStages = sync.Pool{New: func() any { return new(twoStage) }}

func (x *twoStage) recycle() {
	clear(x.send)
	clear(x.recv)
	*x = twoStage{sent: x.sent, expected: x.expected, send: x.send[:0], recv: x.recv[:0], spans: x.spans[:0]}
	spareTwoStages.Put(x)
}

// lengthKind marks lengths, so that they are never mistaken for the data of a
// rank that is in another collective.
const lengthKind = ^datatype.Kind(0)

// prepare describes the first stage, given x.data's root and neighbours.
func (x *twoStage) prepare(c *Comm, team *coll.Team, kind coll.Kind, sends, recvs int) {
	x.c, x.lengthTeam = c, team
	x.sent, x.expected = zeroed(x.sent, sends), zeroed(x.expected, recvs)
	x.lengths.Kind, x.lengths.Root, x.lengths.Neighbors = kind, x.data.Root, x.data.Neighbors
	describeLengths(&x.lengths.Send, x.sent)
	describeLengths(&x.lengths.Recv, x.expected)
}

func zeroed(s []int, n int) []int {
	s = slices.Grow(s[:0], max(n, 1))[:n]
	clear(s)
	return s
}

// describeLengths makes a block of each length.
func describeLengths(b *coll.Blocks, lengths []int) {
	const size = int(unsafe.Sizeof(lengths[0]))
	b.First.Base, b.First.Size, b.First.Kind, b.Stride = unsafe.Pointer(&lengths[:1][0]), size, lengthKind, size
}

// runLengths runs the first stage, unless argErr is set. declineData declines the second.
func (x *twoStage) runLengths(argErr error, declineData func(cause error)) error {
	err := argErr
	if argErr == nil {
		err = x.lengthTeam.Run(&x.lengths)
	} else {
		x.c.decline(x.lengthTeam.Decline, argErr)
	}
	// In check mode a mismatch fails the first stage on all ranks, of which some may be in a call of one stage.
	if err != nil && x.othersContinue() && (argErr != nil || coll.IsDeclined(err) || !x.c.Engine().Settings().Check) {
		x.c.decline(declineData, err)
	}
	return err
}

// othersContinue reports whether some ranks may get through a first stage that fails on one.
func (x *twoStage) othersContinue() bool { return !x.lengthTeam.Synchronizing(x.lengths.Kind) }

// start runs both stages in the background, unless argErr is set. It calls between
// when the first is over, and declines the second if that fails.
func (x *twoStage) start(argErr error, between func() error) (progress.Request, error) {
	c := x.c
	if argErr != nil {
		c.decline(x.lengthTeam.Decline, argErr)
		c.decline(c.Team.DeclineInit, argErr)
		return progress.Request{}, argErr
	}
	first := x.lengthTeam.Start(&x.lengths)
	var known race.Buffers // The task finds the rest.
	if race.Enabled {
		known = c.buffersOf(&x.data)
		known.MayBeInPlace = true
	}
	r := c.P2P.Launch(&twoStageTask{x: x, between: between, pending: first, sequence: c.Team.Reserve()})
	r.ShowBuffers(known)
	return r, nil
}

// twoStageTask is the task of a nonblocking twoStage.
type twoStageTask struct {
	x        *twoStage
	between  func() error // nil in the second stage
	pending  progress.Request
	sequence *coll.Sequence
}

func (r *twoStageTask) Awaited() progress.Request { return r.pending }

func (r *twoStageTask) Advance(l progress.Locked) (moved, done bool, err error) {
	over, err := l.Test(r.pending, nil)
	if !over {
		return false, false, nil
	}
	if r.between == nil {
		return true, true, cmp.Or(err, r.x.lateErr)
	}
	defer r.sequence.Free()
	othersWait := r.x.othersContinue()
	if err == nil {
		err, othersWait = r.between(), true
	}
	if err != nil {
		if othersWait {
			r.sequence.Decline(l, r.x.c.declineCause(err))
		}
		return true, true, err
	}
	r.between, r.pending = nil, r.sequence.Start(l, &r.x.data)
	return true, false, nil
}
