package object

import (
	"fmt"
	"hash/fnv"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/covey-mpi/covey/internal/errclass"
)

// A form is one of the ways in which a value is written.
type form uint8

const (
	flat    form = iota // its own bytes
	text                // a length, then the bytes
	record              // each field
	array               // each element
	slice               // 0 for nil, or 1 more than the length; then each element
	table               // a map: as a slice, with a key before each element
	pointer             // 0 for nil, or 1 and then the element
	dynamic             // an interface: 0 for nil, or 1, a registered type's id, and the value
	custom              // as text, with the bytes from the type's own method
)

// A plan says how one type is written. It never changes once it is made.
type plan struct {
	reflect.Type
	form         form
	size         int
	least        int // bytes that a value takes in a message
	element, key *plan
	fields       []field
	mapper       mapper
	methods      func(unsafe.Pointer) binaryMethods
	empty        bool // it is an interface with no methods
	// shape hashes the structure of the type, with the names of fields but not of
	// types, so that two programs can each declare it.
	shape uint64
}

// variable returns a new zero value of p's type, and its address.
func (p *plan) variable() (reflect.Value, unsafe.Pointer) {
	v := reflect.New(p.Type)
	return v.Elem(), v.UnsafePointer()
}

type field struct {
	offset int
	*plan
}

// A codec is what is known of a type that is sent whole.
type codec struct {
	*plan
	refusal error
	id      uint64 // hashes the shape and the type's name
	changes bool   // writing a value may change it
}

var (
	codecs sync.Map // of *codec, by reflect.Type
	// recent saves most look-ups in codecs, which cost more than a small value does.
	recent [251]atomic.Pointer[codec]
)

func codecOf(t reflect.Type) *codec {
	slot := &recent[uintptr(descriptorOf(t))%uintptr(len(recent))]
	c := slot.Load()
	if c == nil || descriptorOf(c.Type) != descriptorOf(t) {
		c = findCodec(t)
		slot.Store(c)
	}
	return c
}

func findCodec(t reflect.Type) *codec {
	if c, ok := codecs.Load(t); ok {
		return c.(*codec)
	}
	s := planner{root: t, plans: map[reflect.Type]*plan{}}
	p := s.visit(t, "")
	c := &codec{p, s.refusal, hash(p.shape, t.PkgPath(), t), changedByWriting(t)}
	codecs.Store(t, c)
	return c
}

func hash(parts ...any) uint64 {
	h := fnv.New64a()
	fmt.Fprintln(h, parts...)
	return h.Sum64()
}

// A planner makes the plans for a type and its parts.
type planner struct {
	root    reflect.Type
	plans   map[reflect.Type]*plan
	refusal error
}

// visit returns the plan of t, which lies at path within the root. A type that
// refers to itself finds its own plan unfinished, but with its form and least set.
func (s *planner) visit(t reflect.Type, path string) *plan {
	if p := s.plans[t]; p != nil {
		return p
	}
	p := &plan{Type: t, size: int(t.Size()), shape: hash(t.Kind(), t.Size())}
	p.form, p.least = formOf(t)
	s.plans[t] = p
	switch kind := t.Kind(); {
	case p.form == custom:
		p.shape, p.methods = hash(t), methodsOf(t)
	case t.PkgPath() == "unique": // A copy would equal no other handle.
		s.refuse(path, t)
	case kind == reflect.Interface:
		p.empty = t.NumMethod() == 0
	case kind == reflect.Map:
		p.key, p.mapper = s.visit(t.Key(), path), mapperOf(t)
		p.shape = hash(p.shape, p.key.shape)
		fallthrough
	case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Array:
		p.element = s.visit(t.Elem(), path)
		p.shape = hash(p.shape, p.element.shape)
	case kind == reflect.Struct:
		if t == reflect.TypeFor[time.Location]() {
			_ = time.Local.String() // Until its first use it is empty, and a copy would stay so.
		}
		for f := range t.Fields() {
			if f.Type.Size() > 0 {
				part := s.visit(f.Type, path+"."+f.Name)
				p.fields, p.shape = append(p.fields, field{int(f.Offset), part}), hash(p.shape, f.Name, part.shape)
			}
		}
	case kind == reflect.Chan || kind == reflect.Func || kind == reflect.UnsafePointer:
		s.refuse(path, kind)
	}
	return p
}

func (s *planner) refuse(path string, held fmt.Stringer) {
	where := "it"
	if path != "" {
		where = "field " + strings.TrimPrefix(path, ".")
	}
	s.refusal = errclass.Type.Errorf("%v cannot travel as an object: %s holds a %v", s.root, where, held)
}

var formsOfKinds = [reflect.UnsafePointer + 1]form{
	reflect.String: text, reflect.Slice: slice, reflect.Map: table, reflect.Pointer: pointer, reflect.Interface: dynamic,
}

// formOf returns how t is written, and the fewest bytes that this takes.
func formOf(t reflect.Type) (f form, least int) {
	switch {
	case t.Size() == 0:
	case methodsOf(t) != nil:
		return custom, 1
	case t.Kind() == reflect.Array:
		if inner, n := formOf(t.Elem()); inner != flat {
			return array, t.Len() * n
		}
	case t.Kind() == reflect.Struct:
		for field := range t.Fields() {
			inner, n := formOf(field.Type)
			if least += n; inner != flat {
				f = record
			}
		}
	default:
		f, least = formsOfKinds[t.Kind()], 1
	}
	if f == flat {
		least = int(t.Size())
	}
	return f, least
}
