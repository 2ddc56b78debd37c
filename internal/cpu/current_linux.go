package cpu

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Current returns the number of the CPU that the caller is on, or -1.
func Current() int {
	number := int32(-1)
	_, _, _ = unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&number)), 0, 0)
	return int(number)
}
