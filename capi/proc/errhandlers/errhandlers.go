// Package errhandlers holds the C procedures for error handlers, codes and classes.
package errhandlers

import (
	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/spec/abi"
)

// CommCreateErrhandler is MPI_Comm_create_errhandler.
func CommCreateErrhandler(function marshal.Address, out marshal.OutHandle) error {
	return marshal.CreateErrhandler(marshal.CommKind, function, out)
}

// WinCreateErrhandler is MPI_Win_create_errhandler.
func WinCreateErrhandler(function marshal.Address, out marshal.OutHandle) error {
	return marshal.CreateErrhandler(marshal.WinKind, function, out)
}

// FileCreateErrhandler is MPI_File_create_errhandler.
func FileCreateErrhandler(function marshal.Address, out marshal.OutHandle) error {
	return marshal.CreateErrhandler(marshal.FileKind, function, out)
}

// SessionCreateErrhandler is MPI_Session_create_errhandler.
func SessionCreateErrhandler(function marshal.Address, out marshal.OutHandle) error {
	return marshal.CreateErrhandler(marshal.SessionKind, function, out)
}

// CommSetErrhandler is MPI_Comm_set_errhandler.
func CommSetErrhandler(c *marshal.Comm, h *marshal.Errhandler) error { return c.SetErrhandler(h) }

// CommGetErrhandler is MPI_Comm_get_errhandler.
func CommGetErrhandler(c *marshal.Comm, out marshal.OutHandle) { c.GetErrhandler(out) }

// CommCallErrhandler is MPI_Comm_call_errhandler.
func CommCallErrhandler(c *marshal.Comm, code int) error { return c.CallErrhandler(code) }

// ErrhandlerFree is MPI_Errhandler_free.
func ErrhandlerFree(h marshal.OutHandle) error {
	if _, err := marshal.Errhandlers.Lookup(h.Get()); err != nil {
		return err
	}
	h.Set(abi.MPI_ERRHANDLER_NULL)
	return nil
}
