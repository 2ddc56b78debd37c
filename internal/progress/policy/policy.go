// Package policy decides what a poller does when it finds nothing: it spins, then yields
// the CPU, and then sleeps. [State.Next] is a pure function of a state and an event. It reads
// no clock and makes no system call, so scripted traces can test it.
//
// The policy starts from the count of ranks and CPUs, and then learns from how long its
// yields take. The kernel may put two ranks on one CPU although there are enough, and on
// an oversubscribed host all but a few ranks may be asleep.
package policy

import "time"

const (
	yieldAfter = 20 * time.Microsecond
	// oversubscribedSpin is short, since a rank that was asleep may come to want the CPU.
	oversubscribedSpin = 4 * time.Microsecond
	// wakePeersAfter is long enough that a peer which is merely late is left alone.
	wakePeersAfter = 150 * time.Microsecond
	// SleepAfter makes the cost of waking, some 10 µs, a small part of the wait.
	SleepAfter = time.Millisecond
	// loadedSleepAfter outlasts the time slice of another program that has a peer's CPU. If
	// this rank slept, the kernel would bring the peer here, and the two would stay together.
	loadedSleepAfter = 8 * time.Millisecond

	// On an oversubscribed host time passes while other ranks work, so yields are counted.
	oversubscribedYields = 200
	// oversubscribedSwitches take as much time from the other ranks as sleeping and waking would.
	oversubscribedSwitches = 16

	// switchTime is more than a yield takes if no other thread wants the CPU.
	switchTime = 1500 * time.Nanosecond
	timeSlice  = time.Millisecond
	// So many unexpected yields in a row are not an interrupt or the runtime's own threads.
	convincingYields = 3

	// A yield to goroutines wakes an idle thread, so it is the rarer kind.
	yieldsPerGosched = 128
	// goroutineYields come first if another goroutine may need the thread.
	goroutineYields = 64

	// hintedSpins take about as long as a few switches on another CPU.
	hintedSpins = 128

	testsPerYield, testsPerWake = 256, 1024
)

// A Host is what a rank knows of its host at the start.
type Host struct {
	// Ranks is how many of the job's are on it.
	Ranks int
	// Oversubscribed says that they outnumber the CPUs.
	Oversubscribed bool
	// InProcess says that they are goroutines of one process.
	InProcess bool
}

// State is what a rank has learnt from its waits.
type State struct {
	Host
	// SharesCPU says that spinning would keep the CPU from a peer.
	SharesCPU  bool
	unexpected int // the yields in a row that went against Oversubscribed
	contention contention
	migration  migration
}

// New returns the state of a rank that has not waited yet.
func New(host Host) State { return State{Host: host, SharesCPU: host.Oversubscribed} }

// A Wait is a run of futile polls. It starts as the zero value.
type Wait struct {
	since            time.Duration
	goroutineYields  int
	hintedSpins      int
	yields, switches int // all, and those that let another thread run
	wokePeers        bool
	// loaded says that other programs wanted the CPUs at SleepAfter, when that was read.
	readLoad, loaded bool
}

// Spinning reports whether the wait has yet to yield the CPU.
func (w *Wait) Spinning() bool { return w.yields == 0 }

// A Kind says what has happened.
type Kind uint8

// The kinds of event.
const (
	FoundNothing Kind = iota // a poll was futile
	Yielded                  // the poller has done a Yield
	Migrated                 // it has done a Migrate
	Woke                     // it has slept
)

// Hints is a set of things that a task knows of the ranks that it waits for.
type Hints uint8

// The hints.
const (
	// LongCopies says that they take turns at long copies, after each of which a sleeper would have to be woken.
	LongCopies Hints = 1 << iota
	// AwaitsOtherCPUs says that they all run on other CPUs, and that those on this one wait
	// for them too. A yield would then only delay this rank.
	AwaitsOtherCPUs
)

// An Event is something that has happened to a poller, with what it measured.
type Event struct {
	Kind Kind
	// Now is positive, and never goes back.
	Now time.Duration
	// Took is how long a yield took.
	Took time.Duration
	// CPU is the poller's, and Runnable the number of threads that want one. They cost a
	// system call, so they are set only if [State.Needs] says so.
	CPU, Runnable int
	// OtherWaiters says that other goroutines have waited lately.
	OtherWaiters bool
	Hints        Hints
	// Moved says that a Migrate changed the CPU.
	Moved bool
}

