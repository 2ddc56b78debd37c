package shm

import (
	"cmp"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/core/segment"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/progress/policy"
)

// An ExchangeRun is the state of a running [plan.Exchange]. It keeps its memory for the next run.
type ExchangeRun struct {
	*plan.Exchange
	segment *Segment
	call    *plan.Call
	header  plan.Header
	seq     uint64
	first   segment.Round

	posting, reading position
	arrived          int           // how many sources of the round being read have posted
	awaited          int           // the rank that holds this one up
	lastZeroCopy     segment.Round // the buffers are the caller's again once all have read it
	failure          Failure

	// These serve the round being read.
	mappings []memory.Mapping // of zero-copy posts
	operands [][]byte
	merges   []segment.Merge
}

// A position is a round of an exchange: a phase, on the chunk at an offset.
type position struct{ round, phase, offset int }

// A Failure is an error that was met in dealing with a peer.
type Failure struct {
	Err  error
	Peer int
	// Received is the error header that told of it, if another rank failed first.
	Received plan.Header
}

const (
	// lookahead is how many rounds a rank may post beyond those that it has read.
	lookahead = 3
	// bulkyAbove is the size from which the other ranks' copies make a wait long.
	bulkyAbove = 1 << 10
)

// Start readies x to run the exchange of p, as collective seq of a segment.
func (x *ExchangeRun) Start(s *Segment, p *plan.Plan, call *plan.Call, seq uint64) {
	x.Exchange, x.segment, x.call, x.header, x.seq, x.first = &p.Exchange, s, call, p.Header, seq, segment.FirstRound(seq)
	x.posting, x.reading, x.arrived, x.lastZeroCopy, x.failure = position{}, position{}, 0, 0, Failure{}
}

// Advance posts a round and reads a round, as far as it can. The caller has told the
// segment whether the engine may sleep. The failure is nil unless the collective has failed.
func (x *ExchangeRun) Advance(l progress.Locked) (moved, done bool, _ *Failure) {
	s := x.segment
	if x.Longest > bulkyAbove {
		l.Hint(policy.LongCopies)
	}
	if moved, done = x.advance(); !moved && !done && x.failure.Err == nil {
		moved, done = x.stalled(l)
	}
	if moved {
		s.wakeSleepers()
	}
	if x.failure.Err != nil {
		return moved, false, &x.failure
	}
	return moved, done, nil
}

func (x *ExchangeRun) advance() (moved, done bool) {
	if ahead := x.posting.round - x.reading.round; x.posting.round < x.Rounds &&
		(ahead == 0 || ahead < lookahead && !x.Phases[x.posting.phase].Dependent) {
		moved = x.post()
	}
	if x.reading.round < x.posting.round && x.read() {
		moved = true
	}
	if x.reading.round < x.Rounds {
		return moved, false
	}
	done = x.segment.AckedByAll(x.lastZeroCopy)
	x.awaited = x.segment.Slowest()
	return moved, done
}

// stalled looks for a reason why the exchange will never move again.
func (x *ExchangeRun) stalled(l progress.Locked) (moved, done bool) {
	s := x.segment
	// A writer may be waiting for this rank to acknowledge a collective that it declined,
	// or did by messages because the two disagreed.
	if s.Ack(x.round(x.reading) - 1) {
		s.wakeSleepers()
	}
	if why, _ := s.Failure(x.seq); why != 0 {
		// A post that made the other rank fail may have arrived by now, and gives a better error.
		if moved, done = x.advance(); !moved && !done {
			x.failWith(plan.Header(why))
		}
	} else if err := cmp.Or(s.context.Closed(l), s.context.Engine().Lost(l, s.Procs[x.awaited])); err != nil {
		x.fail(err, x.awaited)
	}
	return moved, done
}

// Watch is for a wait for messages that follow the exchange. It returns the failure of a
// rank that has aborted the collective, since that rank may not know to send them.
func (x *ExchangeRun) Watch(l progress.Locked) *Failure {
	if x.reading.round < x.Rounds {
		return nil
	}
	x.segment.SetSleeping(l.Armed())
	why, _ := x.segment.Failure(x.seq)
	if why == 0 {
		return nil
	}
	x.failWith(plan.Header(why))
	return &x.failure
}

func (x *ExchangeRun) fail(err error, peer int) {
	if x.failure.Err == nil {
		x.failure = Failure{Err: err, Peer: peer}
	}
}

func (x *ExchangeRun) failWith(why plan.Header) {
	if x.failure.Err == nil {
		x.failure = Failure{why.Err(), x.segment.Rank, why}
	}
}

func (x *ExchangeRun) round(p position) segment.Round { return x.first + segment.Round(p.round) }

func (x *ExchangeRun) step(p *position) {
	p.round++
	if p.phase++; p.phase == len(x.Phases) {
		p.phase, p.offset = 0, p.offset+x.Chunk
	}
}
