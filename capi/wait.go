package capi

import (
	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/engine"
)

// A manner is one of the ways to ask whether a request is complete.
type manner uint8

const (
	waiting manner = iota
	polling
	peeking // polling, but the request stays as it is
)

// complete asks about one request, and reports whether it is complete.
func complete(handle *Handle, how manner, out OutStatus) (bool, error) {
	r, err := findRequest(*handle)
	if err != nil {
		return false, err
	}
	if !r.core.Active() {
		out.setEmpty()
		return true, nil
	}
	context, persistent := r.core.Context(), r.core.Kind() == engine.Persistent
	var status engine.Status
	done := true
	switch how {
	case waiting:
		err = r.core.Wait(&status)
	case polling:
		done, err = r.core.Test(&status)
	case peeking:
		done, err = r.core.Peek(&status)
	}
	if !done {
		return false, nil
	}
	if staysActive(err) {
		return false, r.raise(context, err)
	}
	err = r.runReport(out, out.report(&status, err))
	if how != peeking && !persistent {
		err = r.expire(handle, err)
	}
	return true, r.raise(context, err)
}

// Wait is MPI_Wait.
func Wait(handle OutRequest, status OutStatus) error {
	_, err := complete(at[Handle](handle.address), waiting, status)
	return err
}

// Test is MPI_Test.
func Test(handle OutRequest, flag OutInt, status OutStatus) error {
	done, err := complete(at[Handle](handle.address), polling, status)
	flag.SetBool(done)
	return err
}

// RequestGetStatus is MPI_Request_get_status.
func RequestGetStatus(handle Handle, flag OutInt, status OutStatus) error {
	done, err := complete(&handle, peeking, status)
	flag.SetBool(done)
	return err
}

// completeAll asks about all of the requests, and reports whether they are complete.
func completeAll(count int, array Handles, how manner, statuses OutStatus) (bool, error) {
	b, err := newBatch(count, array, how, statuses)
	if err != nil {
		return false, err
	}
	defer b.release()
	done := true
	switch how {
	case waiting:
		b.waitAll()
	case polling:
		done = engine.TestAll(b.cores, b.report)
	case peeking:
		done = b.peekAll()
	}
	return done, b.settle()
}

// Waitall is MPI_Waitall.
func Waitall(count Count, array Handles, statuses OutStatus) error {
	_, err := completeAll(count, array, waiting, statuses)
	return err
}

// Testall is MPI_Testall.
func Testall(count Count, array Handles, flag OutInt, statuses OutStatus) error {
	done, err := completeAll(count, array, polling, statuses)
	flag.SetBool(done)
	return err
}

// RequestGetStatusAll is MPI_Request_get_status_all.
func RequestGetStatusAll(count Count, array Handles, flag OutInt, statuses OutStatus) error {
	done, err := completeAll(count, array, peeking, statuses)
	flag.SetBool(done)
	return err
}

func completeAny(count int, array Handles, how manner, index OutInt, flag OptionalInt, status OutStatus) error {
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
		return b.settle()
	}
	if index.Set(abi.MPI_UNDEFINED); n == engine.NoneActive {
		status.setEmpty()
	}
	return nil
}

// Waitany is MPI_Waitany.
func Waitany(count Count, array Handles, index OutInt, status OutStatus) error {
	return completeAny(count, array, waiting, index, OptionalInt{}, status)
}

// Testany is MPI_Testany.
func Testany(count Count, array Handles, index, flag OutInt, status OutStatus) error {
	return completeAny(count, array, polling, index, flag, status)
}

// RequestGetStatusAny is MPI_Request_get_status_any.
func RequestGetStatusAny(count Count, array Handles, index, flag OutInt, status OutStatus) error {
	return completeAny(count, array, peeking, index, flag, status)
}

func completeSome(count int, array Handles, how manner, completed OutInt, indexes Ints, statuses OutStatus) error {
	if err := indexes.Check(count); err != nil {
		return err
	}
	b, err := newBatch(count, array, how, statuses)
	if err != nil {
		return err
	}
	defer b.release()
	if b.some(count) == engine.NoneActive {
		completed.Set(abi.MPI_UNDEFINED)
		return nil
	}
	completed.Set(len(b.indexes))
	for i, index := range b.indexes {
		indexes.element(i).Set(index)
	}
	return b.settle()
}

// Waitsome is MPI_Waitsome.
func Waitsome(count Count, array Handles, completed OutInt, indexes Ints, statuses OutStatus) error {
	return completeSome(count, array, waiting, completed, indexes, statuses)
}

// Testsome is MPI_Testsome.
func Testsome(count Count, array Handles, completed OutInt, indexes Ints, statuses OutStatus) error {
	return completeSome(count, array, polling, completed, indexes, statuses)
}

// RequestGetStatusSome is MPI_Request_get_status_some.
func RequestGetStatusSome(count Count, array Handles, completed OutInt, indexes Ints, statuses OutStatus) error {
	return completeSome(count, array, peeking, completed, indexes, statuses)
}
