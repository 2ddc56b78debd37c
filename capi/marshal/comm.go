package marshal

import (
	"slices"

	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/errclass"
)

// BlockLists is the memory that describes the blocks of a communicator's blocking
// collectives, of which the standard allows only one at a time.
type BlockLists struct {
	Send, Recv []Buffer
	Counts     []int
}

// A Comm is a communicator as C sees it.
type Comm struct {
	Object
	Core       *comm.Comm
	Context    *core.Context // that of Core's messages, for direct calls
	Hints      Info
	BlockLists BlockLists

	Buffer        BufferSlot  // for buffered sends
	SessionBuffer *BufferSlot // that of its session, if it has one
}

// Comms finds communicators.
var Comms = Table[Comm]{Kind: CommKind, Noun: "communicator", Class: errclass.Comm, Null: abi.MPI_COMM_NULL}

// AsComm decodes a communicator.
func (c *Call) AsComm(p Param) *Comm {
	found := Comms.Find(c.AsHandle(p))
	if found == nil {
		return Comms.Decode(c, p) // This records the error.
	}
	c.SetErrorTarget(&found.Object)
	return found
}

// wrapComm makes a Comm that has no handle yet.
func wrapComm(inner *comm.Comm) *Comm {
	c := &Comm{Object: Object{Kind: CommKind}, Core: inner, Context: inner.P2P.Core()}
	inner.Face = c
	inner.P2P.MarkUser()
	return c
}

// CommAssertions are the promises that a program can make of a communicator.
// They are remembered, and change nothing.
var CommAssertions = []string{
	"mpi_assert_no_any_tag", "mpi_assert_no_any_source", "mpi_assert_exact_length",
	"mpi_assert_allow_overtaking", "mpi_assert_strict_persistent_collective_ordering",
}

// SetHints keeps the hints in info that a communicator knows.
func (c *Comm) SetHints(info *Info) {
	for key, value := range info.All() {
		if slices.Contains(CommAssertions, key) && (value == "true" || value == "false") {
			c.Hints.Set(key, value)
		}
	}
}
