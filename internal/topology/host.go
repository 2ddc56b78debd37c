// Package topology describes a host: its sockets, NUMA nodes, caches and cores. It reads
// the kernel's files only for the parts that it is asked about, and remembers those.
package topology

import (
	"io/fs"
	"iter"
	"sync"

	"github.com/covey-mpi/covey/internal/cpu"
)

// A Host is a kernel's account of its CPUs. It is safe from many goroutines.
type Host struct {
	sys   sysfs
	mu    sync.Mutex
	parts [Levels][]cpu.Set // those read so far
}

// New returns the host that has sys as its /sys/devices/system.
func New(sys fs.FS) *Host { return &Host{sys: sysfs{sys}} }

// Part returns the CPUs that share a part with the given one, or none if the kernel
// does not say. Some may be offline, and the caller must not change them.
func (h *Host) Part(level Level, of int) cpu.Set {
	if level == Thread {
		return cpu.Set{of}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, part := range h.parts[level] {
		if part.Has(of) {
			return part
		}
	}
	part := h.sys.part(level, of)
	if part != nil {
		h.parts[level] = append(h.parts[level], part)
	}
	return part
}

// Divide yields cpus part by part, in the order of their lowest CPUs. Where the kernel does
// not say, a CPU is a core with L1 and L2 caches of its own, and shares everything larger.
func (h *Host) Divide(level Level, cpus cpu.Set) iter.Seq[cpu.Set] {
	return func(yield func(cpu.Set) bool) {
		for rest := cpus; len(rest) > 0; {
			part := h.Part(level, rest[0])
			if part == nil && level >= L2 {
				part = rest[:1]
			} else if part == nil {
				part = rest
			}
			if part, rest = rest.Cut(part); !yield(part) {
				return
			}
		}
	}
}
