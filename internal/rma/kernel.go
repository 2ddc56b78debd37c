package rma

import (
	"encoding/binary"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/engine"
)

// These are the least sizes for which the kernel's copy beats messages. In a
// dynamic window it takes a round trip first.
const kernelCopySize, dynamicKernelCopySize = 8 << 10, 64 << 10

// kernelCopy does a long put or get in a neighbour's private memory, and reports whether it did.
func (w *Window) kernelCopy(t *target, offset int, p Place, u *update) (done bool, err error) {
	if p.Size < kernelCopySize || w.dynamic && p.Size < dynamicKernelCopySize || !t.copyable.Load() ||
		u.verb != put && u.verb != get || p.Type != nil || u.operand.Type != nil || u.result.Type != nil {
		return false, nil
	}
	if !w.engine.Settings().KernelCopy {
		return false, nil
	}
	if w.holder != immortal {
		return false, nil // After a death, the target's Free cannot wait for this rank.
	}
	address := t.address + uint64(offset)
	if w.dynamic {
		if address, err = w.find(t, offset, p.Size); address == 0 {
			return false, err
		}
	}
	host, proc := w.engine.Host(), w.Group().Proc(t.rank)
	if u.verb == put {
		err = host.Write(proc, address, u.operand.Bytes())
	} else {
		err = host.Read(proc, address, u.result.Bytes()[:p.Size])
	}
	if err != nil {
		t.copyable.Store(false)
	}
	return err == nil, nil
}

// find asks a target for the address of size bytes at offset. It is 0 if they are not all attached.
func (w *Window) find(t *target, offset, size int) (uint64, error) {
	address := make([]byte, 8)
	r := record{verb: find, offset: offset, size: size, length: len(address)}
	w.engine.Do(func(l engine.Locked) { w.channelTo(t).add(l, &r, &update{result: datatype.Bytes(address)}) })
	if err := w.settle(t, locally); err != nil {
		return 0, err
	}
	return binary.NativeEndian.Uint64(address), nil
}
