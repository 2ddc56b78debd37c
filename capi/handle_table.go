package capi

import (
	"sync"
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/errclass"
)

// A table finds objects by handle. Looking up takes no lock.
type table[T any] struct {
	kind  handleKind
	noun  string         // what messages call a T
	class errclass.Class // of the error for a bad handle
	null  Handle

	named [256]atomic.Pointer[T] // the predefined ones, whose handles follow null
	slots atomic.Pointer[[]atomic.Pointer[entry[T]]]
	mu    sync.Mutex
	used  Handle   // indexes handed out so far, past firstIndex
	spare []Handle // freed handles, already in their next generation
}

type entry[T any] struct {
	handle Handle
	object *T
}

// find returns the object of h, or nil.
func (t *table[T]) find(h Handle) *T {
	if h-t.null < Handle(len(t.named)) {
		return t.named[h-t.null].Load()
	}
	if slots := t.slots.Load(); slots != nil && int(h&indexMask) < len(*slots) {
		if e := (*slots)[h&indexMask].Load(); e != nil && e.handle == h {
			return e.object
		}
	}
	return nil
}

// lookup returns the object of h, or an error.
func (t *table[T]) lookup(h Handle) (*T, error) {
	if object := t.find(h); object != nil {
		return object, nil
	}
	return nil, t.invalid(h)
}

func (t *table[T]) invalid(h Handle) error {
	switch {
	case h == t.null:
		return t.class.Errorf("the %s is null", t.noun)
	case handleKind(h&^(indexMask|generationMask)) == t.kind:
		return t.class.Errorf("the %s has been freed", t.noun)
	}
	return t.class.Errorf("%#x is no %s", uintptr(h), t.noun)
}

// decode is the body of an As method. That must not be inlined into the glue,
// where the compiler would take c to escape through this generic function.
func (t *table[T]) decode(c *Call, p Param) *T {
	object := t.find(c.AsHandle(p))
	if object == nil {
		c.reject(p, t.invalid(c.AsHandle(p)))
	}
	return object
}

// add returns a new handle for object.
func (t *table[T]) add(object *T) Handle {
	t.mu.Lock()
	defer t.mu.Unlock()
	var h Handle
	if last := len(t.spare) - 1; last >= 0 {
		h, t.spare = t.spare[last], t.spare[:last]
	} else if firstIndex+t.used <= indexMask {
		h = Handle(t.kind) | (firstIndex + t.used)
		t.used++
	} else {
		abort(int(errclass.NoMem), "the program holds over 4 million "+t.noun+" handles; free those that it is done with")
	}
	t.store(h, object)
	return h
}

// define gives object a predefined handle, or takes that back if object is nil.
func (t *table[T]) define(h Handle, object *T) { t.named[h-t.null].Store(object) }

func (t *table[T]) store(h Handle, object *T) {
	slots := t.slots.Load()
	if index := int(h & indexMask); slots == nil || index >= len(*slots) {
		grown := make([]atomic.Pointer[entry[T]], 2*index+1)
		if slots != nil {
			for i := range *slots {
				grown[i].Store((*slots)[i].Load())
			}
		}
		slots = &grown
		t.slots.Store(slots)
	}
	(*slots)[h&indexMask].Store(&entry[T]{h, object})
}

// remove makes h, which is not predefined, invalid. Go keeps the object for whatever still uses it.
func (t *table[T]) remove(h Handle) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.find(h) == nil {
		return
	}
	(*t.slots.Load())[h&indexMask].Store(nil)
	t.spare = append(t.spare, h&^generationMask|(h+1<<indexBits)&generationMask)
}
