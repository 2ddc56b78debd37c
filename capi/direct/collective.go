package direct

import (
	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/core/segment"
	"github.com/covey-mpi/covey/internal/datatype"
)

// The fast path of a collective only repeats a call that the general path has found valid,
// and made a schedule for. These functions turn the arguments into the key of that schedule.

// A collective is a call whose key is being made.
type collective struct {
	key        segment.Key
	send, recv extent
	unusual    bool
}

// An extent is all blocks of one buffer.
type extent struct {
	address marshal.Address
	size    int
}

func (e extent) buffer() marshal.Buffer {
	return marshal.Buffer{Base: e.address.Pointer(), Size: e.size}
}

// sends notes a send buffer of some blocks of count elements.
func (k *collective) sends(address marshal.Address, blocks, count int, handle marshal.Handle) {
	k.key.SendSize = k.describe(&k.send, address, blocks, count, handle)
}

// receives is sends for the receive buffer.
func (k *collective) receives(address marshal.Address, blocks, count int, handle marshal.Handle) {
	k.key.RecvSize = k.describe(&k.recv, address, blocks, count, handle)
}

// describe sets e, and returns the size of a block.
func (k *collective) describe(e *extent, address marshal.Address, blocks, count int, handle marshal.Handle) int {
	if address == abi.MPI_IN_PLACE && (e == &k.recv) == plan.Kind(k.key.Kind).InPlaceOmitsRecv() {
		k.key.InPlace = true
		return 0
	}
	t := marshal.Datatypes.Find(handle)
	if t == nil || !t.Contiguous(address, count) {
		k.unusual = true
		return 0
	}
	b := t.Layout.Buffer(address.Pointer(), count)
	*e = extent{marshal.Address(b.Base), blocks * b.Size}
	return b.Size
}

// reduces notes the operation of a reduction.
func (k *collective) reduces(op, handle marshal.Handle) {
	if o, t := marshal.Ops.Find(op), marshal.Datatypes.Find(handle); o != nil && t != nil {
		k.key.Kernel = o.Kernel(t)
	}
}

func (k *collective) run(c *marshal.Comm) Result {
	if k.unusual || datatype.Overlap(k.send.buffer(), k.recv.buffer()) {
		return Miss
	}
	return Result(c.Core.Team.FastPath().Run(&k.key, k.send.address.Pointer(), k.recv.address.Pointer()))
}

func newCollective(kind coll.Kind, root int) collective {
	return collective{key: segment.Key{Kind: uint8(kind), Root: root}}
}

// Barrier is MPI_Barrier.
func Barrier(comm marshal.Handle) Result {
	c, k := marshal.Comms.Find(comm), newCollective(coll.Barrier, 0)
	if c == nil {
		return Miss
	}
	return k.run(c)
}

// Bcast is MPI_Bcast.
func Bcast(buffer marshal.Address, count int, handle marshal.Handle, root int, comm marshal.Handle) Result {
	c, k := marshal.Comms.Find(comm), newCollective(coll.Bcast, root)
	if c == nil {
		return Miss
	}
	k.receives(buffer, 1, count, handle)
	return k.run(c)
}

// Gather is MPI_Gather.
func Gather(send marshal.Address, sendCount int, sendType marshal.Handle,
	recv marshal.Address, recvCount int, recvType marshal.Handle, root int, comm marshal.Handle) Result {
	c, k := marshal.Comms.Find(comm), newCollective(coll.Gather, root)
	if c == nil {
		return Miss
	}
	if k.sends(send, 1, sendCount, sendType); c.Core.Rank() == root {
		k.receives(recv, c.Core.Size(), recvCount, recvType)
	}
	return k.run(c)
}

// Scatter is MPI_Scatter.
func Scatter(send marshal.Address, sendCount int, sendType marshal.Handle,
	recv marshal.Address, recvCount int, recvType marshal.Handle, root int, comm marshal.Handle) Result {
	c, k := marshal.Comms.Find(comm), newCollective(coll.Scatter, root)
	if c == nil {
		return Miss
	}
	if k.receives(recv, 1, recvCount, recvType); c.Core.Rank() == root {
		k.sends(send, c.Core.Size(), sendCount, sendType)
	}
	return k.run(c)
}

// Allgather is MPI_Allgather.
func Allgather(send marshal.Address, sendCount int, sendType marshal.Handle,
	recv marshal.Address, recvCount int, recvType marshal.Handle, comm marshal.Handle) Result {
	c, k := marshal.Comms.Find(comm), newCollective(coll.Allgather, 0)
	if c == nil {
		return Miss
	}
	k.sends(send, 1, sendCount, sendType)
	k.receives(recv, c.Core.Size(), recvCount, recvType)
	return k.run(c)
}

// Alltoall is MPI_Alltoall.
func Alltoall(send marshal.Address, sendCount int, sendType marshal.Handle,
	recv marshal.Address, recvCount int, recvType marshal.Handle, comm marshal.Handle) Result {
	c, k := marshal.Comms.Find(comm), newCollective(coll.Alltoall, 0)
	if c == nil {
		return Miss
	}
	k.sends(send, c.Core.Size(), sendCount, sendType)
	k.receives(recv, c.Core.Size(), recvCount, recvType)
	return k.run(c)
}

// Reduce is MPI_Reduce.
func Reduce(send, recv marshal.Address, count int, handle, op marshal.Handle, root int, comm marshal.Handle) Result {
	return reduction(coll.Reduce, send, recv, count, handle, op, root, comm)
}

// Allreduce is MPI_Allreduce.
func Allreduce(send, recv marshal.Address, count int, handle, op, comm marshal.Handle) Result {
	return reduction(coll.Allreduce, send, recv, count, handle, op, 0, comm)
}

// Scan is MPI_Scan.
func Scan(send, recv marshal.Address, count int, handle, op, comm marshal.Handle) Result {
	return reduction(coll.Scan, send, recv, count, handle, op, 0, comm)
}

// Exscan is MPI_Exscan.
func Exscan(send, recv marshal.Address, count int, handle, op, comm marshal.Handle) Result {
	return reduction(coll.Exscan, send, recv, count, handle, op, 0, comm)
}

func reduction(kind coll.Kind, send, recv marshal.Address, count int, handle, op marshal.Handle, root int, comm marshal.Handle) Result {
	c, k := marshal.Comms.Find(comm), newCollective(kind, root)
	if c == nil {
		return Miss
	}
	k.reduces(op, handle)
	if k.sends(send, 1, count, handle); k.key.InPlace || send == recv || kind.GivesResult(c.Core.Rank(), root) {
		k.receives(recv, 1, count, handle)
	}
	return k.run(c)
}
