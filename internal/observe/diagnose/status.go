// Package diagnose explains jobs that make no progress. Each rank describes itself in a
// [Status]. A [Watcher], which runs in the launcher, in rank 0 or beside in-process ranks,
// compares these to find a deadlock, and [Table] and [StackList] show them to "covey ps".
package diagnose

import (
	"time"

	"github.com/covey-mpi/covey/internal/observe/place"
)

// A Depth says how much a rank tells of itself.
type Depth uint8

// The depths.
const (
	Brief  Depth = iota // only whether it is stuck
	Full                // also what it waits for, and where
	Stacks              // only its state, and where each of its goroutines or threads is
)

// A State is what a rank is doing. The launcher has further states for ranks that do not
// answer.
type State string

// The states that a rank reports.
const (
	Running       State = "running"       // the program's own code
	Communicating State = "communicating" // in a call that has not waited for long
	Waiting       State = "waiting"
	Finalised     State = "finalised" // and waiting for the other ranks to be
)

// NoAnswer is the state of a rank that a [Table] has waited for in vain, for ReplyTimeout.
const (
	NoAnswer     State = "no answer"
	ReplyTimeout       = 2 * time.Second
)

// A Process is a rank of a job.
type Process struct {
	Job  uint64
	Rank int
}

// A Status is a rank's account of itself at one moment.
type Status struct {
	Process
	State State

	// Stuck says that every thread of the rank waits, with no deadline and no work left.
	Stuck bool `json:",omitempty"`
	// Alone says that it has no goroutine, thread or timer outside its waits.
	Alone bool `json:",omitempty"`
	// Certain says that only a message can wake it.
	Certain bool `json:",omitempty"`
	// Expecting says that a timer, a signal or a connection may wake it.
	Expecting bool `json:",omitempty"`
	// Supervised says that its main function may be what waits for one of those.
	Supervised bool `json:",omitempty"`
	// Moves grows whenever the rank does anything.
	Moves uint64 `json:",omitempty"`
	// Flow is the frames that it has sent to each job, less those it has had from it.
	Flow map[uint64]uint32 `json:",omitempty"`
	// Knows lists the other jobs that it is connected to.
	Knows []uint64 `json:",omitempty"`

	// The numbers of its posted receives, unexpected messages and unfinished sends.
	Posted, Unexpected, Sending int `json:",omitempty"`

	Waits []Wait `json:",omitempty"`
	// Pending is some of its unfinished operations that no wait is for just now.
	Pending []Operation `json:",omitempty"`
	// Unreceived is the few waiting messages that come closest to its receives.
	Unreceived []Operation `json:",omitempty"`
	Stacks     []Stack     `json:",omitempty"`

	// The launcher fills in these, or the survey. Spawn is 0 for the first job, and counts the others.
	Spawn int    `json:",omitempty"`
	Host  string `json:",omitempty"`
	PID   int    `json:",omitempty"`
}

// A Wait is a call that has not returned.
type Wait struct {
	Origin
	For time.Duration
	// Operations is the first few of those that it waits for, and More counts the rest.
	Operations []Operation `json:",omitempty"`
	More       int         `json:",omitempty"`
}

// An Origin is where a call was made. The engine gives the site, and
// [Status.Resolve] the place.
type Origin struct {
	Site  place.Site  `json:"-"`
	Place place.Place `json:",omitzero"`
}

// A Kind is what an operation does.
type Kind uint8

// The kinds.
const (
	Other      Kind = iota // such as a generalised request
	Receive                // or a probe
	Send                   // until it is received
	Collective             // with the Members of its communicator
	Exchange               // a message of the library's own, with Peer
	Message                // one that has arrived
)

// Any stands for any rank or any tag.
const Any = -1

// An Operation is a request, or a message that has arrived.
type Operation struct {
	Kind Kind
	Origin
	Peer Process
	Tag  int
	Comm Communicator
	// Forced says that only check mode makes this send wait for its receive.
	Forced bool `json:",omitempty"`
	// Sender is the call that sent a message, which only check mode knows.
	Sender string `json:",omitempty"`
}

// A Communicator is that of an operation. Its Size is 0 if it is the library's own.
type Communicator struct {
	Name string `json:",omitempty"`
	Size int    `json:",omitempty"`
	// ID and the first of the Members tell it from all others. Only a collective
	// of one group has them.
	ID      uint32 `json:",omitempty"`
	Members []Span `json:",omitempty"`
}

// A Span is Count consecutive ranks, from a process on.
type Span struct {
	Process
	Count int
}

// Resolve names the sites in s. That may be slow, so the engine leaves it undone.
func (s *Status) Resolve() {
	resolve := func(operations []Operation) {
		for i := range operations {
			operations[i].resolve()
		}
	}
	for i := range s.Waits {
		s.Waits[i].resolve()
		resolve(s.Waits[i].Operations)
	}
	resolve(s.Pending)
}

func (o *Origin) resolve() {
	if o.Site != (place.Site{}) {
		o.Place = o.Site.Place()
	}
}
