package topology

import (
	"slices"
	"strings"
)

// A Level is a kind of part of a host.
type Level uint8

// The levels, from large to small on most hosts. Under sub-NUMA clustering an L3 cache
// holds several NUMA nodes.
const (
	Machine Level = iota // the whole host
	Socket
	NUMA
	L3
	L2
	L1
	Core
	Thread

	// Levels is their number.
	Levels
)

// names has hwloc's name for each level, and then those of MPICH and Open MPI.
var names = [Levels][]string{
	Machine: {"Machine", "host", "node", "board"},
	Socket:  {"Package", "socket"},
	NUMA:    {"NUMANode", "numa"},
	L3:      {"L3Cache", "l3dcache", "l3ucache"},
	L2:      {"L2Cache", "l2dcache", "l2ucache"},
	L1:      {"L1Cache", "l1dcache", "l1ucache"},
	Core:    {"Core"},
	Thread:  {"PU", "hwthread"},
}

const provider = "hwloc://"

// String returns the name that the MPI standard suggests, such as "hwloc://NUMANode".
func (l Level) String() string { return provider + names[l][0] }

// ParseLevel reads any name of a level, in any case, with or without "hwloc://".
func ParseLevel(name string) (Level, bool) {
	name = strings.TrimPrefix(strings.ToLower(name), provider)
	for level := range Levels {
		if slices.ContainsFunc(names[level], func(known string) bool { return strings.ToLower(known) == name }) {
			return level, true
		}
	}
	return Machine, false
}
