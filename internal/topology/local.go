package topology

import (
	"os"

	"github.com/covey-mpi/covey/internal/cpu"
)

// Local is the host of this process.
var Local = New(os.DirFS("/sys/devices/system"))

// OwnPart returns the part that the caller is now bound within.
func OwnPart(level Level) ID { return Local.Holder(level, cpu.Allowed()) }

// OwnPosition is [OwnPart] for every level.
func OwnPosition() Position { return Local.Position(cpu.Allowed()) }

// Confinement yields the levels that this host is known to have, and for each whether the
// caller is bound within one part.
func Confinement(yield func(Level, bool) bool) {
	cpus := cpu.Allowed()
	first := cpus[:min(len(cpus), 1)]
	for level := range Levels {
		if Local.Holder(level, first) != 0 && !yield(level, Local.Holder(level, cpus) != 0) {
			return
		}
	}
}
