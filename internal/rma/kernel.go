package rma

import (
	"encoding/binary"
	"slices"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/memory"
)

// The kernel reaches a neighbour's private memory without its help. For a short access
// that is slower than a server that polls, but much quicker than waking one.
const (
	// From these sizes on, a put or get always goes through the kernel. In a
	// dynamic window that takes a round trip first.
	kernelCopySize, dynamicKernelCopySize = 8 << 10, 64 << 10
	// distrustAccesses is how many shorter ones do so after a slow answer. They take
	// a few times as long as that did, so neither guess is costly when it is wrong.
	distrustAccesses = 64
	// kernelUpdateSize is the longest update that is read and written back.
	kernelUpdateSize = 1 << 10
)

// throughKernel does an access to a neighbour's private memory, and reports whether it did.
func (w *Window) throughKernel(t *target, offset int, p Place, u *update) (done bool, err error) {
	if !t.copyable.Load() || p.Type != nil || u.operand.Type != nil || u.result.Type != nil {
		return false, nil
	}
	copies, address := u.verb == put || u.verb == get, t.address+uint64(offset)
	switch {
	case w.dynamic:
		if !copies || p.Size < dynamicKernelCopySize {
			return false, nil
		}
		if address, err = w.find(t, offset, p.Size); address == 0 {
			return false, err
		}
	case copies && p.Size >= kernelCopySize:
	case !copies && (p.Size > kernelUpdateSize || w.unsettled.Load() != 0): // It must not overtake a batch.
		return false, nil
	case t.distrust.Load() <= 0 || t.distrust.Add(-1) < 0:
		return false, nil
	case !copies:
		return w.updateThroughKernel(t, address, p.Size, u)
	}
	if u.verb == put {
		return w.kernelWrite(t, address, u.operand.Bytes()), nil
	}
	return w.kernelRead(t, address, u.result.Bytes()[:p.Size]), nil
}

// updateThroughKernel applies an update to a copy of the target, under the target's guard.
func (w *Window) updateThroughKernel(t *target, address uint64, size int, u *update) (done bool, err error) {
	w.enter(t.control)
	defer w.leave(t.control)
	t.copied = slices.Grow(t.copied[:0], size)[:size]
	if !w.kernelRead(t, address, t.copied) {
		return false, nil
	}
	u.target = datatype.Bytes(t.copied)
	if changed := u.apply(0, 0, size); changed && !w.kernelWrite(t, address, t.copied) {
		return false, errclass.RMARange.Errorf("the kernel lets the window of rank %d be read, but not written", t.rank)
	}
	return true, nil
}

func (w *Window) kernelRead(t *target, address uint64, dst []byte) bool {
	_, err := w.engine.Domain().Get(dst, memory.Remote{Peer: t.proc, Key: memory.Key{Address: address}})
	return t.stillCopyable(err)
}

func (w *Window) kernelWrite(t *target, address uint64, src []byte) bool {
	_, err := w.engine.Domain().Put(memory.Remote{Peer: t.proc, Key: memory.Key{Address: address}}, src)
	return t.stillCopyable(err)
}

func (t *target) stillCopyable(refusal error) bool {
	if refusal != nil {
		t.copyable.Store(false)
	}
	return refusal == nil
}

// find asks a target for the address of size bytes at offset. It is 0 if they are not all attached.
func (w *Window) find(t *target, offset, size int) (uint64, error) {
	address := make([]byte, 8)
	r := record{verb: find, offset: offset, size: size, length: len(address)}
	w.engine.Do(func(l engine.Locked) { w.channelTo(t).add(l, &r, &update{result: datatype.Bytes(address)}) })
	_ = w.drain(t, locally) // The error may be an earlier access's.
	if found := binary.NativeEndian.Uint64(address); found != 0 {
		return found, nil
	}
	return 0, w.settle(t, locally)
}
