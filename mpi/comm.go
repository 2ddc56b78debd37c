package mpi

import (
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/protocol"
)

// A Tag labels a message, so that a receive can ask for it. Tags run from 0 to [MaxTag].
type Tag int

const (
	// AnySource lets a receive accept a message from any rank.
	AnySource = protocol.AnySource
	// ProcNull is a rank with which any send or receive succeeds at once and does
	// nothing. It spares the ranks at the edge of a grid their special cases.
	ProcNull = protocol.ProcNull

	// AnyTag lets a receive accept a message with any tag.
	AnyTag Tag = protocol.AnyTag
	// MaxTag is the largest tag.
	MaxTag Tag = protocol.MaxTag
)

// A Comm is a communicator: a group of ranks, and a space for their messages that
// no other communicator's messages enter.
//
// A nil *Comm, such as [Comm.Split] gives to a rank that it leaves out, has no
// ranks. Whatever would communicate on it fails with [ErrComm].
type Comm struct {
	core   *comm.Comm
	parent *Comm // of the world of a spawned job
}

func wrap(core *comm.Comm) *Comm {
	c := &Comm{core: core}
	core.Face = c
	core.P2P.MarkUser()
	core.Guard()
	return c
}

var errNilComm = errclass.Comm.Errorf("the communicator is nil: the call that made it left this rank out, or failed")

// orNull returns c's core, or for a nil c one that refuses every call. Hot paths
// instead test for nil once, which lets them be inlined.
func (c *Comm) orNull() *comm.Comm {
	if c == nil {
		return comm.Null()
	}
	return c.core
}

// Rank returns the caller's number in c, from 0 up to but not including Size.
// It is [Undefined] if c is nil.
func (c *Comm) Rank() int { return c.orNull().Rank() }

// Size returns the number of ranks in c.
func (c *Comm) Size() int { return c.orNull().Size() }