// An Action is a set of things to do, in the order below. Then the caller polls again, unless it sleeps.
type Action uint8

// The actions. The zero value is to go on spinning.
const (
	// WakePeers wakes those that have left urgent frames unread.
	WakePeers Action = 1 << iota
	// Yield offers the CPU to other threads, or with ToGoroutines to goroutines. A Yielded event must follow.
	Yield
	// ToGoroutines without Yield needs no event.
	ToGoroutines
	// Migrate moves the thread to the CPU of its rank. A Migrated event must follow.
	Migrate
	// Sleep ends the wait. A Woke event follows.
	Sleep
)

// Needs reports which of its costly fields an event must have.
func (s *State) Needs(w *Wait, e *Event) (cpu, runnable bool) {
	switch e.Kind {
	case FoundNothing:
		return e.Now < s.contention.until, false
	case Yielded:
		long := e.Took >= timeSlice
		return long, long && s.contentionNeedsLoad(e) || s.mustReadLoad(w, e)
	default:
		return false, false
	}
}

// Next returns what to do after an event, and advances the state and the wait. It depends on
// nothing else. w may be nil for Woke.
func (s *State) Next(w *Wait, e *Event) Action {
	switch s.contention.observe(e); e.Kind {
	case FoundNothing:
		return s.afterPoll(w, e)
	case Yielded:
		return s.afterYield(w, e)
	case Migrated:
		s.migration.finish(e)
	case Woke:
	}
	return 0
}

func (s *State) afterPoll(w *Wait, e *Event) (action Action) {
	if e.OtherWaiters && w.goroutineYields < goroutineYields {
		// Another goroutine, which the peer may be waiting for, is likely to need this thread.
		w.goroutineYields++
		return ToGoroutines
	}
	if e.Hints&AwaitsOtherCPUs != 0 && w.hintedSpins < hintedSpins {
		w.hintedSpins++
		return 0
	}
	if w.since == 0 {
		w.since = e.Now
	}
	waited := e.Now - w.since
	switch {
	case !s.SharesCPU && (waited < oversubscribedSpin || waited < yieldAfter && !s.Oversubscribed):
		return 0
	case s.contention.holds(e):
		return Sleep
	case waited > wakePeersAfter && !w.wokePeers && !s.Oversubscribed:
		w.wokePeers, action = true, WakePeers
	}
	if s.InProcess || (w.yields+1)%yieldsPerGosched == 0 {
		action |= ToGoroutines
	}
	return action | Yield
}

func (s *State) mustReadLoad(w *Wait, e *Event) bool {
	return e.Now-e.Took-w.since >= SleepAfter && !w.readLoad && !s.Oversubscribed
}

func (s *State) afterYield(w *Wait, e *Event) (action Action) {
	if e.Took >= timeSlice && s.mayBeContended(e) {
		s.contention.suspect(e)
	}
	if s.migration.due(&s.Host, e) {
		action = Migrate
	}
	if s.mustReadLoad(w, e) {
		w.readLoad, w.loaded = true, e.Runnable > s.Ranks
	}

	// With CPUs enough, a whole time slice went to a thread that computes, and not to a peer.
	switched := e.Took >= switchTime && (s.Oversubscribed || e.Took <= timeSlice)
	if s.unexpected++; switched == s.Oversubscribed {
		s.unexpected = 0
	}
	s.SharesCPU = s.Oversubscribed != (s.unexpected >= convincingYields)
	if w.yields++; switched {
		w.switches++
	}
	if !s.staysAwake(w, e) {
		action |= Sleep
	}
	return action
}

func (s *State) staysAwake(w *Wait, e *Event) bool {
	if s.Oversubscribed {
		return w.yields < oversubscribedYields && (w.switches < oversubscribedSwitches || e.Hints&LongCopies != 0)
	}
	waited := e.Now - e.Took - w.since
	return waited < SleepAfter || w.loaded && waited < loadedSleepAfter
}

// AfterTests returns what to do after so many futile tests in a row. A loop of tests
// is a wait too, but it cannot sleep, and its yields need no event.
func (s *State) AfterTests(n uint) (action Action) {
	if n%testsPerWake == 0 {
		action = WakePeers
	}
	if s.SharesCPU || n%testsPerYield == 0 {
		if action |= Yield; s.InProcess {
			action |= ToGoroutines
		}
	}
	return action
}
