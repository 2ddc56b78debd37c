package core

import "github.com/covey-mpi/covey/internal/datatype"

// Prepare lets Start begin a standard send or a receive for the persistent request s, if the
// data is contiguous. The caller keeps the buffer alive.
func (s *Slot) Prepare(kind Kind, x *Context, data datatype.Buffer, rank, tag int) {
	if data.Type == nil && x.index != 0 && x.MayReceive(rank, tag) {
		s.expect(data, rank, tag)
		s.starts, s.context = kind, x.index
	}
}

// SetActive makes the persistent request s stand for the present request of a slot.
func (s *Slot) SetActive(active *Slot) {
	s.active, s.activeGeneration = active.Index, active.Generation
}

// Active returns the index and the generation of the request that the persistent request
// s was last started as. It needs no lock.
func (s *Slot) Active() (index, generation uint32) { return s.active, s.activeGeneration }

// Start starts a persistent request that is inactive, and reports false for a miss. s may be nil.
func (c *Core) Start(s *Slot) bool {
	if s == nil || s.starts == Null || c.slots[s.active].Generation == s.activeGeneration {
		return false
	}
	var active *Slot
	if x, rank, tag := c.contexts.at(s.context), int(s.FastStatus.Source), int(s.FastStatus.Tag); s.starts == Sending {
		active = c.Isend(x, s.Buffer(), rank, tag)
	} else {
		active = c.Irecv(x, s.Buffer(), rank, tag)
	}
	if active != nil {
		s.SetActive(active)
	}
	return active != nil
}

// FindPersistent returns the slot of h, which may be any number, if Prepare has taken it. Otherwise it returns nil.
func (c *Core) FindPersistent(h Handle) *Slot {
	if i := int(h % MaxHandles); i < len(c.slots) && c.slots[i].starts != Null && c.slots[i].Handle() == h {
		return c.slots[i]
	}
	return nil
}

// FindActive is Find for the request that a persistent one stands for.
func (c *Core) FindActive(h Handle) *Slot {
	if s := c.FindPersistent(h); s != nil {
		if active := c.slots[s.active]; active.Generation == s.activeGeneration && !active.General() {
			return active
		}
	}
	return nil
}
