package ulfm

import (
	"cmp"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/transport"
)

var (
	errRevoked         = errclass.Revoked.Errorf("the communicator has been revoked")
	errMemberFailed    = errclass.ProcFailed.Errorf("a member of the communicator has failed")
	errMemberAbandoned = errclass.Comm.Errorf("a member has given up the collectives of the communicator")
)

// Revoke closes the subcontexts of c's communicator on every member. It does not wait.
func Revoke(c *protocol.Context) { with(c, func(s *state) { s.revoke(nil) }) }

// Revoked reports whether this rank has heard that c's communicator is revoked.
func Revoked(c *protocol.Context) bool {
	call := c.Engine().Enter()
	defer call.Leave()
	return call.PollOnce(func() bool { return stateOf(c).revoked })
}

func (s *state) revoke(from *protocol.Peer) {
	if !s.revoked {
		s.revoked, s.propagator = true, from
		s.close()
		s.propagate()
		s.tracker.sweep()
	}
}

// propagate tells all members of a revocation, unless a living process is seeing to that.
func (s *state) propagate() {
	if s.members == nil || s.propagator != nil && s.propagator.Lost == nil {
		return
	}
	s.propagator = nil
	s.sendToMembers(func(p *protocol.Peer, _ int, id protocol.ContextID) {
		p.SendControl(transport.Header{Op: opRevoke, Flags: transport.Urgent, Context: uint32(id)})
	})
}

// sendToMembers calls send for each other member, with its rank and its id of the communicator.
func (s *state) sendToMembers(send func(p *protocol.Peer, rank int, id protocol.ContextID)) {
	c, engine := s.members, s.tracker.engine
	for rank, proc := range c.Peers().All() {
		// The ids of a nonblocking duplicate read as the world's until they have arrived.
		if id := c.PeerID(rank).Base(); rank != c.Rank() && (id != protocol.WorldID || s.id == protocol.WorldID) {
			send(engine.Peer(proc), rank, id)
		}
	}
	engine.WakePeers()
}

// onRefusal returns the error of a send that a peer has refused, for a cause of some class.
func (s *state) onRefusal(p *protocol.Peer, id protocol.ContextID, class errclass.Class) error {
	reported := errMemberFailed
	switch class {
	case errclass.Revoked:
		s.revoke(p)
	case errclass.Comm:
		reported = errMemberAbandoned
	case errclass.Abandoned:
		reported = class
	}
	return cmp.Or(s.closed(id), reported)
}

// Abandon closes, on every member, those subcontexts of c's communicator that need all members.
// The cause has the class Comm or Abandoned. It does not wait. If this rank dies meanwhile, its death closes the same ones.
func Abandon(l progress.Locked, c *protocol.Context, cause error) {
	if s := stateOf(c); s.abandoned == nil && l.Stopped() == nil {
		s.abandon(cause)
		s.sendToMembers(func(p *protocol.Peer, rank int, id protocol.ContextID) {
			sendWithCause(p, transport.Header{Op: opAbandon, Context: uint32(id)}, cause, rank)
		})
	}
}

func (d *tracker) GivenUp(c *protocol.Context, cause error) {
	Abandon(d.engine.Locked, c, errclass.Abandoned.Errorf("rank %d of the job gave up waiting, which ends these collective calls on all ranks: %w", c.Engine().Self(), cause))
}

// Abandoned returns the cause for which a member has abandoned c's communicator, or nil.
func Abandoned(c *protocol.Context) (cause error) {
	with(c, func(s *state) { cause = s.abandoned })
	return cause
}

func (s *state) abandon(cause error) {
	if s.abandoned == nil {
		s.abandoned = cause
		s.close()
		s.tracker.sweep()
	}
}
