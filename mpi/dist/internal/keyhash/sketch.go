package keyhash

import (
	"math"
	"math/bits"
)

const registers = 1024

// A Sketch is a HyperLogLog, which estimates how many distinct hashes it has seen.
// The elementwise maximum of sketches is the sketch of their union.
type Sketch [registers]uint8

// Add notes a hash.
func (s *Sketch) Add(hash uint64) {
	s[hash%registers] = max(s[hash%registers], uint8(bits.TrailingZeros64(hash/registers))+1)
}

// Distinct has a standard error of 3%, but is never below about 700.
func (s *Sketch) Distinct() int {
	const bias = 0.72
	sum := 0.0
	for _, r := range s {
		sum += math.Ldexp(1, -int(r))
	}
	return int(bias * registers * registers / sum)
}
