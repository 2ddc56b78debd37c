package shm

import (
	"cmp"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/core/segment"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/progress/policy"
)

// An ExchangeRun is the state of a plan's exchanges, which run one after another. It keeps
// its memory for the next plan.
type ExchangeRun struct {
	segment *Segment
	call    *plan.Call
	header  plan.Header
	seq     uint64
	first   segment.Round
	left    []plan.Exchange // those that have not ended
	failure Failure

	*plan.Exchange   // the one that is running, or nil
	posting, reading position
	arrived          int  // how many sources of the round being read have posted
	awaited          int  // the rank that holds this one up
	maySleep         bool // once this poll is over
	// The buffers are the caller's again once zeroCopyReaders have read lastZeroCopy.
	lastZeroCopy    segment.Round
	zeroCopyReaders segment.RankSet

	// These serve the round being read.
	mappings []memory.Mapping // of zero-copy posts
	operands [][]byte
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

// Start readies x to run the exchanges of p, as collective seq of a segment.
func (x *ExchangeRun) Start(s *Segment, p *plan.Plan, call *plan.Call, seq uint64) {
	x.segment, x.call, x.header, x.seq, x.first = s, call, p.Header, seq, segment.FirstRound(seq)
	x.left, x.Exchange, x.failure = p.Exchanges, nil, Failure{}
}

// Advance takes the next exchange as far as it can. The failure is nil unless the collective has failed.
func (x *ExchangeRun) Advance(l progress.Locked) (moved, done bool, _ *Failure) {
	s := x.segment
	if x.Exchange == nil {
		x.Exchange, x.posting, x.reading, x.arrived, x.lastZeroCopy = &x.left[0], position{}, position{}, 0, 0
	}
	if x.Longest > bulkyAbove {
		l.Hint(policy.LongCopies)
	}
	if x.maySleep = l.Armed(); !x.maySleep {
		s.StayAwake()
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
	if done {
		x.left, x.Exchange = x.left[1:], nil
	}
	return moved, done, nil
}

// advance posts a round and reads a round.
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
	for x.lastZeroCopy != 0 && !x.segment.AckedBy(&x.zeroCopyReaders, x.lastZeroCopy) {
		if !x.await(x.segment.Slowest()) {
			return moved, false
		}
	}
	return moved, true
}

// await notes that a rank holds this one up, and reports whether to look again at once.
func (x *ExchangeRun) await(rank int) bool {
	x.awaited = rank
	return x.maySleep && x.segment.SleepOn(rank)
}

// stalled looks for a reason why the exchange will never move again.
func (x *ExchangeRun) stalled(l progress.Locked) (moved, done bool) {
	s := x.segment
	x.catchUp(x.round(x.reading))
	if why, _ := s.Failure(x.seq); why != 0 {
		// A post that made the other rank fail may have arrived by now, and gives a better error.
		if moved, done = x.advance(); !moved && !done {
			x.failWith(plan.Header(why))
		}
	} else if err := cmp.Or(s.members.Context.Closed(l), s.engine().Lost(l, s.Procs[x.awaited]), s.engine().Finished(l, s.Procs[x.awaited])); err != nil {
		x.fail(err, x.awaited)
	}
	return moved, done
}

// catchUp acknowledges all before a round. A writer may be waiting for this rank to read
// a collective that it declined, or did by messages because the two disagreed.
func (x *ExchangeRun) catchUp(round segment.Round) {
	if x.segment.Ack(round - 1) {
		x.segment.wakeSleepers()
	}
}

// Watch is for a wait for messages. It returns the failure of a rank that has aborted the
// collective, since that rank may not know to send them.
func (x *ExchangeRun) Watch() *Failure {
	x.catchUp(x.first)
	why, _ := x.segment.Failure(x.seq)
	if why == 0 {
		return nil
	}
	x.failWith(plan.Header(why))
	return &x.failure
}

// End follows the plan's last step, or its failure.
func (x *ExchangeRun) End(succeeded bool) {
	if x.segment.StayAwake(); succeeded && x.call.Kind.Synchronizing() {
		x.segment.Synchronized(x.first)
	}
}

// fail takes a rank of the segment.
func (x *ExchangeRun) fail(err error, peer int) {
	if x.failure.Err == nil {
		x.failure = Failure{Err: err, Peer: x.segment.teamRank(peer)}
	}
}

func (x *ExchangeRun) failWith(why plan.Header) {
	if x.failure.Err == nil {
		x.failure = Failure{why.Err(), x.rank(), why}
	}
}

// rank returns this rank's number in the team.
func (x *ExchangeRun) rank() int { return x.segment.members.Context.Rank() }

func (x *ExchangeRun) round(p position) segment.Round {
	return x.first + segment.Round(x.First+p.round)
}

func (x *ExchangeRun) step(p *position) {
	p.round++
	if p.phase++; p.phase == len(x.Phases) {
		p.phase, p.offset = 0, p.offset+x.Chunk
	}
}
