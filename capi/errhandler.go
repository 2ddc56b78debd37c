package capi

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/errclass"
)

// An Object is the part of a communicator, datatype, window, file or session
// that holds its handle, its error handler and its attributes.
type Object struct {
	handle     Handle
	kind       handleKind
	errhandler atomic.Pointer[Errhandler] // nil until one is set or inherited
	attributes []attribute                // guarded by attributeLock
}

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

// blame sends the call's error to o, unless an earlier argument has claimed it.
func (c *Call) blame(o *Object) {
	if c.target == nil {
		c.target = o
	}
}

// A raised error names the object whose handler is to hear of it.
type raised struct {
	target *Object
	error
}

func (e raised) Unwrap() error { return e.error }

// raise marks err, which may be nil, as one for o's handler. A nil o
// leaves the choice open.
func (o *Object) raise(err error) error {
	if err == nil || o == nil {
		return err
	}
	return raised{o, err}
}

// An announcement is an error code that the program itself gives to a handler.
// The call that does so succeeds.
type announcement struct{ errclass.Class }

func (a announcement) Unwrap() error { return a.Class }

// Raise hands the call's error to its handler.
func (c *Call) Raise() {
	p := &procedures[c.procedure]
	err := c.Err
	if bad, ok := errors.AsType[paramError](err); ok {
		err = fmt.Errorf("%s: %w", strings.Fields(p.Params)[bad.param.position()], err)
	}
	c.raise(p.Name, c.target, err)
}

func (f *Frame) raise(name string, target *Object, err error) {
	f.code = int32(errclass.Of(err))
	if strings.HasPrefix(name, "MPI_T_") {
		return // the tools interface has no handlers
	}
	if chosen, ok := errors.AsType[raised](err); ok {
		target = chosen.target
	} else if strings.HasPrefix(name, "MPI_File_") && (target == nil || target.kind != fileKind) {
		target = nullFile
	} else if target == nil {
		target = defaultTarget()
	}
	message := errorCodes.record(int(f.code), name+": "+err.Error())
	switch h := target.handler(); {
	case h.function != 0:
		f.handler, f.object = h.function, target.handle
	case h != errorsReturn:
		abort(errorCodes.exitStatus(int(f.code)), f.located(message))
	}
	if _, ok := errors.AsType[announcement](err); ok {
		f.announced = 1
	}
}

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
