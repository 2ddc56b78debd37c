package engine

import (
	"cmp"
	"slices"

	"github.com/covey-mpi/covey/internal/core/match"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/observe/diagnose"
	"github.com/covey-mpi/covey/internal/observe/place"
)

// Bounds on what a status lists.
const (
	listedWaits      = 64
	listedOperations = 3
	listedMessages   = 2
	searchedMessages = 4096
)

// watch is what the engine notes, off the path of any message, for [Engine.Inspect].
type watch struct {
	sleeps    uint64
	slept     chan struct{} // nil until [Engine.Sleeps] is called
	deadlines int           // waits that will end by themselves
}

func (w *watch) noteSleep() {
	w.sleeps++
	select {
	case w.slept <- struct{}{}:
	default:
	}
}

// Sleeps returns a channel that holds a value whenever the engine has gone to
// sleep on unfinished work since it was last read.
func (e *Engine) Sleeps() <-chan struct{} {
	e.lock()
	defer e.unlock()
	if e.watch.slept == nil {
		e.watch.slept = make(chan struct{}, 1)
	}
	return e.watch.slept
}

// whereabouts are those of a waiter, known once it has waited for a while.
type whereabouts struct {
	site    place.Site
	located bool
}

// locate notes the site of a waiter that is about to park. One that only makes
// way for another poller does not pay for that.
func (e *Engine) locate(w *waiter) {
	if w.since == 0 {
		w.whereabouts = whereabouts{}
	}
	if !w.located && (e.background.armed || w.since != 0 && now()-w.since >= sleepAfter) {
		w.whereabouts = whereabouts{place.Here(), true}
	}
}

func (w *watch) endDeadline() { w.deadlines-- }

// Expose says that the messages of c are the program's own, and not the library's.
func (c *Context) Expose() {
	c.exposed, c.observed = true, c.engine.config.Settings.Check || c.engine.Trace() != nil
}

// An Inspection is what an engine knows of its rank's status. Stuck speaks only of the engine.
type Inspection struct {
	diagnose.Status
	// Callers counts the calls of the program that wait.
	Callers int
	// Watched says that Done channels are open, and Channels is a wait for those.
	Watched  bool
	Channels diagnose.Wait
}

// Inspect describes the engine. A brief inspection does not disturb one at work.
func (e *Engine) Inspect(depth diagnose.Depth) Inspection {
	in := Inspection{Status: diagnose.Status{Process: e.process(e.Self()), State: diagnose.Communicating}}
	if depth == diagnose.Full {
		e.lock()
	} else if !e.tryLock() {
		return in
	}
	defer e.unlock()
	idle := e.waiting.poller == nil && !e.background.serving
	waiters := e.longWaiters()
	for _, w := range waiters {
		if !w.located && w.parked {
			e.unpark(w) // It notes its site when it parks again.
			idle = false
		}
		if w.site != (place.Site{}) {
			in.Callers++
		}
	}
	if len(waiters) > 0 {
		in.State = diagnose.Waiting
	} else if e.waiting.poller == nil {
		in.State = diagnose.Running
	}
	in.Stuck = idle && e.watch.deadlines == 0 && e.broken == nil && len(e.busy)+len(e.transfers) == 0
	in.Watched, in.Channels.Place.Call = e.background.watchers > 0, diagnose.DoneCall
	e.tally(&in.Status)
	if depth == diagnose.Full {
		e.describe(&in, waiters)
	}
	return in
}

// Settle handles what has arrived for an engine that nobody polls, and reports
// whether there was nothing.
func (e *Engine) Settle() bool {
	if !e.tryLock() {
		return false
	}
	defer e.unlock()
	if e.waiting.poller != nil || e.background.serving {
		return false
	}
	if !e.inBackground(e.progress) {
		return true
	}
	e.watch.sleeps++
	e.takeOver()
	return false
}

// longWaiters returns the waiters that have parked, from the oldest on.
func (e *Engine) longWaiters() (waiters []*waiter) {
	if w := e.waiting.poller; w != nil && w.since != 0 && !w.parked {
		waiters = append(waiters, w)
	}
	for w := e.waiting.lastParked; w != nil; w = w.prev {
		waiters = append(waiters, w)
	}
	slices.SortFunc(waiters, func(a, b *waiter) int { return cmp.Compare(a.since, b.since) })
	return waiters
}

func (e *Engine) process(proc group.Proc) diagnose.Process {
	id := e.Identify(proc)
	return diagnose.Process{Job: id.Job, Rank: int(id.Rank)}
}

// tally accounts for what the rank has done, and for its frames.
func (e *Engine) tally(s *diagnose.Status) {
	s.Moves, s.Flow = e.finished+e.watch.sleeps+uint64(e.waiting.futile), map[uint64]uint32{}
	for _, p := range e.peers {
		if p != nil && p.lost == nil {
			sent, received := p.link.Tally()
			s.Moves += uint64(sent) + uint64(received)
			s.Flow[e.Identify(p.proc).Job] += sent - received
		}
	}
	e.directory.mu.Lock()
	defer e.directory.mu.Unlock()
	for _, id := range e.directory.identities {
		if !slices.Contains(s.Knows, id.Job) {
			s.Knows = append(s.Knows, id.Job)
		}
	}
}

