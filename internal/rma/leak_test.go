package rma

import (
	"bytes"
	"os"
	"runtime"
	"testing"

	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/settings"
)

// usage is what a process holds. Mappings count only on Linux.
type usage struct{ descriptors, mappings, goroutines, kibibytes int }

func measureUsage() usage {
	descriptors, _ := os.ReadDir("/dev/fd")
	maps, _ := os.ReadFile("/proc/self/maps")
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	return usage{len(descriptors), bytes.Count(maps, []byte("memfd")), runtime.NumGoroutine(), int(memory.HeapAlloc >> 10)}
}

func TestMakingAndFreeingLeaksNothing(t *testing.T) {
	jobtest.Run(t, jobtest.Shared.Start(t, 2, settings.Default()), func(e *engine.Engine) {
		world, f, own := comm.World(e), fixture{T: t}, make([]int64, 1<<10)
		cycles := func(n int) usage {
			for i := range n {
				w, err := New(world, Part{Flavor: Flavor(i % int(Dynamic)), Base: data(own).Base, Size: 8 * len(own), Unit: 8})
				f.must(err)
				f.must(w.Lock(0, Exclusive, false), w.Put(span8(0, 0, 1), data([]int64{1})), w.Unlock(0), w.Free())
			}
			return measureUsage()
		}
		before, after := cycles(8), cycles(1000)
		if after.descriptors > before.descriptors+2 || after.mappings > before.mappings ||
			after.goroutines > before.goroutines+2 || after.kibibytes > before.kibibytes+512 {
			t.Errorf("%+v grew to %+v", before, after)
		}
	})
}
