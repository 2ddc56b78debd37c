package progress

import (
	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/errclass"
)

// This file finds what the program has left behind at the end of its job.

func (w *Worker) noteUnreported(op *Operation) {
	if op.unwanted = true; w.unreported == nil {
		w.unreported = op.unreported()
	}
}

// unreported returns the operation's error as it reads to somebody who has not waited for it.
func (op *Operation) unreported() error {
	if op.Err == nil || op.Err == ErrClosed { //nolint:errorlint // It is never wrapped.
		return nil
	}
	class := errclass.Of(op.Err)
	switch {
	case class == errclass.Cancelled || class == errclass.Revoked || class == errclass.Abandoned:
		return nil
	case op.worker.config.Survive && (class == errclass.ProcFailed || class == errclass.ProcFailedPending):
		return nil
	case op.unwanted && (class == errclass.ProcFinished || class == errclass.ProcFailed): // The peer has left first.
		return nil
	}
	return class.Errorf("a request that nobody waited for failed (peer %d, tag %d): %w", op.Status.Source, op.Status.Tag, op.Err)
}

// Unreported returns the error of a request that nobody waited for, if any.
func (w *Worker) Unreported() error {
	w.lock()
	defer w.unlock()
	for op := range (Locked{w}).Operations() {
		if err := op.unreported(); err != nil && w.device.Programs(op) {
			return err
		}
	}
	return w.unreported
}

// Forgotten returns the requests of the program's that it has not waited for, freed or tried
// to cancel, and that have not failed.
func (l Locked) Forgotten() (all []Request) {
	for op := range l.Operations() {
		finished := op.Kind == core.Persistent || op.Kind == core.Custom && op.Awaits == 0 // An access has no result to look at.
		if !finished && op.NeedsWait() && !op.unwanted && op.waiter == nil && op.Err == nil && l.w.device.Programs(op) {
			all = append(all, op.Request())
		}
	}
	return all
}
