package loader

import (
	"runtime"
	"sync"

	"github.com/covey-mpi/covey/internal/cpu"
)

var processors struct {
	sync.Mutex
	count int
}

// AttachThread prepares Go for the calling thread, which brings the number of threads
// that call MPI to threads. The thread keeps this goroutine for all its calls, and
// the program's signal handlers run on its stack.
//
// Go needs a processor for each of the program's threads, for the next one, and for
// the engine's own goroutine. A thread keeps its processor while it computes in C, and
// with too few the others would wait for that. Many more would only cost threads.
func AttachThread(threads int) {
	cpu.GrowStack()
	processors.Lock()
	defer processors.Unlock()
	if processors.count < threads+2 {
		processors.count = 2*threads + 1
		runtime.GOMAXPROCS(processors.count)
	}
}
