package marshal

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/covey-mpi/covey/capi/process"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A Table finds objects by handle. Looking up takes no lock.
//
// Each unsafe.Pointer in it is a *T. With typed atomics, Find would be too large to inline.
type Table[T any] struct {
	Kind  HandleKind
	Noun  string         // what messages call a T
	Class errclass.Class // of the error for a bad handle
	Null  Handle

	named [256]unsafe.Pointer // the predefined ones, whose handles follow null
	slots atomic.Pointer[[]atomic.Pointer[entry]]
	mu    sync.Mutex
	used  Handle   // indexes handed out so far, past firstIndex
	spare []Handle // freed handles, already in their next generation
	// outgrown keeps earlier values of slots, which a direct call may be reading unseen by the collector.
	outgrown []*[]atomic.Pointer[entry]
}

type entry struct {
	handle Handle
	object unsafe.Pointer
}

// Find returns the object of h, or nil. Direct calls need it to be inlined.
func (t *Table[T]) Find(h Handle) *T {
	if h-t.Null < Handle(len(t.named)) {
		return (*T)(atomic.LoadPointer(&t.named[h-t.Null]))
	}
	if slots := t.slots.Load(); slots != nil && int(h&indexMask) < len(*slots) {
		if e := (*slots)[h&indexMask].Load(); e != nil && e.handle == h {
			return (*T)(e.object)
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
func (t *Table[T]) Define(h Handle, object *T) {
	atomic.StorePointer(&t.named[h-t.Null], unsafe.Pointer(object))
}

func (t *Table[T]) store(h Handle, object *T) {
	slots := t.slots.Load()
	if index := int(h & indexMask); slots == nil || index >= len(*slots) {
		grown := make([]atomic.Pointer[entry], 2*index+1)
		if slots != nil {
			for i := range *slots {
				grown[i].Store((*slots)[i].Load())
			}
			t.outgrown = append(t.outgrown, slots)
		}
		slots = &grown
		t.slots.Store(slots)
	}
	(*slots)[h&indexMask].Store(&entry{h, unsafe.Pointer(object)})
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
