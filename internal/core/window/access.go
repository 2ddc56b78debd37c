package window

import (
	"bytes"
	"math/bits"
	"unsafe"

	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/reduce"
)

// MaxAtomic is the most bytes that are updated under one hold of an accumulate lock.
const MaxAtomic = 128 << 10

// mappedBytes returns n bytes at a displacement of a rank, or nil unless there are some and all are mapped.
func (w *Window) mappedBytes(rank, disp, n int) (*Target, []byte) {
	if uint(rank) < uint(len(w.Targets)) {
		t := &w.Targets[rank]
		overflow, offset := bits.Mul(uint(disp), uint(t.Unit))
		if size := uint(len(t.Memory)); overflow == 0 && offset < size && uint(n-1) < size-offset {
			return t, t.Memory[offset:][:n]
		}
	}
	return nil, nil
}

// Put is MPI_Put.
func (w *Window) Put(rank, disp int, src []byte) bool {
	t, memory := w.mappedBytes(rank, disp, len(src))
	if t == nil || !w.Accessible(t) && !w.tryBeginFenceEpoch() {
		return false
	}
	Copy(memory, src)
	return true
}

// Get is MPI_Get.
func (w *Window) Get(rank, disp int, dst []byte) bool {
	t, memory := w.mappedBytes(rank, disp, len(dst))
	if t == nil || !w.Accessible(t) && !w.tryBeginFenceEpoch() {
		return false
	}
	Copy(dst, memory)
	return true
}

// Accumulate is MPI_Accumulate, or if result is not nil MPI_Get_accumulate and MPI_Fetch_and_op.
// The operand is a whole number of op's elements, and result is as long. NoOp ignores the operand
// and needs a result. An empty buffer, where one is needed, is a miss.
func (w *Window) Accumulate(rank, disp int, op *reduce.Op, operand, result []byte) bool {
	n := len(operand)
	switch {
	case op.Code == reduce.NoOp:
		n = len(result)
	case op.Kernel == 0 && op.Code != reduce.Replace, overlap(operand, result):
		return false
	}
	t, memory := w.mappedBytes(rank, disp, n)
	if t == nil || n > MaxAtomic || !w.TryBeginAtomic(t.LockBlock, 0) || !w.Accessible(t) && !w.beginFenceEpochOrUnlock(t) {
		return false
	}
	if result != nil {
		Copy(result, memory)
	}
	if op.Code == reduce.Replace {
		Copy(memory, operand)
	} else if op.Code != reduce.NoOp {
		op.Kernel.Apply(start(memory), start(memory), start(operand), n)
	}
	w.EndAtomic(t.LockBlock)
	return true
}

// CompareAndSwap is MPI_Compare_and_swap. The three slices are equally long.
func (w *Window) CompareAndSwap(rank, disp int, value, compare, result []byte) bool {
	t, memory := w.mappedBytes(rank, disp, len(value))
	if t == nil || overlap(value, result) || !w.TryBeginAtomic(t.LockBlock, 0) || !w.Accessible(t) && !w.beginFenceEpochOrUnlock(t) {
		return false
	}
	SwapIfEqual(memory, value, compare, result)
	w.EndAtomic(t.LockBlock)
	return true
}

// SwapIfEqual fetches current into result, and replaces it with value if it equals compare.
// The caller holds the accumulate lock. Only compare may overlap result.
func SwapIfEqual(current, value, compare, result []byte) (swapped bool) {
	swapped = bytes.Equal(current, compare)
	if Copy(result, current); swapped {
		Copy(current, value[:len(current)])
	}
	return swapped
}

// beginFenceEpochOrUnlock is tryBeginFenceEpoch for the holder of an accumulate lock,
// which it releases on a miss.
func (w *Window) beginFenceEpochOrUnlock(t *Target) bool {
	begun := w.tryBeginFenceEpoch()
	if !begun {
		w.EndAtomic(t.LockBlock)
	}
	return begun
}

// Copy copies src to dst, which is at least as long and, unlike in [cpu.Overwrite], may overlap
// it. It is inlined, so one number needs no call.
func Copy(dst, src []byte) {
	if len(src) == 8 {
		*(*[8]byte)(dst) = [8]byte(src)
	} else {
		cpu.Copy(dst, src)
	}
}

func start(data []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(data)) }

func overlap(a, b []byte) bool { return datatype.Overlap(datatype.Bytes(a), datatype.Bytes(b)) }
