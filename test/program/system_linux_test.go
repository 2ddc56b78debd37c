package program

import (
	"errors"
	"os"
	"runtime"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/mpi"
)

// refuseKernelCopy does to this process what a container's seccomp profile may.
func refuseKernelCopy() error {
	return restrict([]unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // The number of the system call.
		{Code: equals, K: unix.SYS_PROCESS_VM_READV, Jt: 2},
		{Code: equals, K: unix.SYS_PROCESS_VM_WRITEV, Jt: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
	})
}

// The program "untraced" is killed if it lets others trace it, or has the kernel copy.
func init() {
	programs["untraced"] = func(c *mpi.Comm) error {
		w, err := mpi.NewWin(c, make([]byte, 1<<20))
		if err != nil {
			return err
		}
		return errors.Join(exchange(c), w.Fence(), w.Put(make([]byte, 1<<20), 1-c.Rank(), 0), w.Fence(), w.Free())
	}
	if os.Args[len(os.Args)-1] != "untraced" {
		return
	}
	if err := restrict([]unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: equals, K: unix.SYS_PROCESS_VM_READV, Jt: 5},
		{Code: equals, K: unix.SYS_PROCESS_VM_WRITEV, Jt: 4},
		{Code: equals, K: unix.SYS_PRCTL, Jf: 2},
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: 16}, // Its first argument.
		{Code: equals, K: unix.PR_SET_PTRACER, Jt: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_KILL_PROCESS},
	}); err != nil {
		panic(err)
	}
}

func TestKernelCopyCanBeTurnedOff(t *testing.T) {
	for option, want := range map[string]int{"--kernel-copy": 128 + int(unix.SIGSYS), "--kernel-copy=false": 0, "--tcp": 0} {
		if output, code := run(t, covey, "run", "-n", "2", "-wdir", t.TempDir(), option, os.Args[0], "untraced"); code != want {
			t.Errorf("%s: exit code %d, want %d:\n%s", option, code, want, output)
		}
	}
}

const equals = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K

func restrict(filter []unix.SockFilter) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	return nil
}
