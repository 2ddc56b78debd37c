package algorithm

import (
	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/core/segment"
)

// This file has the calls with which algorithms add steps to a plan.

// temp returns fresh scratch memory.
func (p *Planner) temp(size int) plan.Area {
	a := p.Scratch.One().Part(p.top, p.top+size)
	p.top += segment.RoundUp(size, segment.LineSize)
	p.Scratch.First.Size = max(p.Scratch.First.Size, p.top)
	return a
}

// receivedOperand returns scratch memory for a message that is reduced at the next wait.
func (p *Planner) receivedOperand(size int) plan.Area {
	if p.operand.Size < size || len(p.deferred) > 0 || p.operand.Blocks == nil {
		p.operand = p.temp(size)
	}
	return p.operand.Part(0, size)
}

func (p *Planner) message(s plan.Step) {
	s.Header, s.Op = p.Header, p.call.Op
	p.Steps = append(p.Steps, s)
	p.inFlight++
}

// wait has all messages so far complete before the next step.
func (p *Planner) wait() {
	if p.inFlight > 0 {
		p.Steps = append(append(p.Steps, plan.Step{Action: plan.Wait}), p.deferred...)
		p.inFlight, p.deferred = 0, p.deferred[:0]
	}
}

func (p *Planner) copy(dst, src plan.Area) {
	if dst != src && p.sameSize(dst, src) && dst.Size > 0 {
		p.Steps = append(p.Steps, plan.Step{Action: plan.Copy, Dst: dst, Left: src})
	}
}

// sameSize compares two of this rank's own areas. The collective fails if they differ.
func (p *Planner) sameSize(dst, src plan.Area) bool {
	if dst.Size != src.Size && p.Err == nil {
		p.Err = plan.WrongLength(p.call.Kind, p.team.Rank, dst.Size, p.team.Rank, src.Size)
	}
	return dst.Size == src.Size
}

func (p *Planner) reduce(dst, left, right plan.Area) {
	p.Steps = append(p.Steps, plan.Step{Action: plan.LocalReduce, Op: p.call.Op, Dst: dst, Left: left, Right: right})
}

func (p *Planner) packRagged(part, block plan.Area) {
	p.Steps = append(p.Steps, plan.Step{Action: plan.PackRagged, Dst: part, Left: block})
}

func (p *Planner) unpackRagged(block, part plan.Area, sender int) {
	p.Steps = append(p.Steps, plan.Step{Action: plan.UnpackRagged, Dst: block, Left: part, Peer: sender})
}

// packed returns a contiguous copy of a, or a itself if it is contiguous.
func (p *Planner) packed(a plan.Area) plan.Area {
	staged := p.staging(a)
	p.copy(staged, a)
	return staged
}

// staging returns contiguous room for the data of a, which may be a itself.
func (p *Planner) staging(a plan.Area) plan.Area {
	if a.Contiguous() {
		return a
	}
	return p.temp(a.Size)
}
