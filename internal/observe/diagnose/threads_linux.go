package diagnose

import (
	"os"
	"runtime"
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
	return most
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
		// A system call's number and six arguments, then the stack and the program counter.
		if words := strings.Fields(string(text)); len(words) == 9 {
			return callActivity(words[0], words[4], words[8])
		}
		time.Sleep(sampleInterval)
	}
	return Active
}

func callActivity(number, fourthArgument, counter string) Activity {
	if pc, err := strconv.ParseUint(counter, 0, 64); err == nil && runtime.FuncForPC(uintptr(pc)) != nil {
		return None // It is in Go, for a [Census] to judge.
	}
	if timeout := fourthArgument; number == strconv.Itoa(unix.SYS_FUTEX) && timeout == "0x0" {
		return Blocked
	}
	return Active
}
