package marshal

import (
	"sync"
	"sync/atomic"

	"github.com/covey-mpi/covey/capi/process"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A Table finds objects by handle. Looking up takes no lock.
type Table[T any] struct {
	Kind  HandleKind
	Noun  string         // what messages call a T
	Class errclass.Class // of the error for a bad handle
	Null  Handle

	named [256]atomic.Pointer[T] // the predefined ones, whose handles follow null
	slots atomic.Pointer[[]atomic.Pointer[entry[T]]]
	mu    sync.Mutex
	used  Handle   // indexes handed out so far, past firstIndex
	spare []Handle // freed handles, already in their next generation
	// outgrown keeps earlier values of slots, which a direct call may be reading unseen by the collector.
	outgrown []*[]atomic.Pointer[entry[T]]
}

type entry[T any] struct {
	handle Handle
	object *T
}

// Find returns the object of h, or nil. Direct calls may use it.
//
//go:nosplit
func (t *Table[T]) Find(h Handle) *T {
	if i := h - t.Null; i < Handle(len(t.named)) {
		return t.named[i].Load()
	}
	if p := t.slots.Load(); p != nil {
		if slots, i := *p, uint(h&indexMask); i < uint(len(slots)) {
			if e := slots[i].Load(); e != nil && e.handle == h {
				return e.object
			}
		}
	}
	return nil
}

// Lookup returns the object of h, or an error.
func (t *Table[T]) Lookup(h Handle) (*T, error) {
	if object := t.Find(h); object != nil {
		return object, nil
	}
	return nil, t.Invalid(h)
}

// Invalid returns the error for a handle that is not in t.
func (t *Table[T]) Invalid(h Handle) error {
	switch {
	case h == t.Null:
		return t.Class.Errorf("the %s is null", t.Noun)
	case HandleKind(h&^(indexMask|generationMask)) == t.Kind:
		return t.Class.Errorf("the %s has been freed", t.Noun)
	}
	return t.Class.Errorf("%#x is no %s", uintptr(h), t.Noun)
}

// Decode is the body of an As method. That must not be inlined into the glue,
// where the compiler would take c to escape through this generic function.
func (t *Table[T]) Decode(c *Call, p Param) *T {
	object := t.Find(c.AsHandle(p))
	if object == nil {
		c.Reject(p, t.Invalid(c.AsHandle(p)))
	}
	return object
}

// Add returns a new handle for object.
func (t *Table[T]) Add(object *T) Handle {
	t.mu.Lock()
	defer t.mu.Unlock()
	var h Handle
	if last := len(t.spare) - 1; last >= 0 {
		h, t.spare = t.spare[last], t.spare[:last]
	} else if firstIndex+t.used <= indexMask {
		h = Handle(t.Kind) | (firstIndex + t.used)
		t.used++
	} else {
		process.Abort(int(errclass.NoMem), "the program holds over 4 million "+t.Noun+" handles; free those that it is done with")
	}
	t.store(h, object)
	return h
}

// Define gives object a predefined handle, or takes that back if object is nil.
func (t *Table[T]) Define(h Handle, object *T) { t.named[h-t.Null].Store(object) }

func (t *Table[T]) store(h Handle, object *T) {
	slots := t.slots.Load()
	if index := int(h & indexMask); slots == nil || index >= len(*slots) {
		grown := make([]atomic.Pointer[entry[T]], 2*index+1)
		if slots != nil {
			for i := range *slots {
				grown[i].Store((*slots)[i].Load())
			}
			t.outgrown = append(t.outgrown, slots)
		}
		slots = &grown
		t.slots.Store(slots)
	}
	(*slots)[h&indexMask].Store(&entry[T]{h, object})
}

// Remove makes h, which is not predefined, invalid. Go keeps the object for whatever still uses it.
func (t *Table[T]) Remove(h Handle) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.Find(h) == nil {
		return
	}
	(*t.slots.Load())[h&indexMask].Store(nil)
	t.spare = append(t.spare, h&^generationMask|(h+1<<indexBits)&generationMask)
}
