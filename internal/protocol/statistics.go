package protocol

import (
	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/progress"
)

// Statistics describe an engine's queues, and its traffic since it started.
type Statistics struct {
	// Posted counts the receives that wait for a message, and Unexpected the reverse.
	Posted, Unexpected int
	Sent, Received     core.Traffic
}

// Statistics returns the figures of this moment.
func (e *Engine) Statistics() (s Statistics) {
	e.WithLock(true, func(progress.Locked) {
		s = Statistics{e.core.Posted.Len(), e.core.Unexpected.Len(), e.core.Sent, e.core.Received}
	})
	return s
}
