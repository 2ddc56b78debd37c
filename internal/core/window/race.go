//go:build race

package window

// SyncForRaceDetector tells the race detector that this process's goroutines are ordered here.
// It does not see the atomics that order them, since those are in shared memory.
func (w *Window) SyncForRaceDetector() { w.syncs.Add(0) }
