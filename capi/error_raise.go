package capi

import (
	"errors"
	"fmt"
	"strings"

	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/errclass"
)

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

// An inStatusError is that of one request among several. The handler hears of it
// as it is, but the call returns MPI_ERR_IN_STATUS.
type inStatusError struct{ error }

func (e inStatusError) Unwrap() error { return e.error }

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
	f.heard = f.code
	text := name + ": " + err.Error()
	if _, ok := errors.AsType[announcement](err); ok {
		f.code = abi.MPI_SUCCESS
	} else if _, ok := errors.AsType[inStatusError](err); ok {
		f.code = abi.MPI_ERR_IN_STATUS
		errorCodes.record(abi.MPI_ERR_IN_STATUS, text)
	}
	message := errorCodes.record(int(f.heard), text)
	switch h := target.handler(); {
	case h.function != 0:
		f.handler, f.object = h.function, target.handle
	case h != errorsReturn:
		abort(errorCodes.exitStatus(int(f.heard)), f.located(message))
	}
}

// defaultTarget returns the object that hears of errors that concern no other.
// The standard says MPI_COMM_SELF; before MPI 4 it said MPI_COMM_WORLD, which
// is all that many programs give a handler.
func defaultTarget() *Object {
	self, world := comms.find(abi.MPI_COMM_SELF), comms.find(abi.MPI_COMM_WORLD)
	switch {
	case self == nil || world == nil:
		return &Object{}
	case self.errhandler.Load() == nil:
		return &world.Object
	}
	return &self.Object
}
