package capi

import (
	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A Comm is a communicator as C sees it.
type Comm struct {
	Object
	core *comm.Comm

	buffer        attachment  // for buffered sends
	sessionBuffer *attachment // that of its session, if it has one
}

var comms = table[Comm]{kind: commKind, noun: "communicator", class: errclass.Comm, null: abi.MPI_COMM_NULL}

// AsComm decodes a communicator.
func (c *Call) AsComm(p Param) *Comm {
	found := comms.decode(c, p)
	if found != nil {
		c.blame(&found.Object)
	}
	return found
}

// wrapComm makes the C face of core, which has no handle yet.
func wrapComm(core *comm.Comm) *Comm {
	c := &Comm{Object: Object{kind: commKind}, core: core}
	core.Face = c
	return c
}

// CommRank is MPI_Comm_rank.
func CommRank(c *Comm, rank OutInt) { rank.Set(c.core.Rank()) }

// CommSize is MPI_Comm_size.
func CommSize(c *Comm, size OutInt) { size.Set(c.core.Size()) }
