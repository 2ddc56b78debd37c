package mpi

import (
	"fmt"
	"strings"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/observe/place"
)

// The classes of error, for [errors.Is].
var (
	ErrArg      error = errclass.Arg      // an argument that has no class of its own is wrong
	ErrBase     error = errclass.Base     // the memory is not from Alloc, or is freed already
	ErrBuffer   error = errclass.Buffer   // buffers overlap, or a view leaves its slice
	ErrComm     error = errclass.Comm     // the communicator is freed or of the wrong kind, or its collectives have overlapped
	ErrCount    error = errclass.Count    // a length is wrong
	ErrDims     error = errclass.Dims     // the dimensions do not fit the ranks
	ErrGroup    error = errclass.Group    // the group does not fit the communicator
	ErrNoMem    error = errclass.NoMem    // there is not enough memory
	ErrNotSame  error = errclass.NotSame  // ranks disagree on a collective call
	ErrOp       error = errclass.Op       // the operation does not apply to the type
	ErrRank     error = errclass.Rank     // there is no such rank
	ErrRequest  error = errclass.Request  // the request cannot be started or cancelled now
	ErrRoot     error = errclass.Root     // there is no such root
	ErrTag      error = errclass.Tag      // the tag is out of range
	ErrTopology error = errclass.Topology // the communicator lacks the topology
	ErrTruncate error = errclass.Truncate // the message is longer than the buffer
	ErrType     error = errclass.Type     // the type cannot travel, or is not what was sent

	ErrCancelled    error = errclass.Cancelled    // the operation was withdrawn; its buffer is the caller's
	ErrPending      error = errclass.Pending      // the operation goes on, and still has its buffer
	ErrProcAborted  error = errclass.ProcAborted  // another rank ended the job
	ErrProcFailed   error = errclass.ProcFailed   // the peer has died
	ErrProcFinished error = errclass.ProcFinished // the call needs a rank whose function has returned
	ErrAbandoned    error = errclass.Abandoned    // a rank has given up a collective: see [Comm.WithContext]

	ErrPort   error = errclass.Port   // the ranks of another job cannot be reached
	ErrOther  error = errclass.Other  // the rank has finalised, or has no way to reach the peer
	ErrIntern error = errclass.Intern // Covey itself is at fault
)

// An OpError says which call failed, where, and why.
type OpError struct {
	Call string
	// Rank is the caller's rank in the communicator of the call, or [Undefined] if
	// the call has none.
	Rank int
	// Peer is the rank of a send, a receive or a window's target, or else ProcNull.
	// Tag is that of a send or receive, or else AnyTag.
	Peer int
	Tag  Tag
	Err  error
}

// Error reads like "mpi: Recv on rank 1 (peer 0, tag 7): the cause".
func (e *OpError) Error() string {
	var text strings.Builder
	text.WriteString("mpi: " + e.Call)
	if e.Rank != Undefined {
		fmt.Fprintf(&text, " on rank %d", e.Rank)
	}
	peer := fmt.Sprint(e.Peer)
	if e.Peer == AnySource {
		peer = "any"
	}
	if e.Tag != AnyTag {
		fmt.Fprintf(&text, " (peer %s, tag %d)", peer, e.Tag)
	} else if e.Peer != ProcNull {
		fmt.Fprintf(&text, " (peer %s)", peer)
	}
	return text.String() + ": " + e.Err.Error()
}

// Unwrap returns the cause.
func (e *OpError) Unwrap() error { return e.Err }

// fail returns the error of a send or receive, which is nil if err is.
func (c *Comm) fail(call string, peer int, tag Tag, err error) error {
	if err == nil {
		return nil
	}
	return c.opError(call, peer, tag, err)
}

// opError gives the place of the call in check mode, or in place of a deadlock report, unless
// the cause does already.
func (c *Comm) opError(call string, peer int, tag Tag, err error) error {
	if c == nil {
		err = errNilComm
	} else if c.core.Engine().Settings().Check || errclass.Of(err) == errclass.ProcFinished {
		if where := place.Here().Place().Where(); !strings.Contains(err.Error(), where) {
			err = fmt.Errorf("%w\n  called at %s", err, where)
		}
	}
	return &OpError{call, c.Rank(), peer, tag, err}
}

// check is fail for a call with no peer.
func (c *Comm) check(call string, err error) error { return c.fail(call, ProcNull, AnyTag, err) }

// checkLocal is check for a call with no communicator.
func checkLocal(call string, err error) error {
	if err == nil {
		return nil
	}
	return &OpError{call, Undefined, ProcNull, AnyTag, err}
}
