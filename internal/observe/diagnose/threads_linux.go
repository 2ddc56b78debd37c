package diagnose

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/cpu"
)

// Threads returns the greatest activity of any of the program's threads that is in C code.
// What it cannot see counts as active.
func Threads() (most Activity) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	tasks, err := os.ReadDir("/proc/self/task")
	if err != nil {
		return Active
	}
	for _, task := range tasks {
		if task.Name() != strconv.Itoa(unix.Gettid()) && most < Active && !isOwn(task.Name()) {
			most = max(most, threadActivity(task.Name()))
		}
	}
	if most == Blocked && handlesSignals() {
		return Expecting // A handler may post a semaphore.
	}
	return most
}

// handlesSignals reports whether the process has a handler for a signal that users and timers send.
func handlesSignals() bool {
	status, _ := os.ReadFile("/proc/self/status") // without it, caught is empty
	_, caught, _ := strings.Cut(string(status), "SigCgt:\t")
	caught, _, _ = strings.Cut(caught, "\n")
	mask, err := strconv.ParseUint(caught, 16, 64)
	const firstRealTime = 35 // The C library keeps those before it.
	sent := []unix.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM, unix.SIGTERM, unix.SIGCHLD, unix.SIGIO}
	return err != nil || mask>>(firstRealTime-1) != 0 || slices.ContainsFunc(sent, func(s unix.Signal) bool { return mask>>(s-1)&1 != 0 })
}

func isOwn(tid string) bool {
	name, _ := os.ReadFile("/proc/self/task/" + tid + "/comm") // one with no name is the program's
	return strings.HasPrefix(string(name), cpu.OwnThreadPrefix)
}

// A running thread may be one of Go's, woken by this very question. It is given
// a few moments to go back to sleep.
const samples, sampleInterval = 10, 3 * time.Millisecond

func threadActivity(tid string) Activity {
	for range samples {
		text, err := os.ReadFile("/proc/self/task/" + tid + "/syscall")
		if err != nil {
			break
		}
		var call systemCall
		if _, err := fmt.Sscan(string(text), &call[0], &call[1], &call[2], &call[3], &call[4], &call[5], &call[6], &call[7], &call[8]); err == nil {
			return call.activity()
		}
		time.Sleep(sampleInterval)
	}
	return Active
}

// A systemCall is a number and six arguments, then the stack and the program counter.
type systemCall [9]uint64

func (c systemCall) activity() Activity {
	const privateFutex = 128
	switch number, operation, value, timeout, counter := c[0], c[2], c[3], c[4], c[8]; {
	case runtime.FuncForPC(uintptr(counter)) != nil:
		return None // It is in Go, for a [Census] to judge.
	case number != unix.SYS_FUTEX || timeout != 0:
		return Active
	case operation&privateFutex == 0 && unix.Access(fmt.Sprint("/proc/self/task/", value), unix.F_OK) != nil:
		return Expecting // It joins no thread, so another process may wake it.
	}
	return Blocked
}
