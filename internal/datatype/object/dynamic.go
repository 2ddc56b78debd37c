package object

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/covey-mpi/covey/internal/errclass"
)

// registry holds the types that an interface may hold, by id. Its map is never changed, only replaced.
var (
	registry     atomic.Pointer[map[uint64]*codec]
	registryLock sync.Mutex
)

// Register lets interfaces in objects hold a t, or a pointer to one.
func Register(t reflect.Type) error {
	registryLock.Lock()
	defer registryLock.Unlock()
	all := predeclared()
	if current := registry.Load(); current != nil {
		all = *current
	}
	all = maps.Clone(all)
	for _, t := range []reflect.Type{t, reflect.PointerTo(t)} {
		c := codecOf(t)
		if c.refusal != nil {
			return c.refusal
		}
		if first := all[c.id]; first != nil && first.Type != t {
			return errclass.Type.Errorf("another type called %v, with the same fields, is registered already", t)
		}
		all[c.id] = c
	}
	registry.Store(&all)
	return nil
}

// registered returns the codec with an id, or nil.
func registered(id uint64) *codec {
	if all := registry.Load(); all != nil {
		return (*all)[id]
	}
	return predeclared()[id]
}

// predeclared holds the types that need no registering.
var predeclared = sync.OnceValue(func() map[uint64]*codec {
	types := []reflect.Type{reflect.TypeFor[[]any](), reflect.TypeFor[map[string]any]()}
	for _, v := range []any{
		false, "", 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0), uintptr(0),
		float32(0), float64(0), complex64(0), complex128(0),
	} {
		types = append(types, reflect.TypeOf(v), reflect.SliceOf(reflect.TypeOf(v)))
	}
	all := map[uint64]*codec{}
	for _, t := range types {
		c := codecOf(t)
		all[c.id] = c
	}
	return all
})

// words is the layout of any interface. The first word of an empty one is its type's descriptor.
type words struct{ descriptor, data unsafe.Pointer }

// descriptorOf returns the runtime's descriptor, which is all that a reflect.Type holds.
func descriptorOf(t reflect.Type) unsafe.Pointer { return (*words)(unsafe.Pointer(&t)).data }

// boxed reports whether an interface's data is sure to point at a value of p's
// type. It may instead be the value, if that is just a pointer.
func (p *plan) boxed() bool { return p.form == flat || p.size != int(unsafe.Sizeof(uintptr(0))) }

func (e *encoder) dynamic(p *plan, at unsafe.Pointer) {
	var held any
	if p.empty {
		held = *(*any)(at)
	} else {
		held = reflect.NewAt(p.Type, at).Elem().Interface()
	}
	c := codecOf(reflect.TypeOf(held))
	if known := registered(c.id); known == nil || known.Type != c.Type {
		e.err = fmt.Errorf("an interface holds a %v, which has not been given to mpi.RegisterObject", c.Type)
		if _, isError := held.(error); isError {
			e.err = fmt.Errorf("%w; if you cannot name that type, send the error's text", e.err)
		}
		return
	}
	e.number(1)
	e.out = binary.LittleEndian.AppendUint64(e.out, c.id)
	if c.boxed() && !c.changes { // What an interface holds may be shared, or read-only.
		e.value(c.plan, (*words)(at).data)
	} else {
		value, valueAt := c.variable()
		value.Set(reflect.ValueOf(held))
		e.value(c.plan, valueAt)
	}
}

var errUnregistered = errors.New("an interface holds a type that this rank has not given to mpi.RegisterObject")

func (d *decoder) dynamic(p *plan, at unsafe.Pointer) {
	switch c := registered(d.word()); {
	case c == nil:
		d.fail(errUnregistered)
	case !p.empty && !c.Implements(p.Type):
		d.fail(fmt.Errorf("a %v is no %v", c.Type, p.Type))
	case d.holds(1, c.least):
		value, valueAt := c.variable()
		if d.value(c.plan, valueAt); p.empty && c.boxed() {
			*(*words)(at) = words{descriptorOf(c.Type), valueAt} // Set would allocate a copy.
		} else {
			reflect.NewAt(p.Type, at).Elem().Set(value)
		}
	}
}
