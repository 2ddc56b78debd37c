package engine

// Statistics describe an engine's queues, and its traffic since it started.
type Statistics struct {
	// Posted counts the receives that wait for a message, and Unexpected the reverse.
	Posted, Unexpected int
	Sent, Received     Traffic
}

// Traffic counts messages and the bytes of their payloads.
type Traffic struct{ Messages, Bytes int }

func (t *Traffic) count(size int) {
	t.Messages++
	t.Bytes += size
}

// Statistics returns the figures of this moment.
func (e *Engine) Statistics() Statistics {
	e.lock()
	defer e.unlock()
	return Statistics{e.posted.Len(), e.unexpected.Len(), e.sent, e.received}
}
