package job

import (
	"errors"
	"unsafe"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/protocol"
)

// treeOf returns a rank's place in the tree of ranks. Rank 0 has the parent ProcNull.
func treeOf(rank, size int) (parent int, children []int) {
	if rank == 0 {
		return protocol.ProcNull, group.Children(rank, size)
	}
	return group.Parent(rank), group.Children(rank, size)
}

// meetingContext is the subcontext of JobID for [Meet], in which a C rank takes no part.
const meetingContext = 1

// Meet waits until all ranks have finished their programs, and adds up their values, which
// must hold no pointers. It reports false if some rank has died, or finalised without calling it.
func Meet[T any](j *Job, value *T, add func(sum, other *T)) (allMet bool) {
	if j.beginFinalising(); !j.failsSoon.Load() {
		j.Engine.Finish(true)
	}
	defer j.inBarrier.Store(false)
	j.inBarrier.Store(true)
	allMet, _ = allreduce(j.context.Subcontext(meetingContext), value, add) // Finalize meets any error that matters again.
	j.allMet.Store(allMet)
	return allMet
}

// messageBarrier is a barrier that needs few connections.
func (j *Job) messageBarrier() error {
	j.inBarrier.Store(true)
	_, err := allreduce(j.context, new(struct{}), func(_, _ *struct{}) {})
	return errors.Join(err, j.Engine.WaitSent())
}

// allreduce goes up the tree and down again, also after an error, since others wait for it.
func allreduce[T any](c *protocol.Context, value *T, add func(sum, other *T)) (complete bool, err error) {
	type message struct {
		value    T
		complete bool
	}
	own, other := &message{*value, true}, new(message)
	bytes := func(m *message) datatype.Buffer {
		return datatype.Buffer{Base: unsafe.Pointer(m), Size: int(unsafe.Sizeof(*m))}
	}
	check := func(cause error) {
		own.complete, err = own.complete && cause == nil, errors.Join(err, cause)
	}
	parent, children := treeOf(c.Rank(), c.Size())
	for _, child := range children {
		check(c.Recv(&protocol.Incoming{Data: bytes(other), Source: child}, nil))
		add(&own.value, &other.value)
		own.complete = own.complete && other.complete
	}
	check(c.Send(&protocol.Outgoing{Data: bytes(own), Dest: parent}))
	check(c.Recv(&protocol.Incoming{Data: bytes(own), Source: parent}, nil))
	for _, child := range children {
		check(c.Send(&protocol.Outgoing{Data: bytes(own), Dest: child}))
	}
	*value = own.value
	return own.complete, err
}