func (e *Engine) describe(in *Inspection, waiters []*waiter) {
	in.Waits = make([]diagnose.Wait, min(len(waiters), listedWaits))
	waits := map[*waiter]*diagnose.Wait{}
	for i := range in.Waits {
		w := waiters[i]
		in.Waits[i].Site, in.Waits[i].For, waits[w] = w.site, now()-w.since, &in.Waits[i]
	}
	var pending diagnose.Wait
	var receives []*request
	for r := range e.requests.all() {
		if r.ready() {
			continue
		}
		own := r.context.exposed
		if own && r.kind == Sending {
			in.Sending++
		}
		if own && r.awaits&eventMatch != 0 {
			in.Posted++
			if r.waiter != nil && len(receives) < listedWaits {
				receives = append(receives, r)
			}
		}
		switch {
		case r.waiter != nil:
			e.list(waits[r.waiter], r)
			for _, w := range r.others {
				e.list(waits[w], r)
			}
		case r.extras != nil && r.done != nil:
			e.list(&in.Channels, r)
		case own || r.kind == Running:
			e.list(&pending, r)
		}
	}
	in.Pending = pending.Operations
	e.describeUnexpected(&in.Status, receives)
}

// list adds an operation to a wait, which may be nil.
func (e *Engine) list(w *diagnose.Wait, r *request) {
	switch {
	case w == nil:
	case len(w.Operations) < listedOperations:
		w.Operations = append(w.Operations, e.operationOf(r))
	default:
		w.More++
	}
}

func (e *Engine) operationOf(r *request) diagnose.Operation {
	c := r.context
	var op diagnose.Operation
	if r.extras != nil && r.audit != nil {
		op.Site, op.Forced = r.audit.site, r.audit.forced
	}
	switch {
	case c.peers == nil || r.kind == Custom:
		return op
	case r.kind == Running:
		op.Kind, op.Comm = diagnose.Collective, e.teamOf(c)
		return op
	case !c.exposed:
		op.Kind = diagnose.Exchange
	case r.kind == Sending:
		op.Kind = diagnose.Send
	default:
		op.Kind = diagnose.Receive
	}
	op.Peer.Rank, op.Tag, op.Comm = diagnose.Any, max(r.status.Tag, diagnose.Any), c.communicator()
	if r.status.Source >= 0 {
		op.Peer = e.process(c.peers.Proc(r.status.Source))
	}
	return op
}

// communicator describes the program's communicator whose context c is, if any.
func (c *Context) communicator() (described diagnose.Communicator) {
	if owner, ok := c.Owner.(interface{ Name() string }); ok && c.exposed {
		described.Name, described.Size = owner.Name(), c.Size()
	}
	return described
}

// teamOf describes the communicator whose collectives use the plane c.
func (e *Engine) teamOf(c *Context) (described diagnose.Communicator) {
	base := e.contexts[c.id-c.id%Planes]
	if base == nil {
		return described
	}
	if described = base.communicator(); base.peers != c.peers {
		return described // It has two groups.
	}
	described.ID = uint32(base.PeerID(0))
	for _, proc := range c.peers.All() {
		p, spans := e.process(proc), described.Members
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
func (e *Engine) describeUnexpected(s *diagnose.Status, receives []*request) {
	type candidate struct {
		entry    match.Entry
		distance int
	}
	var candidates []candidate
	for entry := e.unexpected.First(); entry != 0; entry = e.unexpected.Next(entry) {
		envelope := e.unexpected.Key(entry)
		if c := e.contexts[ContextID(envelope.Context)]; c == nil || !c.exposed {
			continue
		}
		if s.Unexpected++; len(candidates) < searchedMessages {
			candidates = append(candidates, candidate{entry, distance(envelope, e.unexpected.Value(entry).from, receives)})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.distance, b.distance) })
	for _, found := range candidates[:min(len(candidates), listedMessages)] {
		envelope, m := e.unexpected.Key(found.entry), e.unexpected.Value(found.entry)
		s.Unreceived = append(s.Unreceived, diagnose.Operation{
			Kind: diagnose.Message, Peer: e.process(m.from), Tag: int(envelope.Tag),
			Comm: e.contexts[ContextID(envelope.Context)].communicator(), Sender: e.auditor.sender(m.from, m.stamp),
		})
	}
}

// distance counts in how many of communicator, source and tag a message differs
// from the closest of some receives.
func distance(envelope match.Key, from group.Proc, receives []*request) int {
	least := 3
	for _, r := range receives {
		n := 0
		for _, differs := range [...]bool{
			uint32(r.context.id) != envelope.Context,
			r.status.Source >= 0 && r.context.peers.Proc(r.status.Source) != from,
			r.status.Tag >= 0 && r.status.Tag != int(envelope.Tag),
		} {
			if differs {
				n++
			}
		}
		least = min(least, n)
	}
	return least
}
