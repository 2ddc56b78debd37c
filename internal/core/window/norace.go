//go:build !race

package window

// SyncForRaceDetector matters only to the race detector.
func (*Window) SyncForRaceDetector() {}
