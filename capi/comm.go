package capi

import (
	"slices"
	"strings"

	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A Comm is a communicator as C sees it.
type Comm struct {
	Object
	core  *comm.Comm
	hints Info
	lists lists

	buffer        attachment  // for buffered sends
	sessionBuffer *attachment // that of its session, if it has one
}

var comms = table[Comm]{kind: commKind, noun: "communicator", class: errclass.Comm, null: abi.MPI_COMM_NULL}

// AsComm decodes a communicator.
func (c *Call) AsComm(p Param) *Comm {
	found := comms.find(c.AsHandle(p))
	if found == nil {
		return comms.decode(c, p) // which says why
	}
	c.blame(&found.Object)
	return found
}

// wrapComm makes the C face of core, which has no handle yet.
func wrapComm(core *comm.Comm) *Comm {
	c := &Comm{Object: Object{kind: commKind}, core: core}
	core.Face = c
	core.P2P.Expose()
	return c
}

// CommRank is MPI_Comm_rank.
func CommRank(c *Comm, rank OutInt) { rank.Set(c.core.Rank()) }

// CommSize is MPI_Comm_size.
func CommSize(c *Comm, size OutInt) { size.Set(c.core.Size()) }

// CommGroup is MPI_Comm_group.
func CommGroup(c *Comm, out OutGroup) { out.Set(c.core.Group(), c.sessionBuffer) }

// CommTestInter is MPI_Comm_test_inter.
func CommTestInter(c *Comm, flag OutInt) { flag.SetBool(c.core.IsInter()) }

// CommRemoteSize is MPI_Comm_remote_size.
func CommRemoteSize(c *Comm, size OutInt) error {
	err := c.core.NeedInter()
	if err == nil {
		size.Set(c.core.Remote().Size())
	}
	return err
}

// CommRemoteGroup is MPI_Comm_remote_group.
func CommRemoteGroup(c *Comm, out OutGroup) error {
	err := c.core.NeedInter()
	if err == nil {
		out.Set(c.core.Remote(), c.sessionBuffer)
	}
	return err
}

// CommCompare is MPI_Comm_compare.
func CommCompare(a, b *Comm, result OutInt) { result.Set(relationCode(a.core.Compare(b.core))) }

// CommSetName is MPI_Comm_set_name.
func CommSetName(c *Comm, name string) { c.core.SetName(strings.TrimRight(name, " ")) }

// CommGetName is MPI_Comm_get_name.
func CommGetName(h Handle, out OutString, length OutInt) error {
	name := "MPI_COMM_NULL"
	if h != abi.MPI_COMM_NULL {
		c, err := comms.lookup(h)
		if err != nil {
			return err
		}
		name = c.core.Name()
	}
	length.Set(out.Set(name, abi.MPI_MAX_OBJECT_NAME))
	return nil
}

// commAssertions are the promises that a program can make of a communicator.
// They are remembered, and change nothing.
var commAssertions = []string{
	"mpi_assert_no_any_tag", "mpi_assert_no_any_source", "mpi_assert_exact_length",
	"mpi_assert_allow_overtaking", "mpi_assert_strict_persistent_collective_ordering",
}

// CommSetInfo is MPI_Comm_set_info.
func CommSetInfo(c *Comm, info *Info) {
	for key, value := range info.All() {
		if slices.Contains(commAssertions, key) && (value == "true" || value == "false") {
			c.hints.Set(key, value)
		}
	}
}

// CommGetInfo is MPI_Comm_get_info.
func CommGetInfo(c *Comm, out OutHandle) {
	used := newInfo("mpi_memory_alloc_kinds", memoryKinds)
	for _, key := range commAssertions {
		used.Set(key, "false")
	}
	for key, value := range c.hints.All() {
		used.Set(key, value)
	}
	out.Set(infos.add(used))
}

// CommFree is MPI_Comm_free.
func CommFree(h OutHandle) error { return freeComm(h, (*comm.Comm).Free) }

// freeComm ends the life of the communicator at h, with free as the last step.
func freeComm(h OutHandle, free func(*comm.Comm) error) error {
	c, err := comms.lookup(h.Get())
	if err != nil {
		return err
	}
	if c.handle.predefined() {
		return c.raise(c.core.Free()) // which refuses
	}
	if err = c.deleteAttributes(); err == nil && c.buffer.current.Load() != nil {
		err = c.buffer.flush()
	}
	if err == nil {
		err = free(c.core)
	}
	if err != nil {
		return c.raise(err)
	}
	comms.remove(c.handle)
	h.Set(abi.MPI_COMM_NULL)
	return nil
}
