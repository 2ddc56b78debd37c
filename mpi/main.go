package mpi

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/job"
	"github.com/covey-mpi/covey/internal/protocol"
)

// WorldOf returns the communicator of all ranks of an engine's job. It is for
// package mpitest: programs have no engine, and get theirs from [Main].
func WorldOf(e *protocol.Engine) *Comm { return wrap(comm.World(e)) }

// Exit is an error that sets the exit status of the job. Return it from the
// function given to [Main]. Unlike other errors it gives the other ranks a
// second to finish, so one rank can print a usage message while all return it.
type Exit int

// Error returns the status as text.
func (e Exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

const (
	failureStatus = 1
	panicStatus   = 2 // as for any Go program
	exitGrace     = time.Second
)

// Main runs one rank of a job, and returns when all ranks have succeeded. A
// program that was started with no launcher is a job of one.
//
// If run returns an error or panics, the whole job ends with that cause. So it
// does if a request that nobody waited for has failed.
func Main(run func(c *Comm) error) {
	j, err := job.Join(job.Options{})
	if err != nil {
		fmt.Fprintln(os.Stderr, "covey:", err)
		os.Exit(failureStatus)
	}
	err = guard(j, run)
	status, exits := errors.AsType[Exit](err)
	if err != nil && !exits {
		j.Abort(failureStatus, err.Error())
	}
	if status != 0 {
		cause := err.Error()
		if err != status { //nolint:errorlint // A wrapped Exit has more to say.
			j.Abort(int(status), cause)
		}
		time.AfterFunc(exitGrace, func() { j.Abort(int(status), cause) })
	} else if exits && err.Error() != status.Error() { // It may be joined to a real error.
		complain(j, err)
	}
	if err := errors.Join(j.Finalize(), j.Engine.Unreported(), unreportedOnNil()); err != nil && status == 0 {
		complain(j, err)
		status = failureStatus
	}
	if status != 0 {
		job.Exit(int(status))
	}
}

func complain(j *job.Job, err error) {
	fmt.Fprintf(os.Stderr, "covey: rank %d: %v\n", j.Engine.Self(), err)
}

// Abort ends the whole job at once, from any goroutine, and does not return. The
// job's status is that of a nonzero [Exit] in cause, or else 1. Where you can, return
// the error to [Main] instead, so that deferred calls run.
func (c *Comm) Abort(cause error) {
	if c == nil {
		panic(fmt.Sprint("mpi: Abort on a nil communicator: ", cause))
	}
	j := job.Of(c.core.Engine())
	if j == nil {
		panic(fmt.Sprint("mpi: Abort after the end of the job: ", cause))
	}
	status, _ := errors.AsType[Exit](cause)
	j.Abort(cmp.Or(int(status), failureStatus), fmt.Sprint(cause))
}

// guard calls run, and ends the job if it does not return.
func guard(j *job.Job, run func(c *Comm) error) error {
	returned := false
	defer func() {
		if cause := recover(); cause != nil {
			j.Abort(panicStatus, fmt.Sprintf("panic: %v\n\n%s", cause, debug.Stack()))
		} else if !returned {
			j.Abort(failureStatus, "its main function called runtime.Goexit")
		}
	}()
	c := WorldOf(j.Engine)
	err := c.meetParent()
	if err == nil {
		err = run(c)
	}
	returned = true
	return err
}
