package object

import (
	"reflect"
	"unsafe"
)

// A mapper reads and writes the entries of one type of map.
type mapper interface {
	encode(e *encoder, p *plan, at unsafe.Pointer)
	decode(d *decoder, p *plan, at unsafe.Pointer, n int)
}

// mapperOf returns compiled code for the commonest maps, which is twice as fast as reflection.
func mapperOf(t reflect.Type) mapper {
	for _, m := range []interface {
		mapper
		suits(reflect.Type) bool
	}{
		compiled[string, int]{}, compiled[string, float64]{}, compiled[string, string]{}, compiled[string, any]{},
		compiled[int, int]{}, compiled[int, float64]{}, compiled[int, string]{},
	} {
		if m.suits(t) {
			return m
		}
	}
	return reflected{}
}

type compiled[K comparable, V any] struct{}

func (compiled[K, V]) suits(t reflect.Type) bool {
	return t.Key() == reflect.TypeFor[K]() && t.Elem() == reflect.TypeFor[V]()
}

// An entry is allocated once for a whole map.
type entry[K, V any] struct {
	key     K
	element V
}

func (compiled[K, V]) encode(e *encoder, p *plan, at unsafe.Pointer) {
	entries, one := *(*map[K]V)(at), new(entry[K, V])
	e.number(1 + len(entries))
	for one.key, one.element = range entries {
		e.value(p.key, unsafe.Pointer(&one.key))
		e.value(p.element, unsafe.Pointer(&one.element))
	}
}

func (compiled[K, V]) decode(d *decoder, p *plan, at unsafe.Pointer, n int) {
	entries, one := make(map[K]V, n), new(entry[K, V])
	for range n {
		*one = entry[K, V]{}
		d.value(p.key, unsafe.Pointer(&one.key))
		d.value(p.element, unsafe.Pointer(&one.element))
		entries[one.key] = one.element
	}
	*(*map[K]V)(at) = entries
}

type reflected struct{}

func (reflected) encode(e *encoder, p *plan, at unsafe.Pointer) {
	entries := reflect.NewAt(p.Type, at).Elem()
	e.number(1 + entries.Len())
	key, keyAt := p.key.variable()
	element, elementAt := p.element.variable()
	for entry := entries.MapRange(); entry.Next(); {
		key.SetIterKey(entry)
		element.SetIterValue(entry)
		e.value(p.key, keyAt)
		e.value(p.element, elementAt)
	}
}

func (reflected) decode(d *decoder, p *plan, at unsafe.Pointer, n int) {
	entries := reflect.MakeMapWithSize(p.Type, n)
	reflect.NewAt(p.Type, at).Elem().Set(entries)
	key, keyAt := p.key.variable()
	element, elementAt := p.element.variable()
	for range n {
		d.overwrite(p.key, key, keyAt)
		d.overwrite(p.element, element, elementAt)
		if p.key.form > text && !key.Comparable() {
			d.fail(errMalformed)
			return
		}
		entries.SetMapIndex(key, element)
	}
}

// overwrite reads into a variable that may have been used.
func (d *decoder) overwrite(p *plan, v reflect.Value, at unsafe.Pointer) {
	if p.form > text {
		v.SetZero()
	}
	d.value(p, at)
}
