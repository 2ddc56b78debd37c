package algorithm

import "github.com/covey-mpi/covey/internal/coll/plan"

// A stage is some transfers that happen at once. If they are within a host that has a segment,
// they are a phase in that, and otherwise they are messages. So an algorithm of stages
// is the same at every level, and hosts need not agree on who has a segment.
//
// Both ends name each transfer by the number of a part, which is unique to its sender.
type stage struct {
	*Planner
	phase *plan.Phase // nil for messages
	shape
}

// A shape bounds the stage of any rank on a host, and is the same on all of them.
type shape struct {
	longest int // the size of a part
	parts   int // how many a rank sends
}

// messageStage returns a stage of messages.
func (p *Planner) messageStage() stage { return stage{Planner: p} }

// hostStage returns a stage that all ranks of this host take, even those that it leaves idle.
// Messages do better than many rounds, if a slot has little room for each part.
func (p *Planner) hostStage(sh shape) stage {
	const fewRounds, longChunk = 4, 1 << 10
	if !p.segmentHolds(sh, 1) || p.chunks(sh) > fewRounds && p.chunk(sh.parts) < longChunk {
		return p.messageStage()
	}
	return p.segmentStage(sh)
}

func (p *Planner) segmentStage(sh shape) stage {
	s := stage{p, p.newPhase(), sh}
	s.phase.Personalized, s.phase.LengthHash = sh.parts > 1, p.lengthHash
	return s
}

// give sends data to a rank. The same part may go to several.
func (s stage) give(to, part int, data plan.Area) {
	if s.phase == nil {
		s.all().send(to, data)
		return
	}
	for len(s.phase.Parts) <= part {
		s.phase.Parts = append(s.phase.Parts, plan.Area{})
	}
	reader, _ := s.neighbour(to)
	s.phase.Parts[part] = data
	s.phase.Readers.Add(reader)
}

// take receives what a rank gives.
func (s stage) take(from, part int, data plan.Area) {
	if s.phase == nil {
		s.all().receive(from, data)
	} else {
		s.phase.Sources = append(s.phase.Sources, s.source(from, part, data))
	}
}

func (s stage) source(from, part int, data plan.Area) plan.Source {
	writer, _ := s.neighbour(from)
	return plan.Source{Rank: writer, Part: part, LengthHash: s.lengthHash, Data: data}
}

// end has the transfers complete before the next step.
func (s stage) end() {
	if s.phase == nil {
		s.wait()
	} else {
		s.emitExchange(s.shape)
	}
}
