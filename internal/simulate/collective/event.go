package collective

import (
	"math/bits"
	"slices"

	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/core/segment"
)

// An event is what the simulator keeps of a step, or of a part of a phase.
type event struct {
	action action
	// peer is the other rank. In an exchange it is the number of chunks, and in a post that of readers.
	peer  int32
	bytes int
}

type action uint8

const (
	work action = iota // a local copy or reduction
	send
	receive
	exchange // the start of one, whose posts and reads stand for all its chunks
	post     // the start of a phase, even if the rank has no reader
	read     // of the phase's post by a peer
	ack      // a look at the acknowledgement of a peer, which takes no time
)

// An eventList turns plans into events, and keeps its memory for the next.
type eventList struct {
	events, receives []event
}

// of returns the events of a rank's plan. Receives move to the wait that completes them.
func (l *eventList) of(rank int, kind plan.Kind, p *plan.Plan, neighbours []int) []event {
	l.events = l.events[:0]
	exchanges := p.Exchanges
	for i := range p.Steps {
		switch s := &p.Steps[i]; s.Action {
		case plan.Send:
			l.add(send, s.Peer, s.Left.Size)
		case plan.Recv, plan.RecvReduce:
			l.receives = append(l.receives, event{receive, int32(s.Peer), s.Dst.Size})
		case plan.Wait:
			l.events, l.receives = append(l.events, l.receives...), l.receives[:0]
		case plan.RunExchange:
			l.addExchange(rank, kind, &exchanges[0], neighbours)
			exchanges = exchanges[1:]
		default:
			l.add(work, 0, s.Dst.Size)
		}
	}
	return l.events
}

func (l *eventList) add(a action, peer, bytes int) {
	l.events = append(l.events, event{a, int32(peer), bytes})
}

func (l *eventList) addExchange(rank int, kind plan.Kind, x *plan.Exchange, neighbours []int) {
	chunks := x.Rounds / len(x.Phases)
	l.add(exchange, chunks, 0)
	for i := range x.Phases {
		s, readers, bytes := &x.Phases[i], 0, 0
		for _, part := range s.Parts {
			bytes += part.Size
		}
		for _, word := range s.Readers {
			readers += bits.OnesCount64(word)
		}
		if l.add(post, readers, bytes); s.OwnSrc.Size > 0 {
			l.add(work, 0, s.OwnSrc.Size)
		}
		// A synchronizing collective of a few rounds shows that the readers are done with the last.
		for reader := 0; (chunks > 1 || !kind.Synchronizing()) && readers > 0 && reader < len(neighbours); reader++ {
			if s.Readers.Has(reader) {
				l.add(ack, neighbours[reader], 0)
			}
		}
		l.addReads(rank, s, neighbours)
	}
}

// addReads adds one event for all that a phase reads from each rank.
func (l *eventList) addReads(rank int, s *plan.Phase, neighbours []int) {
	first, reductions, operand := len(l.events), s.Reductions, 0
	var seen segment.RankSet
	for _, source := range s.Sources {
		size := source.Data.Size
		if len(reductions) > 0 {
			if size, operand = reductions[0].Result.Size, operand+1; operand == reductions[0].Operands {
				reductions, operand = reductions[1:], 0
			}
		}
		switch writer := neighbours[source.Rank]; {
		case writer == rank:
		case !seen.Has(source.Rank):
			seen.Add(source.Rank)
			l.add(read, writer, size)
		default:
			reads := l.events[first:]
			reads[slices.IndexFunc(reads, func(e event) bool { return int(e.peer) == writer })].bytes += size
		}
	}
}
