package marshal

import (
	"sync/atomic"

	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
)

// A BufferSlot is where a process, session or communicator keeps its buffer
// for buffered sends.
type BufferSlot struct {
	Current atomic.Pointer[attachedBuffer]
}

type attachedBuffer struct {
	protocol.AttachedBuffer
	address Address
}

// leastOverhead is what a buffered message is charged beside its payload: the least MPI_BSEND_OVERHEAD of any ABI.
const leastOverhead = 96

var (
	// ProcessBuffer is the slot of MPI_Buffer_attach.
	ProcessBuffer BufferSlot
	noBuffer      = protocol.AttachedBuffer{Overhead: leastOverhead}
)

// AttachedBuffer returns what limits the buffered sends of c.
func (c *Comm) AttachedBuffer() *protocol.AttachedBuffer {
	for _, a := range [...]*BufferSlot{&c.Buffer, c.SessionBuffer, &ProcessBuffer} {
		if a != nil {
			if b := a.Current.Load(); b != nil {
				return &b.AttachedBuffer
			}
		}
	}
	return &noBuffer
}

// Attach puts a buffer in the slot, which must be empty.
func (a *BufferSlot) Attach(address Address, size int) error {
	switch {
	case address == abi.MPI_BUFFER_AUTOMATIC:
		size = -1
	case size < 0:
		return errclass.Arg.Errorf("size: %d is negative", size)
	case size > 0 && !address.Real():
		return errclass.Buffer.Errorf("buffer: null pointer")
	}
	// The copies live in the engine's memory, so each is charged only one byte of overhead.
	if !a.Current.CompareAndSwap(nil, &attachedBuffer{protocol.AttachedBuffer{Limit: size, Overhead: 1}, address}) {
		return errclass.Buffer.Errorf("a buffer is attached already")
	}
	return nil
}

// Detach flushes the buffer, and gives it back.
func (a *BufferSlot) Detach(address OutAddress, size OutInt) error {
	err := a.Flush()
	b := a.Current.Swap(nil)
	if b == nil {
		b = &attachedBuffer{}
	}
	address.Set(b.address)
	size.Set(max(b.Limit, 0))
	return err
}

// Iflush returns a request in context that completes when the buffer is empty.
func (a *BufferSlot) Iflush(context *protocol.Context) progress.Request {
	if b := a.Current.Load(); b != nil {
		return context.FlushBuffer(&b.AttachedBuffer)
	}
	return context.Completed(EmptyStatus, nil)
}

// Flush waits until the buffer is empty.
func (a *BufferSlot) Flush() error { return a.Iflush(Self.Core.P2P).Wait(nil) }
