package protocol_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
)

var modelSizes = []int{4, 4, 4, 40, 3000, 20_000, 300_000}

// numbered returns a message that says which it is, all the way through.
func numbered(id, size int) []byte {
	b := bytes.Clone(pattern(size, id))
	binary.LittleEndian.PutUint32(b, uint32(id))
	return b
}

func numberOf(b []byte) (id int, intact bool) {
	id = int(binary.LittleEndian.Uint32(b))
	return id, bytes.Equal(b[4:], pattern(len(b), id)[4:])
}

// A model is MPI's matching rule with two lists.
type model struct {
	posted, unexpected []*modelOp
}

type modelOp struct {
	id, source, tag int
	request         progress.Request
	partner         *modelOp
	cancelled       bool
}

func covers(recv, send *modelOp) bool {
	return (recv.source == protocol.AnySource || recv.source == send.source) && (recv.tag == protocol.AnyTag || recv.tag == send.tag)
}

func (m *model) add(op *modelOp, own, other *[]*modelOp, matches func(*modelOp) bool) {
	if i := slices.IndexFunc(*other, matches); i >= 0 {
		op.partner, (*other)[i].partner = (*other)[i], op
		*other = slices.Delete(*other, i, i+1)
	} else {
		*own = append(*own, op)
	}
}

func (m *model) cancel(op *modelOp) {
	op.cancelled = op.partner == nil
	m.posted = slices.DeleteFunc(m.posted, func(o *modelOp) bool { return o == op })
	m.unexpected = slices.DeleteFunc(m.unexpected, func(o *modelOp) bool { return o == op })
}

// TestMatchingFollowsTheModel plays one random script on all ranks. Rank 0
// receives, and the ranks shake hands after each step, so every outcome is fixed.
// Several scripts run at once, each from its own goroutine in its own context.
func TestMatchingFollowsTheModel(t *testing.T) {
	s := settings.Default()
	s.EagerBudget = 200_000
	ranks(t, 3, s, func(r rank) {
		var scripts sync.WaitGroup
		for seed := range uint64(3) {
			c := r.Engine().NewContext(r.Rank(), r.Peers(), r.Engine().ReserveID(), nil)
			scripts.Go(func() { play(rank{c, r.t}, c.Subcontext(1), seed) })
		}
		scripts.Wait()
	})
}

func play(r rank, side *protocol.Context, seed uint64) {
	rng := rand.New(rand.NewPCG(seed, 7))
	var m model
	var sends, recvs []*modelOp
	// step has actor do something that rank 0's engine has seen before anybody goes on.
	step := func(actor int, do func()) {
		if r.Rank() != 0 && r.Rank() != actor {
			return
		}
		if actor == 0 {
			do()
			return
		}
		var err error
		if r.Rank() == 0 {
			err = errors.Join(side.Send(out(nil, actor, 0)), side.Recv(in(nil, actor, 0), nil))
		} else {
			err = side.Recv(in(nil, 0, 0), nil)
			do()
			err = errors.Join(err, side.Send(out(nil, 0, 0)))
		}
		if err != nil {
			r.t.Error(err)
		}
	}
	cancel := func(op *modelOp, actor int) {
		m.cancel(op)
		step(actor, func() {
			if _ = op.request.Cancel(); actor != 0 {
				_ = progress.Await(r.t.Context(), []progress.Request{op.request}, 1)
			}
		})
	}
	for id := range 250 {
		op := &modelOp{id: id, source: 1 + rng.IntN(2), tag: rng.IntN(12)}
		switch choice := rng.IntN(10); {
		case choice < 4+(id/60%2)*3-1:
			message := out(numbered(id, modelSizes[rng.IntN(len(modelSizes))]), 0, op.tag)
			message.Mode = protocol.Mode(rng.IntN(3))
			m.add(op, &m.unexpected, &m.posted, func(recv *modelOp) bool { return covers(recv, op) })
			step(op.source, func() { op.request = r.Isend(message) })
			sends = append(sends, op)
		case choice < 8:
			if rng.IntN(4) == 0 {
				op.source = protocol.AnySource
			}
			if rng.IntN(6) == 0 {
				op.tag = protocol.AnyTag
			}
			m.add(op, &m.posted, &m.unexpected, func(send *modelOp) bool { return covers(op, send) })
			step(0, func() { op.request = r.Irecv(&protocol.Incoming{Source: op.source, Tag: op.tag, Grow: true}) })
			recvs = append(recvs, op)
		case choice == 8 && len(sends) > 0:
			victim := sends[rng.IntN(len(sends))]
			cancel(victim, victim.source)
		case len(recvs) > 0:
			cancel(recvs[rng.IntN(len(recvs))], 0)
		}
	}
	for _, op := range recvs {
		cancel(op, 0)
	}
	for _, op := range sends {
		cancel(op, op.source)
	}
	mine := recvs
	if r.Rank() != 0 {
		mine = slices.DeleteFunc(sends, func(op *modelOp) bool { return op.source != r.Rank() })
	}
	for _, op := range mine {
		var status progress.Status
		err := op.request.Wait(&status)
		if cancelled := errclass.Of(err) == errclass.Cancelled; cancelled != op.cancelled || err != nil && !cancelled {
			r.t.Errorf("seed %d, operation %d: got %v, but the model says cancelled=%v", seed, op.id, err, op.cancelled)
		} else if r.Rank() == 0 && !cancelled {
			if id, intact := numberOf(status.Grown); id != op.partner.id || !intact || status.Source != op.partner.source {
				r.t.Errorf("seed %d, receive %d: got message %d (intact: %v), want %d", seed, op.id, id, intact, op.partner.id)
			}
		}
	}
}

