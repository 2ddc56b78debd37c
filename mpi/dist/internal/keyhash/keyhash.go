// Package keyhash hashes comparable values alike in every process, which
// [hash/maphash] cannot do. Values that are == have the same hash.
package keyhash

import (
	"math"
	"math/bits"
	"reflect"

	"github.com/covey-mpi/covey/internal/errclass"
)

// A Hasher hashes keys of one type, for one goroutine.
type Hasher[K comparable] struct {
	compiler
	key     K
	value   reflect.Value // of key, made once to save an allocation for each hash
	step    step
	touched byte // keeps the loads of touch from being optimised away
}

// New returns a Hasher. See [Hasher.Err].
func New[K comparable]() *Hasher[K] {
	h := &Hasher[K]{compiler: compiler{root: reflect.TypeFor[K](), steps: map[reflect.Type]step{}}}
	h.value, h.step = reflect.ValueOf(&h.key).Elem(), h.stepOf(h.root)
	return h
}

// Hash returns the hash of key, which is worthless once Err is not nil.
func (h *Hasher[K]) Hash(key K) uint64 {
	h.key = key
	return mix(h.step(0, h.value), 0)
}

// Err refuses a K that holds a pointer or a channel, or else the first key with an
// interface that held one of those, or something that is not comparable.
func (h *Hasher[K]) Err() error { return h.err }

// A step mixes a value into a hash.
type step func(hash uint64, v reflect.Value) uint64

// A compiler makes the steps for a type and its parts.
type compiler struct {
	root  reflect.Type
	steps map[reflect.Type]step
	err   error
}

func (c *compiler) stepOf(t reflect.Type) step {
	s := c.steps[t]
	if s == nil {
		s = c.compile(t)
		c.steps[t] = s
	}
	return s
}

func (c *compiler) compile(t reflect.Type) step {
	switch zero := reflect.Zero(t); {
	case zero.CanInt():
		return func(hash uint64, v reflect.Value) uint64 { return mix(hash, uint64(v.Int())) }
	case zero.CanUint():
		return func(hash uint64, v reflect.Value) uint64 { return mix(hash, v.Uint()) }
	case zero.CanFloat():
		return func(hash uint64, v reflect.Value) uint64 { return mixFloat(hash, v.Float()) }
	case zero.CanComplex():
		return func(hash uint64, v reflect.Value) uint64 {
			return mixFloat(mixFloat(hash, real(v.Complex())), imag(v.Complex()))
		}
	}
	switch t.Kind() {
	case reflect.Bool:
		return mixBool
	case reflect.String:
		return func(hash uint64, v reflect.Value) uint64 { return mixBytes(hash, v.String()) }
	case reflect.Array:
		return c.array(t)
	case reflect.Struct:
		return c.fields(t)
	case reflect.Interface:
		return c.referent
	}
	if c.err == nil {
		c.err = errclass.Type.Errorf("%v cannot be a key: a %v cannot be compared between processes", c.root, t)
	}
	return func(hash uint64, _ reflect.Value) uint64 { return hash }
}

func (c *compiler) array(t reflect.Type) step {
	element, ofBytes := c.stepOf(t.Elem()), t.Elem().Kind() == reflect.Uint8
	return func(hash uint64, v reflect.Value) uint64 {
		if ofBytes && v.CanAddr() { // It has no address in an interface, whatever its value.
			return mixBytes(hash, v.Bytes())
		}
		for i := range v.Len() {
			hash = element(hash, v.Index(i))
		}
		return hash
	}
}

// fields leaves out the blank ones, as == does.
func (c *compiler) fields(t reflect.Type) step {
	steps := make([]step, t.NumField())
	for i := range steps {
		switch field := t.Field(i); {
		case field.Name == "_":
		case t.PkgPath() == "unique" && field.Type.Kind() == reflect.Pointer:
			steps[i] = c.referent // Handles, as in a netip.Addr, are equal if their values are.
		default:
			steps[i] = c.stepOf(field.Type)
		}
	}
	return func(hash uint64, v reflect.Value) uint64 {
		for i, step := range steps {
			if step != nil {
				hash = step(hash, v.Field(i))
			}
		}
		return hash
	}
}

// referent is the step for what an interface or a pointer refers to.
func (c *compiler) referent(hash uint64, v reflect.Value) uint64 {
	if v.IsNil() {
		return mix(hash, 0)
	}
	return c.stepOf(v.Elem().Type())(hash, v.Elem())
}

// mix folds a wide product. Its constants are the fractions of √2 and the golden ratio.
func mix(hash, word uint64) uint64 {
	high, low := bits.Mul64(hash^word^0x6a09e667f3bcc908, 0x9e3779b97f4a7c15)
	return high ^ low
}

func mixBool(hash uint64, v reflect.Value) uint64 {
	if v.Bool() {
		return mix(hash, 1)
	}
	return mix(hash, 0)
}

// mixFloat takes -0 for 0. It does so with NaN too, whose bits depend on the CPU.
func mixFloat(hash uint64, f float64) uint64 {
	if f == 0 || math.IsNaN(f) {
		f = 0
	}
	return mix(hash, math.Float64bits(f))
}

func mixBytes[S string | []byte](hash uint64, s S) uint64 {
	hash = mix(hash, uint64(len(s)))
	for ; len(s) >= 8; s = s[8:] {
		hash = mix(hash, uint64(s[0])|uint64(s[1])<<8|uint64(s[2])<<16|uint64(s[3])<<24|
			uint64(s[4])<<32|uint64(s[5])<<40|uint64(s[6])<<48|uint64(s[7])<<56)
	}
	var rest uint64
	for i := range len(s) {
		rest = rest<<8 | uint64(s[i])
	}
	return mix(hash, rest)
}
