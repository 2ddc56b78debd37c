package cpu

import (
	"fmt"
	"math/bits"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// newMask has room for any host, which a unix.CPUSet has not. It stays on the caller's stack.
func newMask() unix.CPUSetDynamic { return make(unix.CPUSetDynamic, Max/bits.UintSize) }

// Current returns the number of the CPU that the caller is on, or -1.
func Current() int {
	number := int32(-1)
	_, _, _ = unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&number)), 0, 0)
	return int(number)
}

// Allowed returns the CPUs that the calling thread may use, or none if that is unknown.
// The kernel leaves out those that are offline.
func Allowed() (s Set) {
	mask := newMask()
	_ = unix.SchedGetaffinityDynamic(0, mask) // A failure leaves it empty.
	for cpu, count := 0, mask.Count(); len(s) < count; cpu++ {
		if mask.IsSet(cpu) {
			s = append(s, cpu)
		}
	}
	return s
}

// Bound calls f on a thread that is bound to s, so that a process which it forks is bound
// from its first instruction. With an empty set, it just calls f.
func Bound(s Set, f func() error) error {
	if len(s) == 0 {
		return f()
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	before, mask := newMask(), newMask()
	for _, cpu := range s {
		mask.Set(cpu)
	}
	err := unix.SchedGetaffinityDynamic(0, before)
	if err == nil {
		err = unix.SchedSetaffinityDynamic(0, mask)
	}
	if err != nil {
		return fmt.Errorf("binding to CPUs %v: %w", s, err)
	}
	defer func() { _ = unix.SchedSetaffinityDynamic(0, before) }() // At worst, one thread stays bound.
	return f()
}

// Migrate moves the calling thread to the nth of the CPUs that it may use, counting
// round if there are fewer. It is not bound there. It reports whether it moved.
func Migrate(n int) bool {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	allowed, one := newMask(), newMask()
	if unix.SchedGetaffinityDynamic(0, allowed) != nil {
		return false
	}
	target := -1
	for n %= allowed.Count(); n >= 0; {
		if target++; allowed.IsSet(target) {
			n--
		}
	}
	if one.Set(target); target == Current() || unix.SchedSetaffinityDynamic(0, one) != nil {
		return false
	}
	_ = unix.SchedSetaffinityDynamic(0, allowed) // It was allowed a moment ago.
	return true
}