// TestRacingCancels lets cancels race with matches. Whatever wins, each sender's
// messages that were not cancelled arrive, whole and in order, and no others do.
func TestRacingCancels(t *testing.T) {
	const goroutines, count = 4, 150
	pair(t, func(r rank) {
		var wg sync.WaitGroup
		for tag := range goroutines {
			rng := rand.New(rand.NewPCG(uint64(tag), uint64(r.Rank())))
			if r.Rank() == 0 {
				wg.Go(func() { sendAndCancel(r, rng, tag, count) })
			} else {
				wg.Go(func() { receiveAndCancel(r, rng, tag, count) })
			}
		}
		wg.Wait()
	})
}

func sendAndCancel(r rank, rng *rand.Rand, tag, count int) {
	summary := make([]byte, 4+count)
	binary.LittleEndian.PutUint32(summary, uint32(count))
	for id := 0; id < count; {
		requests := make([]progress.Request, min(1+rng.IntN(6), count-id))
		for i := range requests {
			m := out(numbered(id+i, modelSizes[rng.IntN(len(modelSizes))]), 1, tag)
			m.Mode = protocol.Mode(rng.IntN(3))
			requests[i] = r.Isend(m)
		}
		for _, i := range rng.Perm(len(requests))[:len(requests)/2] {
			_ = requests[i].Cancel()
		}
		for _, request := range requests {
			if request.Wait(nil) == nil {
				summary[4+id] = 1
			}
			id++
		}
	}
	if err := r.Send(out(summary, 1, tag)); err != nil {
		r.t.Error(err)
	}
}

func receiveAndCancel(r rank, rng *rand.Rand, tag, count int) {
	seen, last := make([]byte, count), -1
	for {
		var status progress.Status
		request := r.Irecv(&protocol.Incoming{Tag: tag, Grow: true})
		if rng.IntN(2) == 0 {
			_, _ = request.Peek(nil)
			_ = request.Cancel()
		}
		if err := request.Wait(&status); errclass.Of(err) == errclass.Cancelled {
			continue
		} else if err != nil {
			r.t.Error(err)
			return
		}
		id, intact := numberOf(status.Grown)
		if id == count {
			if !bytes.Equal(status.Grown[4:], seen) {
				r.t.Errorf("tag %d: delivered %v, but sent %v", tag, seen, status.Grown[4:])
			}
			return
		}
		if id <= last || !intact {
			r.t.Errorf("tag %d: message %d after %d (intact: %v)", tag, id, last, intact)
		}
		seen[id], last = 1, id
	}
}
