package mpi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/job"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
)

// WorldOf returns the communicator of all ranks of an engine's job. It is for
// package mpitest: programs have no engine, and get theirs from [Run].
func WorldOf(e *protocol.Engine) *Comm {
	e.Do(progress.Locked.ExamineStalls)
	return wrap(comm.World(e))
}

// Run calls f as one rank of a job, and returns nil when all ranks have succeeded. It does
// not exit, so it fits inside a larger program. A program that was started with no launcher
// is a job of one. A process can call Run or [Main] only once.
//
// If f returns an error or panics, Run returns that, and the job fails. On the other ranks
// every call then gives [ErrProcAborted], as does Run, and the context of f is done. A process
// that is still there a second later is killed.
//
// The end of ctx asks f to stop, and interrupts no call. So the ranks can still agree on it, by
// [Comm.ShouldStop], and save their work. If f then returns the error of ctx, or one that says
// that another rank has stopped, Run returns that without disturbing the other ranks.
//
// Run also fails if an operation was started and never finished, or one that nobody waited for
// has failed. On rank 0 it fails if the ranks have disagreed on a collective or its root.
func Run(ctx context.Context, f func(ctx context.Context, c *Comm) error) error {
	r := rank{complain: func(string) {}}
	r.run(ctx, f)
	return r.err
}

// A rank is one call of Run or Main.
type rank struct {
	job *job.Job
	err error
	// complain gets the errors that neither the launcher nor another rank prints.
	complain func(text string)
}

var ran atomic.Bool

var errSecondRun = errclass.Other.Errorf("mpi: this is the second call of Run or Main, and a process can join a job only once")

func (r *rank) run(ctx context.Context, f func(context.Context, *Comm) error) {
	if r.err = errSecondRun; !ran.Swap(true) {
		r.job, r.err = job.Join(job.Options{Unwinds: true})
	}
	if r.err != nil {
		if !errors.Is(r.err, ErrProcAborted) {
			r.complain(r.err.Error())
		}
		return
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	failed := r.job.Failed()
	defer context.AfterFunc(failed, func() { cancel(context.Cause(failed)) })()
	outcome := errors.New("its main function called runtime.Goexit")
	defer func() {
		if cause := recover(); cause != nil {
			outcome = &panicError{cause, debug.Stack()}
		}
		r.err = r.end(outcome, isStop(ctx, outcome))
	}()
	c := WorldOf(r.job.Engine)
	if err := c.meetParent(); err != nil {
		outcome = err
	} else {
		outcome = f(ctx, c)
	}
}

// isStop reports whether an error only says that the program has been asked to stop.
func isStop(ctx context.Context, err error) bool {
	return ctx.Err() != nil && slices.ContainsFunc([]error{ctx.Err(), context.Cause(ctx), ErrProcFinished, ErrAbandoned},
		func(target error) bool { return errors.Is(err, target) })
}

// exitGrace is how long the other ranks may go on after one has returned an Exit.
const exitGrace = time.Second

// end ends the rank, whose function has returned err.
func (r *rank) end(err error, stops bool) error {
	status, exits := errors.AsType[Exit](err)
	switch {
	case err == nil || stops:
	case err == status && status != 0: //nolint:errorlint // A wrapped Exit has more to say.
		defer r.job.FailSoon(exitGrace, func() { r.fail(status) }).Stop()
	case exits && status == 0:
		if err.Error() != status.Error() { // It may be joined to a real error.
			r.complainOf(err)
		}
		err = nil
	default:
		r.fail(err)
	}
	late := cmp.Or(comm.Finish(r.job), unreportedOnNil())
	if late == nil || err != nil && !stops {
		return err
	}
	if errors.Is(late, ErrProcAborted) {
		return late
	}
	r.complainOf(late)
	return errors.Join(late, err)
}

// status returns the exit status of a rank that has failed. Some launchers combine those of
// all ranks, so the job's comes first.
func (r *rank) status() int {
	if r.job == nil {
		return statusOf(r.err)
	}
	return statusOf(cmp.Or(context.Cause(r.job.Failed()), r.err))
}

// fail fails the job, unless that has happened.
func (r *rank) fail(err error) {
	if r.job.Failed().Err() != nil {
		return
	}
	if r.job.Control == nil {
		r.complain(fmt.Sprintf("rank %d aborted: %v", r.job.Engine.Self(), err))
	}
	r.job.Fail(statusOf(err), err.Error())
}

func (r *rank) complainOf(err error) {
	r.complain(fmt.Sprintf("rank %d: %v", r.job.Engine.Self(), err))
}

// A panicError is a panic of the rank's function.
type panicError struct {
	value any
	stack []byte
}

func (p *panicError) Error() string { return fmt.Sprintf("panic: %v\n\n%s", p.value, p.stack) }
func (p *panicError) Unwrap() error { return Exit(panicStatus) }
