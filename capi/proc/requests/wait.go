package requests

import (
	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
)

// staysActive reports whether a request that was reported with err is still pending.
func staysActive(err error) bool { return errclass.Of(err) == errclass.ProcFailedPending }

// A completionMode is one of the ways to ask whether a request is complete.
type completionMode uint8

const (
	waiting completionMode = iota
	polling
	peeking // polling, but the request stays as it is
)

// complete asks about one request, and reports whether it is complete.
func complete(handle *marshal.Handle, how completionMode, out marshal.OutStatus) (bool, error) {
	r, err := marshal.FindRequest(*handle)
	if err != nil {
		return false, err
	}
	if !r.Core.Active() {
		out.SetEmpty()
		return true, nil
	}
	context, persistent := r.Core.Context(), r.Core.Kind() == core.Persistent
	var status progress.Status
	done := true
	switch how {
	case waiting:
		err = r.Core.Wait(&status)
	case polling:
		done, err = r.Core.Test(&status)
	case peeking:
		done, err = r.Core.Peek(&status)
	}
	if !done {
		return false, nil
	}
	if staysActive(err) {
		return false, r.Raise(context, err)
	}
	err = r.RunReport(out, out.Report(&status, err))
	if how != peeking && !persistent {
		err = r.Expire(handle, err)
	}
	return true, r.Raise(context, err)
}

// Wait is MPI_Wait.
func Wait(handle marshal.OutRequest, status marshal.OutStatus) error {
	_, err := complete(marshal.At[marshal.Handle](handle.Address), waiting, status)
	return err
}

// Test is MPI_Test.
func Test(handle marshal.OutRequest, flag marshal.OutInt, status marshal.OutStatus) error {
	done, err := complete(marshal.At[marshal.Handle](handle.Address), polling, status)
	flag.SetBool(done)
	return err
}

// RequestGetStatus is MPI_Request_get_status.
func RequestGetStatus(handle marshal.Handle, flag marshal.OutInt, status marshal.OutStatus) error {
	done, err := complete(&handle, peeking, status)
	flag.SetBool(done)
	return err
}

// completeAll asks about all of the requests, and reports whether they are complete.
func completeAll(count int, array marshal.Handles, how completionMode, statuses marshal.OutStatus) (bool, error) {
	b, err := newBatch(count, array, how, statuses)
	if err != nil {
		return false, err
	}
	defer b.release()
	done := true
	switch how {
	case waiting:
		progress.WaitAll(b.cores, b.report)
	case polling:
		done = progress.TestAll(b.cores, b.report)
	case peeking:
		done = b.peekAll()
	}
	return done, b.finish()
}

// Waitall is MPI_Waitall.
func Waitall(count marshal.Count, array marshal.Handles, statuses marshal.OutStatus) error {
	_, err := completeAll(count, array, waiting, statuses)
	return err
}

// Testall is MPI_Testall.
func Testall(count marshal.Count, array marshal.Handles, flag marshal.OutInt, statuses marshal.OutStatus) error {
	done, err := completeAll(count, array, polling, statuses)
	flag.SetBool(done)
	return err
}

// RequestGetStatusAll is MPI_Request_get_status_all.
func RequestGetStatusAll(count marshal.Count, array marshal.Handles, flag marshal.OutInt, statuses marshal.OutStatus) error {
	done, err := completeAll(count, array, peeking, statuses)
	flag.SetBool(done)
	return err
}

func completeAny(count int, array marshal.Handles, how completionMode, index marshal.OutInt, flag marshal.OptionalInt, status marshal.OutStatus) error {
	b, err := newBatch(count, array, how, status)
	if err != nil {
		return err
	}
	defer b.release()
	b.inStatus = false
	n := b.some(1)
	flag.SetBool(n != 0)
	if n == 1 {
		index.Set(b.indexes[0])
		return b.finish()
	}
	if index.Set(abi.MPI_UNDEFINED); n == progress.NoneActive {
		status.SetEmpty()
	}
	return nil
}

// Waitany is MPI_Waitany.
func Waitany(count marshal.Count, array marshal.Handles, index marshal.OutInt, status marshal.OutStatus) error {
	return completeAny(count, array, waiting, index, marshal.OptionalInt{}, status)
}

// Testany is MPI_Testany.
func Testany(count marshal.Count, array marshal.Handles, index, flag marshal.OutInt, status marshal.OutStatus) error {
	return completeAny(count, array, polling, index, flag, status)
}

// RequestGetStatusAny is MPI_Request_get_status_any.
func RequestGetStatusAny(count marshal.Count, array marshal.Handles, index, flag marshal.OutInt, status marshal.OutStatus) error {
	return completeAny(count, array, peeking, index, flag, status)
}

func completeSome(count int, array marshal.Handles, how completionMode, completed marshal.OutInt, indexes marshal.Ints, statuses marshal.OutStatus) error {
	if err := indexes.Check(count); err != nil {
		return err
	}
	b, err := newBatch(count, array, how, statuses)
	if err != nil {
		return err
	}
	defer b.release()
	if b.some(count) == progress.NoneActive {
		completed.Set(abi.MPI_UNDEFINED)
		return nil
	}
	completed.Set(len(b.indexes))
	for i, index := range b.indexes {
		indexes.Element(i).Set(index)
	}
	return b.finish()
}

// Waitsome is MPI_Waitsome.
func Waitsome(count marshal.Count, array marshal.Handles, completed marshal.OutInt, indexes marshal.Ints, statuses marshal.OutStatus) error {
	return completeSome(count, array, waiting, completed, indexes, statuses)
}

// Testsome is MPI_Testsome.
func Testsome(count marshal.Count, array marshal.Handles, completed marshal.OutInt, indexes marshal.Ints, statuses marshal.OutStatus) error {
	return completeSome(count, array, polling, completed, indexes, statuses)
}

// RequestGetStatusSome is MPI_Request_get_status_some.
func RequestGetStatusSome(count marshal.Count, array marshal.Handles, completed marshal.OutInt, indexes marshal.Ints, statuses marshal.OutStatus) error {
	return completeSome(count, array, peeking, completed, indexes, statuses)
}
