package messages

import "github.com/covey-mpi/covey/capi/marshal"

// BufferAttach is MPI_Buffer_attach.
func BufferAttach(address marshal.Address, size int) error {
	return marshal.ProcessBuffer.Attach(address, size)
}

// BufferDetach is MPI_Buffer_detach.
func BufferDetach(address marshal.OutAddress, size marshal.OutInt) error {
	return marshal.ProcessBuffer.Detach(address, size)
}

// BufferFlush is MPI_Buffer_flush.
func BufferFlush() error { return marshal.ProcessBuffer.Flush() }

// BufferIflush is MPI_Buffer_iflush.
func BufferIflush(out marshal.OutRequest) {
	out.Set(marshal.ProcessBuffer.Iflush(marshal.Self.Core.P2P))
}

// CommAttachBuffer is MPI_Comm_attach_buffer.
func CommAttachBuffer(c *marshal.Comm, address marshal.Address, size int) error {
	return c.Buffer.Attach(address, size)
}

// CommDetachBuffer is MPI_Comm_detach_buffer.
func CommDetachBuffer(c *marshal.Comm, address marshal.OutAddress, size marshal.OutInt) error {
	return c.Buffer.Detach(address, size)
}

// CommFlushBuffer is MPI_Comm_flush_buffer.
func CommFlushBuffer(c *marshal.Comm) error { return c.Buffer.Flush() }

// CommIflushBuffer is MPI_Comm_iflush_buffer.
func CommIflushBuffer(c *marshal.Comm, out marshal.OutRequest) { out.Set(c.Buffer.Iflush(c.Core.P2P)) }
