package agent

import (
	"time"

	"github.com/covey-mpi/covey/internal/launch/oob"
)

const (
	// holdTime is how long a report waits at most for those of the host's other ranks.
	holdTime = 20 * time.Millisecond
	// maxHeld is the size at which reports wait no longer.
	maxHeld = 1 << 20
)

// reports are the messages that wait to share one with others, so that the launcher hears from
// each host and not from each rank. Nothing overtakes them.
type reports struct {
	up         func(oob.Message)
	flushLater func()

	held, heldBulk []oob.Message
	size           int
}

func (r *reports) hold(tag oob.Tag, proc int32, data []byte) {
	if r.size == 0 {
		r.flushLater()
	}
	m := oob.Message{Tag: tag, Proc: proc, Data: data}
	if tag.Bulk() {
		r.heldBulk = append(r.heldBulk, m)
	} else {
		r.held = append(r.held, m)
	}
	if r.size += 1 + len(data); r.size >= maxHeld {
		r.flush()
	}
}

func (r *reports) send(tag oob.Tag, proc int32, data []byte) {
	r.flush()
	r.up(oob.Message{Dst: oob.Launcher, Tag: tag, Proc: proc, Data: data})
}

func (r *reports) flush() {
	for _, messages := range [][]oob.Message{r.held, r.heldBulk} {
		if len(messages) > 0 {
			r.up(oob.NewBatch(messages))
		}
	}
	r.held, r.heldBulk, r.size = nil, nil, 0
}
