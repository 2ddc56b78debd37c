package communicators

import (
	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/group"
)

// CommDup is MPI_Comm_dup.
func CommDup(c *marshal.Comm, out marshal.OutComm) error { return CommDupWithInfo(c, nil, out) }

// CommDupWithInfo is MPI_Comm_dup_with_info.
func CommDupWithInfo(c *marshal.Comm, info *marshal.Info, out marshal.OutComm) error {
	return out.Of(c, info).Duplicate(c.Core.Dup())
}

// CommIdup is MPI_Comm_idup.
func CommIdup(c *marshal.Comm, out marshal.OutComm, request marshal.OutRequest) error {
	return CommIdupWithInfo(c, nil, out, request)
}

// CommIdupWithInfo is MPI_Comm_idup_with_info.
func CommIdupWithInfo(c *marshal.Comm, info *marshal.Info, out marshal.OutComm, request marshal.OutRequest) error {
	core, r, err := c.Core.Idup()
	if err = out.Of(c, info).Duplicate(core, err); err != nil {
		r.Free() // it still finishes, for the other ranks' sake
		request.OutHandle.Set(abi.MPI_REQUEST_NULL)
		return err
	}
	request.Set(r)
	return nil
}

// CommCreate is MPI_Comm_create.
func CommCreate(c *marshal.Comm, g *marshal.Group, out marshal.OutComm) error {
	return out.Of(c, nil).Set(c.Core.Create(g.Core))
}

// CommCreateGroup is MPI_Comm_create_group.
func CommCreateGroup(c *marshal.Comm, g *marshal.Group, tag int, out marshal.OutComm) error {
	return out.Of(c, nil).Set(c.Core.CreateGroup(g.Core, tag))
}

// CommSplit is MPI_Comm_split.
func CommSplit(c *marshal.Comm, color, key int, out marshal.OutComm) error {
	return out.Of(c, nil).Set(c.Core.Split(color, key))
}

// IntercommCreate is MPI_Intercomm_create.
func IntercommCreate(c *marshal.Comm, leader int, peer marshal.Handle, remoteLeader, tag int, out marshal.OutComm) error {
	var over *comm.Comm
	if found := marshal.Comms.Find(peer); found != nil {
		over = found.Core
	}
	return out.Of(c, nil).Set(c.Core.Intercomm(leader, over, remoteLeader, tag))
}

// IntercommMerge is MPI_Intercomm_merge.
func IntercommMerge(c *marshal.Comm, high bool, out marshal.OutComm) error {
	return out.Of(c, nil).Set(c.Core.Merge(high))
}

// A NoParent stands in for the parent of a communicator that has none.
type NoParent struct{ *marshal.Comm }

// AsNoParent decodes the error handler of a new communicator, which also gets
// the errors of this call.
func AsNoParent(c *marshal.Call, p marshal.Param) NoParent {
	parent := &marshal.Comm{Object: marshal.Object{Handle: abi.MPI_COMM_NULL, Kind: marshal.CommKind}}
	c.DecodeErrhandlerOf(&parent.Object, p)
	return NoParent{Comm: parent}
}

// CommCreateFromGroup is MPI_Comm_create_from_group.
func CommCreateFromGroup(g *marshal.Group, label string, info *marshal.Info, parent NoParent, out marshal.OutComm) error {
	parent.SessionBuffer = g.SessionBuffer
	return out.Of(parent.Comm, info).Set(marshal.World.Core.FromGroup(g.Core, label))
}

// IntercommCreateFromGroups is MPI_Intercomm_create_from_groups.
func IntercommCreateFromGroups(local *marshal.Group, leader int, remote marshal.Handle, remoteLeader int, label string, info *marshal.Info, parent NoParent, out marshal.OutComm) error {
	parent.SessionBuffer = local.SessionBuffer
	child := out.Of(parent.Comm, info)
	if remote == abi.MPI_GROUP_EMPTY {
		return nil
	}
	others := group.Empty // It need be valid only on the leader.
	if found := marshal.Groups.Find(remote); found != nil {
		others = found.Core
	}
	return child.Set(marshal.World.Core.IntercommFromGroups(local.Core, leader, others, remoteLeader, label))
}
