// Package communicators holds the C procedures for
// communicators: their queries, constructors and destructors.
package communicators

import (
	"strings"

	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/comm"
)

// CommRank is MPI_Comm_rank.
func CommRank(c *marshal.Comm, rank marshal.OutInt) { rank.Set(c.Core.Rank()) }

// CommSize is MPI_Comm_size.
func CommSize(c *marshal.Comm, size marshal.OutInt) { size.Set(c.Core.Size()) }

// CommGroup is MPI_Comm_group.
func CommGroup(c *marshal.Comm, out marshal.OutGroup) { out.Set(c.Core.Group(), c.SessionBuffer) }

// CommTestInter is MPI_Comm_test_inter.
func CommTestInter(c *marshal.Comm, flag marshal.OutInt) { flag.SetBool(c.Core.IsInter()) }

// CommRemoteSize is MPI_Comm_remote_size.
func CommRemoteSize(c *marshal.Comm, size marshal.OutInt) error {
	err := c.Core.NeedInter()
	if err == nil {
		size.Set(c.Core.Remote().Size())
	}
	return err
}

// CommRemoteGroup is MPI_Comm_remote_group.
func CommRemoteGroup(c *marshal.Comm, out marshal.OutGroup) error {
	err := c.Core.NeedInter()
	if err == nil {
		out.Set(c.Core.Remote(), c.SessionBuffer)
	}
	return err
}

// CommCompare is MPI_Comm_compare.
func CommCompare(a, b *marshal.Comm, result marshal.OutInt) {
	result.Set(marshal.RelationCode(a.Core.Compare(b.Core)))
}

// CommSetName is MPI_Comm_set_name.
func CommSetName(c *marshal.Comm, name string) { c.Core.SetName(strings.TrimRight(name, " ")) }

// CommGetName is MPI_Comm_get_name.
func CommGetName(h marshal.Handle, out marshal.OutString, length marshal.OutInt) error {
	name := "MPI_COMM_NULL"
	if h != abi.MPI_COMM_NULL {
		c, err := marshal.Comms.Lookup(h)
		if err != nil {
			return err
		}
		name = c.Core.Name()
	}
	length.Set(out.Set(name, abi.MPI_MAX_OBJECT_NAME))
	return nil
}

// CommSetInfo is MPI_Comm_set_info.
func CommSetInfo(c *marshal.Comm, info *marshal.Info) { c.SetHints(info) }

// CommGetInfo is MPI_Comm_get_info.
func CommGetInfo(c *marshal.Comm, out marshal.OutHandle) {
	used := marshal.NewInfo("mpi_memory_alloc_kinds", marshal.MemoryKinds)
	for _, key := range marshal.CommAssertions {
		used.Set(key, "false")
	}
	for key, value := range c.Hints.All() {
		used.Set(key, value)
	}
	out.Set(marshal.Infos.Add(used))
}

// CommFree is MPI_Comm_free.
func CommFree(h marshal.OutHandle) error { return freeComm(h, (*comm.Comm).Free) }

// freeComm frees the communicator at h. Its last step is to call free.
func freeComm(h marshal.OutHandle, free func(*comm.Comm) error) error {
	c, err := marshal.Comms.Lookup(h.Get())
	if err != nil {
		return err
	}
	if c.Handle.Predefined() {
		return c.Raise(c.Core.Free()) // This returns the error.
	}
	if err = c.DeleteAttributes(); err == nil && c.Buffer.Current.Load() != nil {
		err = c.Buffer.Flush()
	}
	if err == nil {
		err = free(c.Core)
	}
	if err != nil {
		return c.Raise(err)
	}
	marshal.Comms.Remove(c.Handle)
	h.Set(abi.MPI_COMM_NULL)
	return nil
}

// CommDisconnect is MPI_Comm_disconnect.
func CommDisconnect(h marshal.OutHandle) error { return freeComm(h, (*comm.Comm).Disconnect) }
