package observe

import (
	"cmp"
	"slices"

	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/core/match"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/observe/diagnose"
	"github.com/covey-mpi/covey/internal/observe/place"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
)

// Bounds on what a status lists.
const (
	listedWaits      = 64
	listedOperations = 3
	listedMessages   = 2
	searchedMessages = 4096
)

// An Inspection is what an engine knows of its rank's status. Stuck speaks only of the engine.
type Inspection struct {
	diagnose.Status
	// Callers counts the calls of the program that wait.
	Callers int
	// Watched says that Done channels are open, and Channels is a wait for those.
	Watched  bool
	Channels diagnose.Wait
}

type inspector struct {
	Inspection
	engine  protocol.Locked
	checker *checker // may be nil
}

// Inspect describes an engine. A brief inspection does not disturb one at work.
func Inspect(e *protocol.Engine, depth diagnose.Depth) Inspection {
	in := inspector{checker: protocol.ObserverOf[*checker](e)}
	in.Process, in.State = processOf(e, e.Self()), diagnose.Communicating
	e.WithLock(depth == diagnose.Full, func(l progress.Locked) {
		in.engine = e.Locked(l)
		activity := l.Activity()
		if in.summarise(&activity); depth == diagnose.Full {
			in.describe(&activity)
		}
	})
	return in.Inspection
}

func processOf(e *protocol.Engine, proc group.Proc) diagnose.Process {
	id := e.Identify(proc)
	return diagnose.Process{Job: id.Job, Rank: int(id.Rank)}
}

// summarise accounts for what the rank does and has done, and for its frames.
func (in *inspector) summarise(a *progress.Activity) {
	for _, w := range a.Waits {
		if w.Site != (place.Site{}) {
			in.Callers++
		}
	}
	if len(a.Waits) > 0 {
		in.State = diagnose.Waiting
	} else if !a.Polling {
		in.State = diagnose.Running
	}
	in.Stuck, in.Watched, in.Channels.Place.Call = a.Stuck, a.Watched, diagnose.DoneCall
	e := in.engine.Engine()
	in.Moves, in.Flow, in.Knows = a.Moves, map[uint64]uint32{}, e.OtherJobs()
	for p := range in.engine.Peers() {
		sent, received := p.Counts()
		in.Moves += uint64(sent) + uint64(received)
		in.Flow[e.Identify(p.Proc).Job] += sent - received
	}
}

func (in *inspector) describe(a *progress.Activity) {
	in.Waits = make([]diagnose.Wait, min(len(a.Waits), listedWaits))
	for i := range in.Waits {
		in.Waits[i].Site, in.Waits[i].For = a.Waits[i].Site, a.Waits[i].For
	}
	var pending diagnose.Wait
	var receives []*protocol.Transfer
	for op := range in.engine.Operations() {
		if op.Ready() {
			continue
		}
		c, t := protocol.ContextOf(op.Context()), in.engine.Transfer(op)
		waits, awaited := a.WaitsFor(op)
		own := c != nil && c.User()
		if own && op.Kind == core.Sending {
			in.Sending++
		}
		if own && t != nil && t.Unmatched() {
			if in.Posted++; awaited && len(receives) < listedWaits {
				receives = append(receives, t)
			}
		}
		switch {
		case awaited:
			for _, i := range waits {
				if i < len(in.Waits) {
					in.list(&in.Waits[i], op)
				}
			}
		case op.Watched():
			in.list(&in.Channels, op)
		case own || op.Kind == core.Running:
			in.list(&pending, op)
		}
	}
	in.Pending = pending.Operations
	in.describeUnexpected(receives)
}

func (in *inspector) list(w *diagnose.Wait, op *progress.Operation) {
	if len(w.Operations) < listedOperations {
		w.Operations = append(w.Operations, in.operationOf(op))
	} else {
		w.More++
	}
}

