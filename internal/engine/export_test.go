package engine

// Age makes it as if the slot of the expired r had been used so often that its
// generation is about to wrap.
func (r Request) Age(usesLeft uint32) {
	r.slot.engine.lock()
	defer r.slot.engine.unlock()
	r.slot.generation = -usesLeft
}
