package mpi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/covey-mpi/covey/internal/job"
)

// Exit is an error that sets the exit status of the job. Return it from the
// function given to [Main]. Unlike other errors it gives the other ranks a
// second to finish, so one rank can print a usage message while all return it.
type Exit int

// Error returns the status as text.
func (e Exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

const (
	failureStatus = 1
	panicStatus   = 2 // as for any Go program
)

// statusOf returns the exit status that an error asks for.
func statusOf(err error) int {
	if failure, ok := errors.AsType[*job.Failure](err); ok {
		return failure.Code
	}
	status, _ := errors.AsType[Exit](err)
	return cmp.Or(int(status), failureStatus)
}

// Main is [Run] for a program that does nothing else. It returns when all ranks have
// succeeded. Otherwise it sees that the cause is printed once, and exits.
//
// It catches no signals, so Ctrl-C ends the rank at once.
func Main(run func(c *Comm) error) {
	r := rank{complain: func(text string) { fmt.Fprintln(os.Stderr, "covey:", text) }}
	defer func() { // It is deferred since run may call runtime.Goexit.
		if r.err != nil {
			job.Exit(r.status())
		}
	}()
	r.run(context.Background(), func(_ context.Context, c *Comm) error { return run(c) })
}

// Abort ends the whole job at once, from any goroutine, and does not return. The
// job's status is that of a nonzero [Exit] in cause, or else 1. Where you can, return
// the error instead, so that this rank's deferred calls run.
func (c *Comm) Abort(cause error) {
	if c == nil {
		panic(fmt.Sprint("mpi: Abort on a nil communicator: ", cause))
	}
	j := job.Of(c.core.Engine())
	if j == nil {
		panic(fmt.Sprint("mpi: Abort after the end of the job: ", cause))
	}
	j.Abort(statusOf(cause), fmt.Sprint(cause))
}
