package coll

import "github.com/covey-mpi/covey/internal/cpu"

// While a rank watches the board by itself it does not poll for messages, so it
// soon leaves the wait to the engine: after some 10 µs, or a few turns on a shared CPU.
const (
	hurryPolls  = 512
	hurryYields = 8
	// A rank looks up its CPU once in so many collectives, since that is a system call.
	cpuPeriod = 16
)

// hurry runs a blocking collective that needs no messages without the engine, and
// so without its lock. It reports false if the engine must take over.
func (o *operation) hurry() (done bool) {
	if o.seq == o.turn.nextClaim {
		return false
	}
	if o.admit(); o.messages || o.err != nil {
		return false
	}
	for ; o.next < len(o.steps); o.next++ {
		if s := &o.steps[o.next]; s.do != doRelay {
			o.compute(s)
		} else if !o.hurryRelay() {
			return false
		}
	}
	o.reset()
	// Nothing can have been started or freed meanwhile, so nobody needs telling.
	cpu.Release(&o.turn.served, o.seq+1)
	return true
}

func (o *operation) hurryRelay() (done bool) {
	b := o.relay.board
	for polls, yields := 0, 0; ; {
		switch moved, finished := o.advanceRelay(); {
		case o.err != nil:
			return false
		case finished:
			return true
		case moved:
			polls, yields = 0, 0
		case !b.crowded && polls < hurryPolls:
			polls++
			cpu.Pause()
		case !b.crowded || yields == hurryYields || o.turn.team.local.Engine().InProcess():
			return false
		case polls < hurryPolls/2 && (polls > 0 || o.awaitsOnlyOtherCPUs()):
			polls++
			cpu.Pause()
		default:
			yields++
			cpu.Yield()
		}
	}
}

// awaitsOnlyOtherCPUs reports whether all ranks that share this one's CPU have
// posted in a round that all must post in. Yielding to them would be in vain.
func (o *operation) awaitsOnlyOtherCPUs() bool {
	r, b := &o.relay, o.relay.board
	cpus := b.notes.cpus[:b.size]
	here := cpus[b.rank].Load()
	if here == 0 || o.seq%cpuPeriod == 0 {
		if now := int32(cpu.Current() + 1); now != here {
			here = now
			cpus[b.rank].Store(now)
		}
	}
	if !r.everyoneHeard || r.reading.round == r.posting.round {
		return false
	}
	t := r.base + ticket(r.reading.round)
	for _, s := range r.passes[r.reading.pass].from[r.arrived:] {
		if there := cpus[s.rank].Load(); (there == here || there == 0) && s.rank != b.rank && b.find(t, s.rank) == nil {
			return false
		}
	}
	return true
}
