package capi

import (
	"sync/atomic"

	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/errclass"
)

// An attachment is where a process, session or communicator keeps its buffer
// for buffered sends.
type attachment struct{ current atomic.Pointer[attached] }

type attached struct {
	engine.Allowance
	address Address
}

var (
	processBuffer attachment
	noBuffer      = engine.Allowance{Overhead: abi.MPI_BSEND_OVERHEAD}
)

// allowance returns what limits the buffered sends of c.
func (c *Comm) allowance() *engine.Allowance {
	for _, a := range [...]*attachment{&c.buffer, c.sessionBuffer, &processBuffer} {
		if a != nil {
			if b := a.current.Load(); b != nil {
				return &b.Allowance
			}
		}
	}
	return &noBuffer
}

func (a *attachment) attach(address Address, size int) error {
	switch {
	case address == abi.MPI_BUFFER_AUTOMATIC:
		size = -1
	case size < 0:
		return errclass.Arg.Errorf("size: %d is negative", size)
	case size > 0 && !address.real():
		return errclass.Buffer.Errorf("buffer: null pointer")
	}
	// The copies live in the engine's memory, so only a token is charged beside them.
	if !a.current.CompareAndSwap(nil, &attached{engine.Allowance{Limit: size, Overhead: 1}, address}) {
		return errclass.Buffer.Errorf("a buffer is attached already")
	}
	return nil
}

func (a *attachment) detach(address OutAddress, size OutInt) error {
	err := a.flush()
	b := a.current.Swap(nil)
	if b == nil {
		b = &attached{}
	}
	address.Set(b.address)
	size.Set(max(b.Limit, 0))
	return err
}

// iflush returns a request in context that completes when the buffer is empty.
func (a *attachment) iflush(context *engine.Context) engine.Request {
	if b := a.current.Load(); b != nil {
		return context.Flush(&b.Allowance)
	}
	return context.Finished(emptyStatus, nil)
}

func (a *attachment) flush() error { return a.iflush(process.self.core.P2P).Wait(nil) }

// BufferAttach is MPI_Buffer_attach.
func BufferAttach(address Address, size int) error { return processBuffer.attach(address, size) }

// BufferDetach is MPI_Buffer_detach.
func BufferDetach(address OutAddress, size OutInt) error { return processBuffer.detach(address, size) }

// BufferFlush is MPI_Buffer_flush.
func BufferFlush() error { return processBuffer.flush() }

// BufferIflush is MPI_Buffer_iflush.
func BufferIflush(out OutRequest) { out.Set(processBuffer.iflush(process.self.core.P2P)) }

// CommAttachBuffer is MPI_Comm_attach_buffer.
func CommAttachBuffer(c *Comm, address Address, size int) error {
	return c.buffer.attach(address, size)
}

// CommDetachBuffer is MPI_Comm_detach_buffer.
func CommDetachBuffer(c *Comm, address OutAddress, size OutInt) error {
	return c.buffer.detach(address, size)
}

// CommFlushBuffer is MPI_Comm_flush_buffer.
func CommFlushBuffer(c *Comm) error { return c.buffer.flush() }

// CommIflushBuffer is MPI_Comm_iflush_buffer.
func CommIflushBuffer(c *Comm, out OutRequest) { out.Set(c.buffer.iflush(c.core.P2P)) }
