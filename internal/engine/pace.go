package engine

import "time"

// A poller that finds nothing spins, then yields, then sleeps.
const (
	yieldAfter = 20 * time.Microsecond
	// crowdedSpin is short, since a rank that was asleep may come to want the CPU.
	crowdedSpin = 4 * time.Microsecond
	// sleepAfter makes the cost of waking, some 10 µs, a small part of the wait.
	sleepAfter = time.Millisecond

	// preemptedWait outlasts the time slice of a stranger that has a peer's CPU. If this
	// rank slept, the kernel would bring the peer here, and the two would stay together.
	preemptedWait = 8 * time.Millisecond

	// When ranks share CPUs, time passes while others work, so yields are counted.
	crowdedYields = 200
	// crowdedSwitches take as much time from the other ranks as sleeping and waking would.
	crowdedSwitches = 16

	// switchTime is more than a yield takes if no other thread wants the CPU.
	switchTime = 1500 * time.Nanosecond
	// So many yields in a row are not an interrupt or the runtime's own threads.
	telltaleYields = 3
)

// A pace decides how long a poller spins and yields. It reads no clock.
//
// It starts from the count of ranks and CPUs, and then believes its yields. The kernel
// may put two ranks on one CPU although there are enough, and in a crowd all but a
// few may be asleep.
type pace struct {
	crowded bool // the ranks outnumber the CPUs
	// sharesCPU says that spinning would keep the CPU from a peer.
	sharesCPU bool
	// bulky says that the ranks of the present wait take turns at long copies. Sleepers
	// would be woken after each.
	bulky     bool
	surprises int // the yields in a row that went against crowded
}

// patience measures how long a poller has found nothing.
type patience struct {
	spins, courtesies int
	yields, switches  int // all, and those that let another thread run
	moves             int // the polls that found something, which outlast a renewal
	since             time.Duration
	nudged            bool
	// strangers says that the host was busy with others at sleepAfter, when it was asked.
	asked, strangers bool
}

func newPace(crowded bool) pace { return pace{crowded: crowded, sharesCPU: crowded} }

// keepsSpinning reports whether a poller that has waited so long should not yet yield.
func (c *pace) keepsSpinning(waited time.Duration) bool {
	return !c.sharesCPU && (waited < crowdedSpin || waited < yieldAfter && !c.crowded)
}

// staysAwake learns from how long a yield took, and reports whether to poll again.
func (c *pace) staysAwake(p *patience, waited, took time.Duration) bool {
	// With CPUs enough, a whole time slice went to a stranger, which is the Yielder's concern.
	switched := took >= switchTime && (c.crowded || took <= timeSlice)
	if c.surprises++; switched == c.crowded {
		c.surprises = 0
	}
	c.sharesCPU = c.crowded != (c.surprises >= telltaleYields)
	if p.yields++; switched {
		p.switches++
	}
	if c.crowded {
		return p.yields < crowdedYields && (p.switches < crowdedSwitches || c.bulky)
	}
	return waited < sleepAfter || p.strangers && waited < preemptedWait
}
