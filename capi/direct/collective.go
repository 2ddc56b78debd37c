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
// It must equal the key that shm.KeyOf gives the same call, after the in-place rules of package
// comm; ctest/testdata/collectives_direct.c checks that it does.
// Each calls Run itself, since one more frame would exceed the linker's limit on arm64.

// A collective is a call whose key is being made.
type collective struct {
	key        segment.Key
	send, recv marshal.Address
	// span is the size of all blocks of the buffer that was described first.
	span int
}

// forceMiss gives k a key that no schedule has, so that the fast path will miss.
func (k *collective) forceMiss() { k.key.Kind = uint8(plan.NumKinds) }

// sends notes a send buffer of some blocks of count elements.
func (k *collective) sends(address marshal.Address, blocks, count int, handle marshal.Handle) {
	k.key.SendSize = k.describe(&k.send, address, blocks, count, handle)
}

// receives is sends for the receive buffer.
func (k *collective) receives(address marshal.Address, blocks, count int, handle marshal.Handle) {
	k.key.RecvSize = k.describe(&k.recv, address, blocks, count, handle)
}

// describe does the work of sends and receives. It stores the buffer's address in base,
// which points to k.send or k.recv, and returns the bytes in one block.
//
// If the address is MPI_IN_PLACE, and the collective allows that for this buffer, it only
// marks the key as in place. If the buffer is not contiguous, or overlaps the other one, it
// forces a miss.
func (k *collective) describe(base *marshal.Address, address marshal.Address, blocks, count int, handle marshal.Handle) int {
	if address == abi.MPI_IN_PLACE && (base == &k.recv) == plan.Kind(k.key.Kind).InPlaceOmitsRecv() {
		k.key.InPlace = true
		return 0
	}
	block, ok := marshal.Datatypes.Find(handle).Contiguous(address, count)
	if !ok {
		k.forceMiss()
		return 0
	}
	// The general path judges buffers that overlap. At most one address is set so far.
	first := marshal.Buffer{Base: (k.send | k.recv).Pointer(), Size: k.span}
	if k.span = blocks * block.Size; datatype.Overlap(first, marshal.Buffer{Base: block.Base, Size: k.span}) {
		k.forceMiss()
	}
	*base = marshal.Address(block.Base)
	return block.Size
}

// reduces notes the operation of a reduction.
func (k *collective) reduces(op, handle marshal.Handle) {
	if o, t := marshal.Ops.Find(op), marshal.Datatypes.Find(handle); o != nil && t != nil {
		k.key.Kernel = o.Kernel(t)
	}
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
	return c.Core.Team.FastPath().Run(&k.key, k.send.Pointer(), k.recv.Pointer())
}

// Bcast is MPI_Bcast.
func Bcast(buffer marshal.Address, count int, handle marshal.Handle, root int, comm marshal.Handle) Result {
	c, k := marshal.Comms.Find(comm), newCollective(coll.Bcast, root)
	if c == nil {
		return Miss
	}
	k.receives(buffer, 1, count, handle)
	return c.Core.Team.FastPath().Run(&k.key, k.send.Pointer(), k.recv.Pointer())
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
	return c.Core.Team.FastPath().Run(&k.key, k.send.Pointer(), k.recv.Pointer())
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
	return c.Core.Team.FastPath().Run(&k.key, k.send.Pointer(), k.recv.Pointer())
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
	return c.Core.Team.FastPath().Run(&k.key, k.send.Pointer(), k.recv.Pointer())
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
	return c.Core.Team.FastPath().Run(&k.key, k.send.Pointer(), k.recv.Pointer())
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
	return c.Core.Team.FastPath().Run(&k.key, k.send.Pointer(), k.recv.Pointer())
}
