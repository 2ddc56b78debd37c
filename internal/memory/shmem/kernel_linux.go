package shmem

import (
	"crypto/rand"
	"errors"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Process is a process whose private memory the kernel may let others copy.
// It holds no pointers, so it can lie in shared memory.
type Process struct {
	pid     uint64
	address uint64 // of token, in that process
	token   [16]byte
}

var token [16]byte

// Self describes this process.
var Self = sync.OnceValue(func() Process {
	_, _ = rand.Read(token[:]) // It never fails.
	return Process{uint64(os.Getpid()), uint64(uintptr(unsafe.Pointer(&token))), token}
})

// AllowCopies lets the other children of this process's parent reach it, where
// Yama would allow only its ancestors.
func AllowCopies() {
	if parent := os.Getppid(); parent > 1 {
		_ = unix.Prctl(unix.PR_SET_PTRACER, uintptr(parent), 0, 0, 0) // Without Yama there is no need.
	}
}

// Probe returns an error unless copies reach p. In another PID namespace, p's
// number may be that of some other process.
func (p *Process) Probe() error {
	seen := make([]byte, len(p.token))
	if err := p.Read(p.address, seen); err != nil {
		return err
	}
	if [16]byte(seen) != p.token {
		return errors.New("the process is in another PID namespace")
	}
	return nil
}

// Read copies from address in p.
func (p *Process) Read(address uint64, dst []byte) error {
	return p.copy(unix.SYS_PROCESS_VM_READV, address, dst)
}

// Write copies to address in p.
func (p *Process) Write(address uint64, src []byte) error {
	return p.copy(unix.SYS_PROCESS_VM_WRITEV, address, src)
}

// copyStep keeps each call so short that Go's scheduler need not be told of it.
const copyStep = 4 << 20

func (p *Process) copy(call uintptr, address uint64, data []byte) error {
	for len(data) > 0 {
		step := min(len(data), copyStep)
		local := unix.Iovec{Base: &data[0], Len: uint64(step)}
		remote := unix.RemoteIovec{Base: uintptr(address), Len: step}
		n, _, errno := unix.RawSyscall6(call, uintptr(p.pid),
			uintptr(unsafe.Pointer(&local)), 1, uintptr(unsafe.Pointer(&remote)), 1, 0)
		if errno != 0 {
			return os.NewSyscallError("process_vm_copy", errno)
		}
		data, address = data[n:], address+uint64(n)
	}
	return nil
}
