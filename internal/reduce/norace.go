//go:build !race

package reduce

func showToRaceDetector(_, _, _ []byte) {}
