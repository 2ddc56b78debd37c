package mpi

import (
	"context"

	"github.com/covey-mpi/covey/internal/coll"
)

// ShouldStop reports whether the ctx of any rank is done. It is collective, so all ranks get
// the same answer and leave a loop at the same step. With an error it reports true. On an
// intercommunicator, merge the groups first.
func (c *Comm) ShouldStop(ctx context.Context) (bool, error) {
	if c.IsInter() {
		return true, c.check("ShouldStop", c.core.NeedIntra())
	}
	stop, err := reduceValue(c, "ShouldStop", coll.Allreduce, ctx.Err() != nil, LogicalOr, 0)
	return stop || err != nil, err
}

// WithContext calls f, and returns its error. Once ctx is done, every call that this goroutine
// makes within f gives up rather than wait, on any communicator, window, file or request of c's
// rank. A call that need not wait goes on as usual. None returns while a peer can still write its buffer.
//
//   - A send, receive or probe is withdrawn, and gives [ErrCancelled]. One that is matched already
//     runs to its end.
//   - A collective cannot be withdrawn by one rank. So it gives [ErrAbandoned], as do that communicator's
//     other collectives, on all ranks and for good. The same goes for a window's synchronisation and a
//     file's collective calls. Messages still work, and [Comm.Shrink] gives a fresh communicator.
//   - [Comm.Agree] and [Comm.Shrink] give [ErrCancelled], and go on without the caller.
//
// On this rank, the errors wrap that of ctx too.
func (c *Comm) WithContext(ctx context.Context, f func() error) error {
	if c == nil {
		return c.check("WithContext", errNilComm)
	}
	return c.core.Engine().WithContext(ctx, f)
}
