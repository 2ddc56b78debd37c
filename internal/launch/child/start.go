package child

import (
	"errors"
	"os"
	"sync"
	"syscall"
)

// Null returns the null device, which stays open.
var Null = sync.OnceValue(func() *os.File {
	null, _ := os.OpenFile(os.DevNull, os.O_RDWR, 0) // without one, a child finds the descriptor closed
	return null
})

// Start starts a process with files as its descriptors, and leaves the waiting to
// the caller. In env, the last value of a name counts. Package os would first start
// a process of its own, to probe the kernel, and a small job would notice.
func Start(path string, argv []string, dir string, env []string, files []*os.File, sys *syscall.SysProcAttr) (pid int, err error) {
	descriptors := make([]uintptr, len(files))
	for i, f := range files {
		descriptors[i] = f.Fd()
	}
	pid, err = syscall.ForkExec(path, argv, &syscall.ProcAttr{Dir: dir, Env: LastValues(env), Files: descriptors, Sys: sys})
	if errors.Is(err, syscall.EBADF) { // To put them in order, the child has copied one to a number beyond the limit.
		err = syscall.EMFILE
	}
	return pid, err
}
