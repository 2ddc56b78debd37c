// Package pool maps a function over a sequence in parallel, on all ranks of a
// communicator, as a parameter sweep does.
package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/covey-mpi/covey/internal/datatype/object"
	"github.com/covey-mpi/covey/mpi"
)

// ErrPanic is in the [*Error] of an input whose function has panicked. The text of that has the stack.
var ErrPanic = errors.New("panic")

// An Error is the failure of one input.
type Error struct {
	Index int // of the input
	Rank  int // that worked on it
	// Err has the text of the function's error. It answers [errors.Is] for [ErrPanic],
	// the errors of package context and, if the rank has died, [mpi.ErrProcFailed].
	// Others do not survive the trip between ranks.
	Err error
}

// Error names the input and the rank, and then gives the cause.
func (e *Error) Error() string {
	return fmt.Sprintf("input %d, on rank %d: %v", e.Index, e.Rank, e.Err)
}

// Unwrap returns Err.
func (e *Error) Unwrap() error { return e.Err }

// Map calls f for each input, and yields the results in the order of the inputs.
// Every rank of c must range over it. Rank 0 reads the inputs, one ahead of need,
// and gets the results; on the other ranks inputs may be nil, and the loop runs
// only to report that they could not communicate. Nothing is yielded while inputs
// blocks, so an input must not wait for a result.
//
// Each rank, rank 0 too, takes the next input when it is free. Inputs and results
// travel as objects: see [mpi.SendObject]. A type that cannot travel is refused
// before any work is done.
//
// If f fails, panics or ends its goroutine, or an input or result cannot be sent, that input
// yields an [*Error] and the rest go on. Any other error is the last thing yielded.
// If rank 0 leaves the loop, or its ctx is done, the calls under way have their
// contexts cancelled and are waited for. A ctx that is done then yields its cause.
//
// Under "covey run --survive", the input of a rank that dies goes to another, as often as
// [Retries] allows, and c may have members that are dead already. The death of rank 0 ends the
// map, so that rank takes inputs only when no other is left, and never one whose worker has died.
//
//go:noinline
func Map[In, Out any](ctx context.Context, c *mpi.Comm, inputs iter.Seq[In], f func(context.Context, In) (Out, error), opts ...Option) iter.Seq2[Out, error] {
	// If Map were inlined, deadlock reports would take this closure for the program's.
	return func(yield func(Out, error) bool) {
		listening := true
		err := run(ctx, c, inputs, f, optionsOf(opts), func(out Out, err error) bool {
			listening = yield(out, err)
			return listening
		})
		if err != nil && listening {
			var none Out
			yield(none, err)
		}
	}
}

func run[In, Out any](ctx context.Context, parent *mpi.Comm, inputs iter.Seq[In], f func(context.Context, In) (Out, error), o options, yield func(Out, error) bool) (err error) {
	if err := cmp.Or(object.Refusal[In](), object.Refusal[Out]()); err != nil {
		return fmt.Errorf("pool: %w", err)
	}
	t, err := newTeam(parent)
	if err != nil {
		return err
	}
	// Only the first error is kept, since the others follow from it.
	defer func() { err = cmp.Or(err, t.comm.Free()) }()
	if t.comm.Rank() != managerRank {
		return work(ctx, t.comm, f)
	}
	worked := make(chan error, 1)
	go func() { worked <- work(ctx, t.comm, f) }()
	m := newManager[Out](t, o)
	// Deferred, so that the workers are let go also if the loop's body panics.
	defer func() { err = cmp.Or(err, m.dismiss(), <-worked) }()
	return manage(ctx, m, inputs, yield)
}
