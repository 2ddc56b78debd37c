package direct

import (
	"math"

	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/reduce"
)

func doneIf(done bool) Result {
	if done {
		return Done
	}
	return Miss
}

// originBytes returns count elements of t at a. It is nil unless there are some, and t is predefined and has no gaps.
func originBytes(a marshal.Address, count int, t *marshal.Datatype) []byte {
	if t == nil || !t.Predefined() || !t.Layout.Dense() || !a.Real() || uint(count-1) >= math.MaxInt32 {
		return nil
	}
	n := count * t.Layout.Size()
	return marshal.At[[1 << 40]byte](a)[:n:n] // unsafe.Slice could panic.
}

// Put is MPI_Put.
func Put(origin marshal.Address, count int, datatype marshal.Handle, rank, disp, targetCount int, targetType, win marshal.Handle) Result {
	w, src := marshal.Wins.Find(win), originBytes(origin, count, marshal.Datatypes.Find(datatype))
	return doneIf(w != nil && count == targetCount && datatype == targetType && w.Fast.Put(rank, disp, src))
}

// Get is MPI_Get.
func Get(origin marshal.Address, count int, datatype marshal.Handle, rank, disp, targetCount int, targetType, win marshal.Handle) Result {
	w, dst := marshal.Wins.Find(win), originBytes(origin, count, marshal.Datatypes.Find(datatype))
	return doneIf(w != nil && count == targetCount && datatype == targetType && w.Fast.Get(rank, disp, dst))
}

// Accumulate is MPI_Accumulate.
func Accumulate(origin marshal.Address, count int, datatype marshal.Handle, rank, disp, targetCount int, targetType, op, win marshal.Handle) Result {
	w, t, o := marshal.Wins.Find(win), marshal.Datatypes.Find(datatype), marshal.Ops.Find(op)
	if w == nil || t == nil || o == nil || o.Code == reduce.NoOp || count != targetCount || datatype != targetType {
		return Miss
	}
	builtin := o.FindPredefined(t)
	return doneIf(builtin != nil && w.Fast.Accumulate(rank, disp, builtin, originBytes(origin, count, t), nil))
}

// GetAccumulate is MPI_Get_accumulate.
func GetAccumulate(origin marshal.Address, count int, datatype marshal.Handle, result marshal.Address, resultCount int, resultType marshal.Handle,
	rank, disp, targetCount int, targetType, op, win marshal.Handle,
) Result {
	if resultCount != targetCount || resultType != targetType || op != abi.MPI_NO_OP && (count != targetCount || datatype != targetType) {
		return Miss
	}
	return fetchAndAccumulate(origin, result, targetCount, targetType, rank, disp, op, win)
}

// FetchAndOp is MPI_Fetch_and_op.
func FetchAndOp(origin, result marshal.Address, datatype marshal.Handle, rank, disp int, op, win marshal.Handle) Result {
	return fetchAndAccumulate(origin, result, 1, datatype, rank, disp, op, win)
}

func fetchAndAccumulate(origin, result marshal.Address, count int, datatype marshal.Handle, rank, disp int, op, win marshal.Handle) Result {
	w, t, o := marshal.Wins.Find(win), marshal.Datatypes.Find(datatype), marshal.Ops.Find(op)
	old := originBytes(result, count, t)
	if w == nil || o == nil || old == nil {
		return Miss
	}
	builtin := o.FindPredefined(t)
	return doneIf(builtin != nil && w.Fast.Accumulate(rank, disp, builtin, originBytes(origin, count, t), old))
}

// CompareAndSwap is MPI_Compare_and_swap.
func CompareAndSwap(origin, compare, result marshal.Address, datatype marshal.Handle, rank, disp int, win marshal.Handle) Result {
	w, t := marshal.Wins.Find(win), marshal.Datatypes.Find(datatype)
	value, expected, old := originBytes(origin, 1, t), originBytes(compare, 1, t), originBytes(result, 1, t)
	return doneIf(w != nil && expected != nil && old != nil && t.Swappable() && w.Fast.CompareAndSwap(rank, disp, value, expected, old))
}

// WinLock is MPI_Win_lock.
func WinLock(lockType, rank, assert int, win marshal.Handle) Result {
	w, lt := marshal.Wins.Find(win), marshal.LockTypeOf(lockType)
	return doneIf(w != nil && lt != 0 && assert&^abi.MPI_MODE_NOCHECK == 0 && w.Fast.Lock(rank, lt, assert != 0))
}

// WinUnlock is MPI_Win_unlock.
func WinUnlock(rank int, win marshal.Handle) Result {
	w := marshal.Wins.Find(win)
	return doneIf(w != nil && w.Fast.Unlock(rank))
}

// WinFlush is MPI_Win_flush.
func WinFlush(rank int, win marshal.Handle) Result {
	w := marshal.Wins.Find(win)
	return doneIf(w != nil && w.Fast.Flush(rank))
}

// WinFlushLocal is MPI_Win_flush_local.
func WinFlushLocal(rank int, win marshal.Handle) Result { return WinFlush(rank, win) }

// WinFlushAll is MPI_Win_flush_all.
func WinFlushAll(win marshal.Handle) Result {
	w := marshal.Wins.Find(win)
	return doneIf(w != nil && w.Fast.FlushAll())
}

// WinFlushLocalAll is MPI_Win_flush_local_all.
func WinFlushLocalAll(win marshal.Handle) Result { return WinFlushAll(win) }

// WinSync is MPI_Win_sync.
func WinSync(win marshal.Handle) Result {
	w := marshal.Wins.Find(win)
	return doneIf(w != nil && w.Fast.Sync())
}
