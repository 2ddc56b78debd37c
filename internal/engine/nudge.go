package engine

// Nudge wakes the peers that have left urgent messages unread, without the delay
// that a wait allows them.
func (e *Engine) Nudge() {
	e.lock()
	defer e.leave()
	e.nudge()
}
