package capi

import (
	"cmp"
	"strings"

	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
)

// An OutComm points at the handle of a new communicator.
type OutComm struct{ handle OutHandle }

// AsOutComm decodes a pointer to a communicator.
func (c *Call) AsOutComm(p Param) OutComm { return OutComm{c.AsOutHandle(p)} }

// An heir is a communicator that is yet to be made from a parent.
type heir struct {
	out    OutComm
	parent *Comm
	info   *Info
}

// of returns the maker of a child of parent, with the hints in info. Until that
// succeeds, the handle is null.
func (o OutComm) of(parent *Comm, info *Info) heir {
	o.handle.Set(abi.MPI_COMM_NULL)
	return heir{o, parent, info}
}

// adopt takes the results of a call that makes a communicator, which may be nil.
func (h heir) adopt(core *comm.Comm, err error) error {
	if core != nil {
		h.out.handle.Set(h.register(core).handle)
	}
	return err
}

func (h heir) register(core *comm.Comm) *Comm {
	c := wrapComm(core)
	c.inherit(&h.parent.Object)
	c.sessionBuffer = h.parent.sessionBuffer
	CommSetInfo(c, h.info)
	c.handle = comms.add(c)
	return c
}

// duplicate is adopt, and copies the parent's attributes.
func (h heir) duplicate(core *comm.Comm, err error) error {
	if err != nil {
		return err
	}
	c := h.register(core)
	if err := h.parent.copyAttributes(&c.Object); err != nil {
		comms.remove(c.handle)
		return cmp.Or(err, core.Free())
	}
	h.out.handle.Set(c.handle)
	return nil
}

// CommDup is MPI_Comm_dup.
func CommDup(c *Comm, out OutComm) error { return CommDupWithInfo(c, nil, out) }

// CommDupWithInfo is MPI_Comm_dup_with_info.
func CommDupWithInfo(c *Comm, info *Info, out OutComm) error {
	return out.of(c, info).duplicate(c.core.Dup())
}

// CommIdup is MPI_Comm_idup.
func CommIdup(c *Comm, out OutComm, request OutRequest) error {
	return CommIdupWithInfo(c, nil, out, request)
}

// CommIdupWithInfo is MPI_Comm_idup_with_info.
func CommIdupWithInfo(c *Comm, info *Info, out OutComm, request OutRequest) error {
	core, r, err := c.core.Idup()
	if err = out.of(c, info).duplicate(core, err); err != nil {
		r.Free() // it still finishes, for the other ranks' sake
		request.OutHandle.Set(abi.MPI_REQUEST_NULL)
		return err
	}
	request.Set(r)
	return nil
}

// CommCreate is MPI_Comm_create.
func CommCreate(c *Comm, g *Group, out OutComm) error {
	return out.of(c, nil).adopt(c.core.Create(g.core))
}

// CommCreateGroup is MPI_Comm_create_group.
func CommCreateGroup(c *Comm, g *Group, tag int, out OutComm) error {
	return out.of(c, nil).adopt(c.core.CreateGroup(g.core, tag))
}

// CommSplit is MPI_Comm_split.
func CommSplit(c *Comm, color, key int, out OutComm) error {
	return out.of(c, nil).adopt(c.core.Split(color, key))
}

const resourceKey = "mpi_hw_resource_type"

// CommSplitType is MPI_Comm_split_type.
func CommSplitType(c *Comm, splitType, key int, info *Info, out OutComm) error {
	child := out.of(c, info)
	resource, _ := info.Get(resourceKey)
	switch splitType {
	case abi.MPI_UNDEFINED:
		resource = ""
	case abi.MPI_COMM_TYPE_SHARED:
		resource = "mpi_shared_memory"
	case abi.MPI_COMM_TYPE_HW_UNGUIDED:
		return child.splitUnguided(key)
	case abi.MPI_COMM_TYPE_RESOURCE_GUIDED:
		if name, ok := info.Get("mpi_pset_name"); ok {
			if set, err := processSet(name); err == nil {
				return child.adopt(c.core.SplitAmong(0, key, set.Has))
			}
		}
	case abi.MPI_COMM_TYPE_HW_GUIDED:
	default:
		return errclass.Arg.Errorf("%d is not a split type", splitType)
	}
	switch strings.ToLower(strings.TrimPrefix(resource, "hwloc://")) {
	case "mpi_shared_memory":
		return child.adopt(c.core.SplitAmong(1, key, c.core.SharesMemory))
	case "machine", "host":
		return child.adopt(c.core.SplitAmong(2, key, sharesHardware))
	}
	return child.adopt(c.core.Split(group.Undefined, key))
}

// sharesHardware makes each rank a host of its own under --tcp, since programs take
// the ranks of a hardware split to share memory.
func sharesHardware(p group.Proc) bool {
	if process.engine.Settings().TCP {
		return p == process.engine.Self()
	}
	return process.world.core.SharesHost(p)
}

// splitUnguided divides a communicator by host, if it has several.
func (h heir) splitUnguided(key int) error {
	parent := h.parent.core
	core, err := parent.SplitAmong(0, key, sharesHardware)
	if core == nil {
		return err
	}
	if core.Compare(parent) != group.Unequal {
		return core.Free()
	}
	c := h.register(core)
	c.hints.Set(resourceKey, "host")
	if h.info != nil {
		h.info.Set(resourceKey, "host")
	}
	h.out.handle.Set(c.handle)
	return nil
}

// IntercommCreate is MPI_Intercomm_create.
func IntercommCreate(c *Comm, leader int, peer Handle, remoteLeader, tag int, out OutComm) error {
	var over *comm.Comm
	if found := comms.find(peer); found != nil {
		over = found.core
	}
	return out.of(c, nil).adopt(c.core.Intercomm(leader, over, remoteLeader, tag))
}

// IntercommMerge is MPI_Intercomm_merge.
func IntercommMerge(c *Comm, high bool, out OutComm) error {
	return out.of(c, nil).adopt(c.core.Merge(high))
}

// A Foster stands in for the parent of a communicator that has none.
type Foster struct{ *Comm }

// AsFoster decodes the error handler of a new communicator, which also hears of
// the errors in making it.
func (c *Call) AsFoster(p Param) Foster {
	foster := &Comm{Object: Object{handle: abi.MPI_COMM_NULL, kind: commKind}}
	c.foster(&foster.Object, p)
	return Foster{foster}
}

// foster gives o the error handler at p, and the call's error.
func (c *Call) foster(o *Object, p Param) {
	if h := c.AsErrhandler(p); h != nil {
		if err := o.setErrhandler(h); err != nil {
			c.reject(p, err)
		} else {
			c.blame(o)
		}
	}
}

// CommCreateFromGroup is MPI_Comm_create_from_group.
func CommCreateFromGroup(g *Group, label string, info *Info, foster Foster, out OutComm) error {
	foster.sessionBuffer = g.sessionBuffer
	return out.of(foster.Comm, info).adopt(process.world.core.FromGroup(g.core, label))
}

// IntercommCreateFromGroups is MPI_Intercomm_create_from_groups.
func IntercommCreateFromGroups(local *Group, leader int, remote Handle, remoteLeader int, label string, info *Info, foster Foster, out OutComm) error {
	foster.sessionBuffer = local.sessionBuffer
	child := out.of(foster.Comm, info)
	if remote == abi.MPI_GROUP_EMPTY {
		return nil
	}
	others := group.Empty // on the leader alone must it be valid
	if found := groups.find(remote); found != nil {
		others = found.core
	}
	return child.adopt(process.world.core.IntercommFromGroups(local.core, leader, others, remoteLeader, label))
}
