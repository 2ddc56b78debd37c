package segment

import (
	"unsafe"

	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/cpu"
)

// SequenceCounters is the part of a coll.Sequence that the fast path reads and advances.
// The engine's lock guards it.
type SequenceCounters struct {
	Started uint64 // the sequence number of the next call
	Head    uint64 // that of the collective which may use the segment
}

// A FastPath repeats the blocking collectives of one team that take one round.
type FastPath struct {
	core      *core.Core
	sequence  *SequenceCounters
	schedules *scheduleCache // nil until the first is added
}

// Init gives f its engine and its sequence.
func (f *FastPath) Init(c *core.Core, sequence *SequenceCounters) { f.core, f.sequence = c, sequence }

// Clear drops all schedules. The engine must be locked.
func (f *FastPath) Clear() { f.schedules = nil }

// Add returns the schedule of a key for the caller to fill in, or nil if f has it
// already. The engine must be locked.
func (f *FastPath) Add(k *Key) *Schedule {
	if f.schedules.find(k) != nil {
		return nil
	}
	if f.schedules == nil {
		f.schedules = new(scheduleCache)
	}
	return f.schedules.add(k)
}

// Run does the team's next collective, if it has a schedule for it and the posts arrive
// within a short spin. Only valid calls get schedules, so it need check no key. send and
// recv must have as many blocks of the key's sizes as the collective takes.
//
// After a miss the caller must make the same call by the general path. The miss has
// taken no sequence number and read no post. It may have posted, which the next
// attempt sees by [Segment.Posted].
func (f *FastPath) Run(k *Key, send, recv unsafe.Pointer) core.Result {
	if !f.core.TryEnter() {
		return core.Miss
	}
	outcome := f.run(k, send, recv, true)
	if result := f.core.Leave(); outcome == Finished {
		return result
	}
	return core.Miss
}

// An Outcome is how far an attempt at a collective has got.
type Outcome uint8

// The outcomes.
const (
	Unsuitable Outcome = iota // only the general path can do the call
	Pending                   // another rank is late, so a later attempt may succeed
	Finished
)

// Poll is Run for an engine task, which holds the lock. It does not spin. Any wake-ups
// are left for the engine's next unlock.
func (f *FastPath) Poll(k *Key, send, recv unsafe.Pointer) Outcome {
	if f.core.Disabled {
		return Unsuitable
	}
	return f.run(k, send, recv, false)
}

// AwaitsOtherCPUs reports, after a Poll that is Pending, whether every rank of this CPU has
// posted and waits for the same late ones.
//
//direct:never
func (f *FastPath) AwaitsOtherCPUs(k *Key) bool {
	const collectivesPerLookUp = 16 // It takes a system call.
	p := f.schedules.find(k)
	s, round := p.Segment, FirstRound(f.sequence.Head)
	if !p.Synchronizing || !s.Posted(round) {
		return false
	}
	cpus := &s.control.cpus
	if f.sequence.Head >= s.cpuExpires {
		s.cpuExpires = f.sequence.Head + collectivesPerLookUp
		if now := int32(cpu.Current() + 1); now != cpus[s.Rank].Load() {
			cpus[s.Rank].Store(now)
		}
	}
	here := cpus[s.Rank].Load()
	for i := range p.Sources {
		rank := p.Sources[i].Rank
		if there := cpus[rank].Load(); (there == here || there == 0) && !s.Cell(round, rank).Arrived(round) {
			return false
		}
	}
	return true
}

// run is Run and Poll, with the engine locked.
func (f *FastPath) run(k *Key, send, recv unsafe.Pointer, maySpin bool) Outcome {
	p := f.schedules.find(k)
	if p == nil || f.sequence.Started != f.sequence.Head {
		return Unsuitable
	}
	s, a := p.Segment, &attempt{send, recv, FirstRound(f.sequence.Head)}
	posts := len(p.Parts) > 0 && !s.Posted(a.round)
	if posts && !p.post(f.core, a, maySpin) {
		return Pending
	}
	outcome := p.await(f.core, a.round, maySpin)
	if outcome == Finished {
		if p.Result.Size > 0 {
			p.reduce(a)
		} else {
			p.copyOut(a)
		}
		if s.Finish(a.round); p.Synchronizing {
			s.Synchronized(a.round)
		}
		f.sequence.Started++
		f.sequence.Head++
	}
	if posts || outcome == Finished {
		for rank := s.FirstSleeper(); rank >= 0; rank = s.NextSleeper(rank) {
			f.core.WakeLater(s.Procs[rank])
		}
	}
	return outcome
}

