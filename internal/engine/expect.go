package engine

// Expect is [Request.Test] for an answer that is due at once. It polls for about
// as long as a round trip takes, without the clock and the lock between polls.
func (r Request) Expect() (bool, error) {
	if r.slot == nil {
		return true, nil
	}
	e := r.slot.engine
	e.lock()
	defer e.leave()
	if e.spinBriefly(r.ready); !e.glance(r.ready) {
		return false, nil
	}
	return true, e.take(r.current(), nil)
}
