package jobtest

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"time"
)

// Holdings counts what this process could leak. Mappings count only on Linux.
type Holdings struct{ Descriptors, Mappings, Goroutines, HeapKiB int }

// Held returns what this process holds now. Its mappings are those of files and of shared memory.
func Held() Holdings {
	descriptors, _ := os.ReadDir("/dev/fd")
	maps, _ := os.ReadFile("/proc/self/maps")
	var memory runtime.MemStats
	runtime.GC()
	runtime.GC() // The second empties the pools.
	runtime.ReadMemStats(&memory)
	return Holdings{len(descriptors), bytes.Count(maps, []byte(" /")), runtime.NumGoroutine(), int(memory.HeapAlloc >> 10)}
}

// Regained waits until this process holds about as much as h again, or else returns an error.
func (h Holdings) Regained() error {
	const slack, heapSlack = 5, 512
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		now := Held()
		if max(now.Descriptors-h.Descriptors, now.Mappings-h.Mappings, now.Goroutines-h.Goroutines) <= slack && now.HeapKiB-h.HeapKiB <= heapSlack {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%+v grew to %+v", h, now)
		}
	}
}
