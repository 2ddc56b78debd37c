//go:build race

package rma

// showOrder stands in for atomics in shared memory, which the race detector does
// not see, when they order this process's goroutines and its server.
func (w *Window) showOrder() { w.fences.Add(0) }
