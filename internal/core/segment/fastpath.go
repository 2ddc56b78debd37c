package segment

import (
	"unsafe"

	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/cpu"
)

// An Order counts the collectives of a sequence. The engine's lock guards it.
type Order struct {
	Started uint64 // the sequence number of the next call
	Head    uint64 // that of the collective which may use the segment
}

// A FastPath repeats the blocking collectives of one team that take one round.
type FastPath struct {
	core      *core.Core
	order     *Order
	schedules scheduleCache
}

// Init gives f its engine and its sequence.
func (f *FastPath) Init(c *core.Core, order *Order) { f.core, f.order = c, order }

// Clear drops all schedules. The engine must be locked.
func (f *FastPath) Clear() { f.schedules = scheduleCache{} }

// Add returns the schedule of a key for the caller to fill in, or nil if f has it
// already. The engine must be locked.
func (f *FastPath) Add(k *Key) *Schedule {
	if f.schedules.find(k) != nil {
		return nil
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
	c := f.core
	if !c.TryEnter() {
		return core.Miss
	}
	p := f.schedules.find(k)
	if p == nil || f.order.Started != f.order.Head {
		c.Leave()
		return core.Miss
	}
	s, round, b := p.Segment, FirstRound(f.order.Head), buffers{send, recv}
	done := p.post(c, round, b) && p.await(c, round)
	if done {
		if p.Result.Size > 0 {
			p.reduce(round, b)
		} else {
			p.copyOut(round, b)
		}
		s.Finish(round, p.Synchronizing)
		f.order.Started++
		f.order.Head++
	}
	for rank := s.FirstSleeper(); rank >= 0; rank = s.NextSleeper(rank) {
		c.WakeLater(s.Procs[rank])
	}
	if result := c.Leave(); done {
		return result
	}
	return core.Miss
}

// buffers are the addresses of a call. A schedule's ranges lie within them, since the
// call has the key of the one that the schedule was made for.
type buffers struct{ send, recv unsafe.Pointer }

func (b buffers) at(r *Range) unsafe.Pointer {
	if r.InRecv {
		return unsafe.Add(b.recv, r.Offset)
	}
	return unsafe.Add(b.send, r.Offset)
}

// bytes takes a range that is not empty. Unlike unsafe.Slice, it has no path that panics.
func (b buffers) bytes(r *Range) []byte { return (*[MaxBlock]byte)(b.at(r))[:r.Size:r.Size] }

// Each look at a reader's acknowledgement slows that reader, so a writer that has run
// out of room looks only once in so many turns.
const turnsPerAck = 32

// post publishes this rank's data, and reports false if there is no room for it.
func (p *Schedule) post(c *core.Core, round Round, b buffers) bool {
	if len(p.Parts) == 0 || p.Segment.Posted(round) {
		return true
	}
	for turn := 0; ; turn++ {
		if turn%turnsPerAck == 0 {
			if room := p.Segment.Reserve(round, p.Pitch*len(p.Parts)); room != nil {
				p.copyIn(room, b)
				p.Segment.Publish(round, p.Header, p.Digest, 0)
				return true
			}
		}
		if !c.Spin(turn) {
			return false
		}
	}
}

func (p *Schedule) copyIn(room []byte, b buffers) {
	for i := range p.Parts {
		if part := &p.Parts[i]; part.Size > 0 {
			cpu.Overwrite(room[i*p.Pitch:], b.bytes(part))
		}
	}
}

// await reports whether all sources have posted, and just what the schedule expects.
func (p *Schedule) await(c *core.Core, round Round) bool {
	s, turn := p.Segment, 0
	for i := range p.Sources {
		source := &p.Sources[i]
		if source.Rank == s.Rank {
			continue
		}
		cell := s.Cell(round, source.Rank)
		for ; !cell.Arrived(round); turn++ {
			if !c.Spin(turn) {
				return false
			}
		}
		if cell.Header != p.Header || cell.Digest != source.Digest || cell.storage == zeroCopy {
			return false
		}
	}
	return s.Overlapped() < 0
}

func (p *Schedule) data(round Round, source *Source) []byte {
	return p.Segment.Data(p.Segment.Cell(round, source.Rank), source.Rank)[source.Offset:]
}

func (p *Schedule) copyOut(round Round, b buffers) {
	if p.OwnSrc.Size > 0 {
		cpu.Overwrite(b.bytes(&p.OwnDst), b.bytes(&p.OwnSrc))
	}
	for i := range p.Sources {
		if source := &p.Sources[i]; source.Data.Size > 0 {
			cpu.Overwrite(b.bytes(&source.Data), p.data(round, source))
		}
	}
}

func (p *Schedule) reduce(round Round, b buffers) {
	for i := range p.Merges {
		m := &p.Merges[i]
		p.key.Kernel.Apply(p.operand(m.Dst, round, b), p.operand(m.Left, round, b), p.operand(m.Right, round, b), p.Result.Size)
	}
}

// operand returns the memory that an index of a [Merge] stands for.
func (p *Schedule) operand(i int, round Round, b buffers) unsafe.Pointer {
	switch n := len(p.Sources); {
	case i == n:
		return b.at(&p.Result)
	case i > n:
		return unsafe.Pointer(&p.Scratch[(i-n-1)*p.Result.Size])
	case p.Sources[i].Rank == p.Segment.Rank:
		return b.at(&p.Sources[i].Data)
	}
	return unsafe.Pointer(&p.data(round, &p.Sources[i])[0])
}
