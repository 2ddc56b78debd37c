package coll

import (
	"math"
	"slices"
	"sync"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/errclass"
	program "github.com/covey-mpi/covey/internal/observe/place"
)

// An operation is a collective under way. It keeps its plan when it ends, for
// the next call of the same shape.
type operation struct {
	turn *Turn
	call Call
	plan
	planner planner
	// outline is that of the call, if it has slices, and lastOutline the one before.
	outline, lastOutline []int
	planned              bool
	kept                 bool // it has an owner, and does not go back to spareOperations

	seq      uint64
	admitted bool // it has been served, and has its plan
	holding  bool // it is still being served
	claim    *claim
	memory   []byte // behind scratch, if that is small
	mapped   []byte // otherwise

	next    int      // the first step not begun
	flights []flight // the messages since the last wait
	landed  int      // how many of them are complete
	err     error
	notice  stamp
	site    program.Site // in check mode
}

var spareOperations = sync.Pool{New: func() any { return new(operation) }}

func borrowOperation() *operation { return spareOperations.Get().(*operation) }

// begin makes o collective number seq of a turn.
func (o *operation) begin(turn *Turn, seq uint64, c *Call) *operation {
	mine := &o.call
	o.planned = o.planned && o.turn == turn && mine.Kind == c.Kind && mine.Root == c.Root && mine.InPlace == c.InPlace &&
		mine.Op == c.Op && sameShape(&mine.Send, &c.Send) && sameShape(&mine.Recv, &c.Recv)
	switch {
	case varying.has(c.Kind):
		o.outline, o.lastOutline = c.appendOutline(o.lastOutline[:0]), o.outline
		o.turn, o.call, o.planned = turn, *c, o.planned && slices.Equal(o.outline, o.lastOutline)
	case o.planned:
		mine.Send.First.Base, mine.Recv.First.Base = c.Send.First.Base, c.Recv.First.Base
	default:
		o.turn, o.call = turn, *c
	}
	o.seq, o.admitted, o.next = seq, false, 0
	if turn.team.checking {
		o.site = program.Here()
	}
	return o
}

func sameShape(a, b *Blocks) bool {
	return a.First.Size == b.First.Size && a.First.Type == b.First.Type && a.First.Kind == b.First.Kind && a.Stride == b.Stride
}

// appendOutline appends all that a plan depends on in the call's slices.
func (c *Call) appendOutline(outline []int) []int {
	outline = append(append(outline, len(c.Counts)), c.Counts...)
	for _, list := range [...][]datatype.Buffer{c.Send.List, c.Recv.List} {
		outline = append(outline, len(list))
		for i := range list {
			if list[i].Type == nil {
				outline = append(outline, list[i].Size)
			} else {
				outline = append(outline, ^list[i].Size)
			}
		}
	}
	if n := c.Neighbors; n != nil {
		if outline = append(append(append(outline, len(n.Sources)), n.Sources...), n.Destinations...); n.Cartesian {
			outline = append(outline, math.MinInt)
		}
	}
	return outline
}

// admit readies o, which is being served, to take its steps.
func (o *operation) admit() {
	turn := o.turn
	if !o.planned || o.planner.board != turn.board {
		o.planner = planner{plan: &o.plan, team: turn.team, call: &o.call, board: turn.board, deferred: o.planner.deferred, cuts: o.planner.cuts[:0]}
		o.planner.build()
		o.planned = true
	}
	o.admitted, o.holding = true, true
	if size := o.scratch.First.Size; size > 0 {
		if err := o.takeScratch(size); err != nil {
			o.fail(err, turn.team.rank, 0)
		}
	}
	if o.shared {
		o.relay.begin(o.seq)
	}
	if o.ownMismatch != nil {
		o.fail(o.ownMismatch, turn.team.rank, 0)
	} else if turn.broken != nil {
		o.fail(turn.broken, turn.team.rank, 0)
	}
}

// Advance implements [engine.Task].
func (o *operation) Advance(l engine.Locked) (moved, done bool, err error) {
	if !o.admitted {
		turn := o.turn
		if err := l.Shut(turn.team.local); err != nil && o.claim == nil {
			return true, true, o.turnAway(err)
		}
		if turn.served.Load() != o.seq {
			return false, false, nil
		}
		if o.seq == turn.nextClaim {
			if moved, done = o.claimBoard(l); !done {
				return moved, false, nil
			}
		}
		if o.admit(); !o.shared && !o.kept && turn.tag == 0 {
			o.holding, turn.beside = false, append(turn.beside, o.seq)
			turn.makeWay(o.seq)
		}
	}
	if moved, done = o.execute(l); done {
		err = o.end()
	}
	return moved, done, err
}

// execute takes the steps that are possible now.
func (o *operation) execute(l engine.Locked) (moved, done bool) {
	if t := o.turn.team; l.AnyDeclined(t.local) || t.remote != nil && l.AnyDeclined(t.remote) {
		o.heedRefusal(l)
	}
	for o.err == nil {
		if o.next == len(o.steps) {
			return true, true
		}
		switch s := &o.steps[o.next]; s.do {
		case doSend, doReceive, doAbsorb:
			o.launch(l, s)
		case doWait:
			if !o.land(l) {
				if o.heedBoard(l); o.err == nil {
					return moved, false
				}
			}
		case doRelay:
			progressed, finished := o.pollRelay(l)
			if !finished && o.err == nil {
				return moved || progressed, false
			}
		default:
			if s.do == doReduce && o.mustNotReduce(l) {
				return moved, false
			}
			o.compute(s)
		}
		o.next++
		moved = true
	}
	return moved, o.abandon(l) && !o.awaitsRefusal(l)
}

func (o *operation) mustNotReduce(l engine.Locked) bool {
	return l.Background() && o.call.Op != nil && o.call.Op.CallerOnly
}

func (o *operation) compute(s *step) {
	if s.do == doCopy {
		datatype.Copy(s.dst.buffer(), s.left.buffer())
	} else if s.dst.size > 0 {
		o.call.Op.Apply(s.dst.bytes(), s.left.bytes(), s.right.bytes())
	}
}

// fail records the first error, which was met in dealing with peer. If it came
// as a notice, that is passed on as it is.
func (o *operation) fail(err error, peer int, received stamp) {
	if o.err != nil {
		return
	}
	if o.err, o.notice = err, received; !received.isNotice() {
		o.notice = notice(errclass.Of(err), o.turn.team.rank, peer)
	}
	if b := o.planner.board; b != nil && o.holding {
		b.abandon(o.seq, o.notice)
	}
}

// reset lets go of the memory that the next call of this shape will not use.
func (o *operation) reset() {
	o.call.Send.First.Base, o.call.Recv.First.Base = nil, nil
	if varying.has(o.call.Kind) {
		o.call.Send.List, o.call.Recv.List = nil, nil
	}
	if o.mapped != nil {
		o.dropScratch()
	}
}

// end returns the outcome, and makes way for the next collective.
func (o *operation) end() error {
	if o.disordered() {
		o.err = Overlap(o.relay.board.overlapper())
	}
	turn, seq, holding, err := o.turn, o.seq, o.holding, o.err
	if o.err = nil; err != nil && turn.tag != 0 {
		turn.broken = err
	}
	if o.shared {
		o.relay.board.listen(false)
	}
	if o.reset(); !o.kept {
		spareOperations.Put(o)
	}
	if holding {
		turn.makeWay(seq)
	} else {
		last := len(turn.beside) - 1
		turn.beside[slices.Index(turn.beside, seq)], turn.beside = turn.beside[last], turn.beside[:last]
	}
	return err
}