// An attempt is the buffers and the round of a call. A schedule's ranges lie within those
// buffers, since the call has the key of the one that the schedule was made for.
type attempt struct {
	send, recv unsafe.Pointer
	round      Round
}

func (a *attempt) at(r *Range) unsafe.Pointer {
	if r.InRecv {
		return unsafe.Add(a.recv, r.Offset)
	}
	return unsafe.Add(a.send, r.Offset)
}

// bytes takes a range that is not empty. Unlike unsafe.Slice, it has no path that panics.
func (a *attempt) bytes(r *Range) []byte { return (*[MaxBlock]byte)(a.at(r))[:r.Size:r.Size] }

// Each look at a reader's acknowledgement slows that reader, so a writer that has run
// out of room looks only once in so many turns.
const turnsPerAck = 32

// post publishes this rank's data, and reports false if there is no room for it.
func (p *Schedule) post(c *core.Core, a *attempt, maySpin bool) bool {
	for turn := 0; ; turn++ {
		if turn%turnsPerAck == 0 {
			if room := p.Segment.Reserve(a.round, p.Stride*len(p.Parts)); room != nil {
				p.copyIn(room, a)
				p.Segment.Publish(a.round, &p.Readers, p.Header, p.LengthHash, 0)
				return true
			}
		}
		if !maySpin || !c.Spin(turn) {
			return false
		}
	}
}

func (p *Schedule) copyIn(room []byte, a *attempt) {
	for i := range p.Parts {
		if part := &p.Parts[i]; part.Size > 0 {
			cpu.Overwrite(room[i*p.Stride:], a.bytes(part))
		}
	}
}

// await returns Finished once all sources have posted, and Unsuitable if one is not as the schedule expects.
func (p *Schedule) await(c *core.Core, round Round, maySpin bool) Outcome {
	s, turn := p.Segment, 0
	for i := range p.Sources {
		source := &p.Sources[i]
		if source.Rank == s.Rank {
			continue
		}
		cell := s.Cell(round, source.Rank)
		for ; !cell.Arrived(round); turn++ {
			if !maySpin || !c.Spin(turn) {
				return Pending
			}
		}
		if cell.Header != p.Header || !cell.HasLengths(source.LengthHash) || cell.storage == zeroCopy {
			return Unsuitable
		}
	}
	if s.ConcurrentCaller() >= 0 {
		return Unsuitable
	}
	return Finished
}

func (p *Schedule) data(round Round, source *Source[Range]) []byte {
	return p.Segment.Data(p.Segment.Cell(round, source.Rank), source.Rank)[source.Part*p.SourceStride:]
}

func (p *Schedule) copyOut(a *attempt) {
	if p.OwnSrc.Size > 0 {
		cpu.Overwrite(a.bytes(&p.OwnDst), a.bytes(&p.OwnSrc))
	}
	for i := range p.Sources {
		if source := &p.Sources[i]; source.Data.Size > 0 {
			cpu.Overwrite(a.bytes(&source.Data), p.data(a.round, source))
		}
	}
}

func (p *Schedule) reduce(a *attempt) {
	for i := range p.Merges {
		m := &p.Merges[i]
		p.key.Kernel.Apply(p.operand(m.Dst, a), p.operand(m.Left, a), p.operand(m.Right, a), p.Result.Size)
	}
}

// operand returns the memory that an index of a [Merge] stands for.
func (p *Schedule) operand(i int, a *attempt) unsafe.Pointer {
	switch {
	case i == Result:
		return a.at(&p.Result)
	case i < Result:
		return unsafe.Pointer(&p.Scratch[Temporary(i)*p.Result.Size])
	case p.Sources[i].Rank == p.Segment.Rank:
		return a.at(&p.Sources[i].Data)
	}
	return unsafe.Pointer(&p.data(a.round, &p.Sources[i])[0])
}