func (in *inspector) operationOf(op *progress.Operation) (described diagnose.Operation) {
	if r := in.checker.recordOf(op); r != nil {
		described.Site, described.Forced = r.site, r.forced
	}
	c := protocol.ContextOf(op.Context())
	switch {
	case c == nil || op.Kind == core.Custom:
		return described
	case op.Kind == core.Running:
		described.Kind, described.Comm = diagnose.Collective, in.communicatorOfCollective(c)
		return described
	case !c.User():
		described.Kind = diagnose.Exchange
	case op.Kind == core.Sending:
		described.Kind = diagnose.Send
	default:
		described.Kind = diagnose.Receive
	}
	described.Peer.Rank, described.Tag, described.Comm = diagnose.Any, max(op.Status.Tag, diagnose.Any), communicatorOf(c)
	if op.Status.Source >= 0 {
		described.Peer = processOf(c.Engine(), c.Peers().Proc(op.Status.Source))
	}
	return described
}

// communicatorOf describes the program's communicator whose context c is, if any.
func communicatorOf(c *protocol.Context) (described diagnose.Communicator) {
	if owner, ok := c.Owner.(interface{ Name() string }); ok && c.User() {
		described.Name, described.Size = owner.Name(), c.Size()
	}
	return described
}

// communicatorOfCollective describes the communicator whose collectives use the subcontext c.
func (in *inspector) communicatorOfCollective(c *protocol.Context) (described diagnose.Communicator) {
	base := in.engine.Contexts()[c.ID().Base()]
	if base == nil {
		return described
	}
	if described = communicatorOf(base); base.Peers() != c.Peers() {
		return described // It has two groups.
	}
	described.ID = uint32(base.PeerID(0))
	for _, proc := range c.Peers().All() {
		p, spans := processOf(c.Engine(), proc), described.Members
		if last := len(spans) - 1; last >= 0 && spans[last].Job == p.Job && spans[last].Rank+spans[last].Count == p.Rank {
			spans[last].Count++
		} else {
			described.Members = append(spans, diagnose.Span{Process: p, Count: 1})
		}
	}
	return described
}

// describeUnexpected counts the program's messages, and lists those that differ
// least from some receives.
func (in *inspector) describeUnexpected(receives []*protocol.Transfer) {
	type candidate struct {
		entry    match.Entry
		context  *protocol.Context
		distance int
	}
	var candidates []candidate
	queue := in.engine.Unexpected()
	for entry := queue.First(); entry != 0; entry = queue.Next(entry) {
		c := in.engine.Contexts()[protocol.ContextID(queue.Key(entry).Context)]
		if c == nil || !c.User() {
			continue
		}
		if in.Unexpected++; len(candidates) < searchedMessages {
			candidates = append(candidates, candidate{entry, c, distance(queue.Key(entry), queue.Message(entry).From, receives)})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.distance, b.distance) })
	for _, found := range candidates[:min(len(candidates), listedMessages)] {
		m := queue.Message(found.entry)
		in.Unreceived = append(in.Unreceived, diagnose.Operation{
			Kind: diagnose.Message, Peer: processOf(in.engine.Engine(), m.From), Tag: int(queue.Key(found.entry).Tag),
			Comm: communicatorOf(found.context), Sender: in.checker.sender(m.From, m.Stamp),
		})
	}
}

// distance counts in how many of communicator, source and tag a message differs
// from the closest of some receives.
func distance(envelope match.Key, from group.Proc, receives []*protocol.Transfer) int {
	least := 3
	for _, t := range receives {
		n := 0
		for _, differs := range [...]bool{
			uint32(t.Context.ID()) != envelope.Context,
			t.Status.Source >= 0 && t.Context.Peers().Proc(t.Status.Source) != from,
			t.Status.Tag >= 0 && t.Status.Tag != int(envelope.Tag),
		} {
			if differs {
				n++
			}
		}
		least = min(least, n)
	}
	return least
}
