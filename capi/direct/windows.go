package direct

import (
	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/spec/abi"
)

func doneIf(done bool) Result {
	if done {
		return Done
	}
	return Miss
}

// originBytes returns count elements of t at a. It is nil unless there are some, and t is predefined and has no gaps.
func originBytes(a marshal.Address, count int, t *marshal.Datatype) []byte {
	b, ok := t.Contiguous(a, count)
	if !ok || b.Size == 0 || !t.Predefined() {
		return nil
	}
	return (*[1 << 40]byte)(b.Base)[:b.Size:b.Size] // unsafe.Slice could panic.
}

// countIfAlike returns count if the origin and the target describe their data alike, and
// otherwise 0. The window's fast paths miss if a buffer that they need is empty.
func countIfAlike(count int, datatype marshal.Handle, targetCount int, targetType marshal.Handle) int {
	if count != targetCount || datatype != targetType {
		return 0
	}
	return count
}

// Put is MPI_Put.
func Put(origin marshal.Address, count int, datatype marshal.Handle, rank, disp, targetCount int, targetType, win marshal.Handle) Result {
	w, t := marshal.Wins.Find(win), marshal.Datatypes.Find(targetType)
	return doneIf(w != nil && w.Fast.Put(rank, disp, originBytes(origin, countIfAlike(count, datatype, targetCount, targetType), t)))
}

// Get is MPI_Get.
func Get(origin marshal.Address, count int, datatype marshal.Handle, rank, disp, targetCount int, targetType, win marshal.Handle) Result {
	w, t := marshal.Wins.Find(win), marshal.Datatypes.Find(targetType)
	return doneIf(w != nil && w.Fast.Get(rank, disp, originBytes(origin, countIfAlike(count, datatype, targetCount, targetType), t)))
}

// Accumulate is MPI_Accumulate.
func Accumulate(origin marshal.Address, count int, datatype marshal.Handle, rank, disp, targetCount int, targetType, op, win marshal.Handle) Result {
	w, t, o := marshal.Wins.Find(win), marshal.Datatypes.Find(targetType), marshal.Ops.Find(op)
	if w == nil || t == nil || o == nil {
		return Miss
	}
	builtin, operand := o.FindPredefined(t), originBytes(origin, countIfAlike(count, datatype, targetCount, targetType), t)
	return doneIf(builtin != nil && w.Fast.Accumulate(rank, disp, builtin, operand, nil))
}

// GetAccumulate is MPI_Get_accumulate.
func GetAccumulate(origin marshal.Address, count int, datatype marshal.Handle, result marshal.Address, resultCount int, resultType marshal.Handle,
	rank, disp, targetCount int, targetType, op, win marshal.Handle,
) Result {
	return fetchAndAccumulate(origin, countIfAlike(count, datatype, targetCount, targetType),
		result, countIfAlike(resultCount, resultType, targetCount, targetType), targetType, rank, disp, op, win)
}

// FetchAndOp is MPI_Fetch_and_op.
func FetchAndOp(origin, result marshal.Address, datatype marshal.Handle, rank, disp int, op, win marshal.Handle) Result {
	return fetchAndAccumulate(origin, 1, result, 1, datatype, rank, disp, op, win)
}

func fetchAndAccumulate(origin marshal.Address, count int, result marshal.Address, resultCount int, datatype marshal.Handle,
	rank, disp int, op, win marshal.Handle,
) Result {
	w, t, o := marshal.Wins.Find(win), marshal.Datatypes.Find(datatype), marshal.Ops.Find(op)
	old := originBytes(result, resultCount, t)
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
