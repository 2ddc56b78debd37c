package cpu

import "golang.org/x/sys/unix"

// Yield lets another thread run on this CPU, if one is waiting.
func Yield() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }
