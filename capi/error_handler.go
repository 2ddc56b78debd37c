package capi

import (
	"sync"

	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/errclass"
)

// An Errhandler says what becomes of an error.
type Errhandler struct {
	handle   Handle
	kind     handleKind // of the objects that it suits
	function Address    // 0 in a predefined one, which suits all
}

var (
	errhandlers = table[Errhandler]{kind: errhandlerKind, noun: "error handler", class: errclass.Errhandler, null: abi.MPI_ERRHANDLER_NULL}

	errorsAreFatal = &Errhandler{handle: abi.MPI_ERRORS_ARE_FATAL}
	errorsAbort    = &Errhandler{handle: abi.MPI_ERRORS_ABORT}
	errorsReturn   = &Errhandler{handle: abi.MPI_ERRORS_RETURN}

	// A function has one handler for each kind, for good, so none is counted or freed.
	userErrhandlers sync.Map

	// nullFile hears the errors of file procedures that have no file. New files inherit from it.
	nullFile = &Object{handle: abi.MPI_FILE_NULL, kind: fileKind}
)

func init() {
	for _, h := range []*Errhandler{errorsAreFatal, errorsAbort, errorsReturn} {
		errhandlers.define(h.handle, h)
	}
}

// AsErrhandler decodes an error handler.
//
//go:noinline
func (c *Call) AsErrhandler(p Param) *Errhandler { return errhandlers.decode(c, p) }

// handler returns the handler in force for o.
func (o *Object) handler() *Errhandler {
	if h := o.errhandler.Load(); h != nil {
		return h
	}
	if o.kind == fileKind {
		return errorsReturn
	}
	return errorsAreFatal
}

// inherit gives o the error handler of its parent.
func (o *Object) inherit(parent *Object) { o.errhandler.Store(parent.handler()) }

func createErrhandler(kind handleKind, function Address, out OutHandle) error {
	if function == 0 {
		return errclass.Arg.Errorf("the function is null")
	}
	key := Errhandler{kind: kind, function: function}
	create, _ := userErrhandlers.LoadOrStore(key, sync.OnceValue(func() Handle {
		h := key
		h.handle = errhandlers.add(&h)
		return h.handle
	}))
	out.Set(create.(func() Handle)())
	return nil
}

func (o *Object) setErrhandler(h *Errhandler) error {
	if h.function != 0 && h.kind != o.kind {
		return errclass.Errhandler.Errorf("the error handler was created for another kind of object")
	}
	o.errhandler.Store(h)
	return nil
}

func (o *Object) getErrhandler(out OutHandle) { out.Set(o.handler().handle) }

func (o *Object) callErrhandler(code int) error { return o.raise(announcement{errclass.Class(code)}) }

// CommCreateErrhandler is MPI_Comm_create_errhandler.
func CommCreateErrhandler(function Address, out OutHandle) error {
	return createErrhandler(commKind, function, out)
}

// WinCreateErrhandler is MPI_Win_create_errhandler.
func WinCreateErrhandler(function Address, out OutHandle) error {
	return createErrhandler(winKind, function, out)
}

// FileCreateErrhandler is MPI_File_create_errhandler.
func FileCreateErrhandler(function Address, out OutHandle) error {
	return createErrhandler(fileKind, function, out)
}

// SessionCreateErrhandler is MPI_Session_create_errhandler.
func SessionCreateErrhandler(function Address, out OutHandle) error {
	return createErrhandler(sessionKind, function, out)
}

// CommSetErrhandler is MPI_Comm_set_errhandler.
func CommSetErrhandler(c *Comm, h *Errhandler) error { return c.setErrhandler(h) }

// CommGetErrhandler is MPI_Comm_get_errhandler.
func CommGetErrhandler(c *Comm, out OutHandle) { c.getErrhandler(out) }

// CommCallErrhandler is MPI_Comm_call_errhandler.
func CommCallErrhandler(c *Comm, code int) error { return c.callErrhandler(code) }

// ErrhandlerFree is MPI_Errhandler_free.
func ErrhandlerFree(h OutHandle) error {
	if _, err := errhandlers.lookup(h.Get()); err != nil {
		return err
	}
	h.Set(abi.MPI_ERRHANDLER_NULL)
	return nil
}
