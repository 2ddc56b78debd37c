package topology

import "github.com/covey-mpi/covey/internal/cpu"

// A Location says which parts of a host hold all the CPUs that a process may use. Each
// field is one more than a number that is unique on the host, or zero if no single part
// holds them all. It has no pointers, so it can lie in shared memory.
type Location struct {
	Socket, NUMA int32
	// Cache is the last-level cache.
	Cache int32
}

// Locate returns the location of a process that may use cpus. It opens six files on any host.
func (h *Host) Locate(cpus cpu.Set) Location {
	if len(cpus) == 0 {
		return Location{}
	}
	return Location{
		Socket: int32(h.Holder(Socket, cpus)),
		NUMA:   int32(h.Holder(NUMA, cpus)),
		Cache:  int32(idIfHolds(h.sys.lastCache(cpus[0]), cpus)),
	}
}

// An ID tells a part from the others of its level on a host. It is one more than the part's
// lowest CPU, since the kernel's own ids are often missing. Zero is no part.
type ID uint16

// Holder returns the part that holds all of cpus.
func (h *Host) Holder(level Level, cpus cpu.Set) ID {
	switch {
	case level == Machine:
		return 1
	case len(cpus) == 0:
		return 0
	}
	return idIfHolds(h.Part(level, cpus[0]), cpus)
}

func idIfHolds(part, cpus cpu.Set) ID {
	if !part.Includes(cpus) {
		return 0
	}
	return ID(part[0] + 1)
}

// A Position has the [Host.Holder] of a process's CPUs at every level. It has no pointers.
type Position [Levels]ID

// Position returns the position of a process that may use cpus.
func (h *Host) Position(cpus cpu.Set) (p Position) {
	for level := range Levels {
		p[level] = h.Holder(level, cpus)
	}
	return p
}
