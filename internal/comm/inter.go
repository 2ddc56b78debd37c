package comm

import (
	"cmp"
	"slices"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/ulfm"
)

// A Swap is how a group's leader exchanges a message with the other group's. It may be used twice.
type Swap func(own []byte) (theirs []byte, err error)

// A remoteMember is a member of a new intercommunicator, as the other group hears of it.
type remoteMember struct {
	protocol.Identity
	id protocol.ContextID
}

// connectGroups returns an intercommunicator between c's group and another, which does
// the same. Only the leader calls swap, and its error reaches the whole group.
func (c *Comm) connectGroups(leader int, swap Swap) (*Comm, error) {
	if err := cmp.Or(c.NeedIntra(), checkRank("leader", leader, c.Size())); err != nil {
		return nil, err
	}
	id := c.Engine().ReserveID()
	connected, err := c.connectGroupsAs(id, leader, swap)
	if err != nil {
		c.Engine().ReleaseID(id)
	}
	return connected, err
}

func (c *Comm) connectGroupsAs(id protocol.ContextID, leader int, swap Swap) (*Comm, error) {
	e := c.Engine()
	locals, call := allgatherOf(c.Size(), c.rank, remoteMember{e.Identify(e.Self()), id})
	if err := c.Team.Run(&call); err != nil {
		if class := errclass.Of(err); c.rank == leader && (class == errclass.ProcFailed || class == errclass.Revoked) {
			_, _ = swap(nil) // The other leader must not wait for ever, and err is the cause.
		}
		return nil, err
	}
	message, err := c.bcastResult(leader, func() ([]byte, error) { return swap(buffer(locals).Bytes()) })
	if err != nil {
		return nil, err
	}
	remotes := make([]remoteMember, len(message)/buffer(locals[:1]).Size)
	if copy(buffer(remotes).Bytes(), message) == 0 {
		return nil, errclass.ProcFailed.Errorf("the call failed in the remote group: a member has died or refused it, or their communicator is revoked")
	}
	procs := make([]group.Proc, len(remotes))
	for i, r := range remotes {
		procs[i] = e.Resolve(r.Identity)
		if rank := c.local.Rank(procs[i]); rank != group.Undefined {
			return nil, errclass.Comm.Errorf("local rank %d is also remote rank %d, but the groups must not overlap", rank, i)
		}
	}
	localFirst := compareIdentities(locals[0].Identity, remotes[0].Identity) < 0
	if !localFirst {
		locals, remotes = remotes, locals
	}
	var ids []protocol.ContextID
	oneJob := true
	for _, member := range slices.Concat(locals, remotes) {
		ids, oneJob = append(ids, member.id), oneJob && member.Job == locals[0].Job
	}
	if !oneJob {
		if err := c.introduce(leader, swap); err != nil {
			return nil, err
		}
	}
	return newComm(e, inter(c.local, group.Of(procs...), c.rank, localFirst), id, compact(ids)), nil
}

// Intercomm returns an intercommunicator between c's group and another. The two
// leaders talk over peer, with the tag; on other ranks the last three arguments
// mean nothing.
func (c *Comm) Intercomm(leader int, peer *Comm, remoteLeader, tag int) (*Comm, error) {
	swapped := false
	swap := func(own []byte) ([]byte, error) {
		if swapped = true; peer == nil {
			return nil, errclass.Comm.Errorf("the leader has no communicator in which to reach the remote leader")
		}
		if err := cmp.Or(peer.Usable(), checkRank("remote leader", remoteLeader, peer.P2P.Size()), checkTag(tag)); err != nil {
			return nil, err
		}
		return swapOver(peer.P2P.Subcontext(taggedContext), remoteLeader, tag, own)
	}
	connected, err := c.connectGroups(leader, swap)
	if err != nil && !swapped && c.rank == leader && (coll.IsDeclined(err) || ulfm.Abandoned(c.P2P) != nil) {
		_, _ = swap(nil) // The other group waits for this one too.
	}
	return connected, err
}

// IntercommFromGroups returns an intercommunicator between two groups, or nil if
// the local one is empty. It is called on the world by their members, all with the same label.
func (c *Comm) IntercommFromGroups(local *group.Group, leader int, remote *group.Group, remoteLeader int, label string) (*Comm, error) {
	side, err := c.FromGroup(local, label)
	if side == nil {
		return nil, err
	}
	defer side.release()
	return side.connectGroups(leader, func(own []byte) ([]byte, error) {
		if err := checkRank("remote leader", remoteLeader, remote.Size()); err != nil {
			return nil, err
		}
		e := c.Engine()
		leaders := []group.Proc{e.Self(), remote.Proc(remoteLeader)}
		if leaders[0] == leaders[1] {
			return own, nil // for connectGroups to reject
		}
		slices.SortFunc(leaders, func(a, b group.Proc) int { return compareIdentities(e.Identify(a), e.Identify(b)) })
		pair := group.Of(leaders...)
		over := c.parentlessContext(pair)
		return swapOver(over, 1-over.Rank(), c.tagOf("leaders of "+label, pair), own)
	})
}

func compareIdentities(a, b protocol.Identity) int {
	return cmp.Or(cmp.Compare(a.Job, b.Job), cmp.Compare(a.Rank, b.Rank))
}

func swapOver(over *protocol.Context, peer, tag int, own []byte) ([]byte, error) {
	var status progress.Status
	err := over.Sendrecv(
		&protocol.Outgoing{Data: datatype.Bytes(own), Dest: peer, Tag: tag},
		&protocol.Incoming{Source: peer, Tag: tag, Grow: true}, &status)
	return status.Grown, err
}
