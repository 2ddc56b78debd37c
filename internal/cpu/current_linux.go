package cpu

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Current returns the number of the CPU that the caller is on, or -1.
func Current() int {
	number := int32(-1)
	_, _, _ = unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&number)), 0, 0)
	return int(number)
}

// Migrate moves the calling thread to the nth of the CPUs that it may use, counting
// round if there are fewer. It is not bound there. It reports whether it moved.
func Migrate(n int) bool {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var allowed, one unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) != nil {
		return false
	}
	target := -1
	for n %= allowed.Count(); n >= 0; {
		if target++; allowed.IsSet(target) {
			n--
		}
	}
	if one.Set(target); target == Current() || unix.SchedSetaffinity(0, &one) != nil {
		return false
	}
	_ = unix.SchedSetaffinity(0, &allowed) // It was allowed a moment ago.
	return true
}
