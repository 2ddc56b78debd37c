package object

import (
	"encoding/binary"
	"errors"
	"fmt"
	"unsafe"
)

// An encoder writes one message. After an error it writes nothing of worth.
type encoder struct {
	out   []byte
	err   error
	depth int
	path  map[visit]bool // what is being written, below watchedDepth
}

type visit struct {
	*plan
	header
}

// watchedDepth spares all but deep values the search for cycles.
const watchedDepth = 32

var (
	errCycle   = errors.New("it refers to itself")
	errTooDeep = fmt.Errorf("it is nested more than %d deep", maxDepth)
)

func (e *encoder) number(n int) { e.out = binary.AppendUvarint(e.out, uint64(n)) }

func (e *encoder) text(s string) {
	e.number(len(s))
	e.out = append(e.out, s...)
}

func (e *encoder) value(p *plan, at unsafe.Pointer) {
	switch p.form {
	case flat:
		e.out = append(e.out, bytesAt(at, p.size)...)
	case text:
		e.text(*(*string)(at))
	case record:
		for _, f := range p.fields {
			e.value(f.plan, unsafe.Add(at, f.offset))
		}
	case array:
		e.elements(p.element, at, p.Len())
	case custom:
		e.custom(p, at)
	default:
		e.reference(p, at)
	}
}

func (e *encoder) elements(p *plan, at unsafe.Pointer, n int) {
	if p.form == flat {
		if n*p.size >= Borrowed {
			e.out = append(e.out, make([]byte, -len(e.out)&(alignment-1))...)
		}
		e.out = append(e.out, bytesAt(at, n*p.size)...)
		return
	}
	if p.form == text {
		for _, s := range unsafe.Slice((*string)(at), n) {
			e.text(s)
		}
		return
	}
	for i := range n {
		e.value(p, unsafe.Add(at, i*p.size))
	}
}

// reference writes a slice, map, pointer or interface. The first word of each is nil if it is.
func (e *encoder) reference(p *plan, at unsafe.Pointer) {
	v := visit{p, header{data: *(*unsafe.Pointer)(at)}}
	if v.data == nil || e.err != nil {
		e.number(0)
		return
	}
	if p.form == slice {
		v.header = *(*header)(at)
	}
	// An interface leads back to itself only through one of the others.
	watched := e.depth >= watchedDepth && p.form != dynamic
	if watched && !e.enter(v) {
		return
	}
	e.depth++
	switch p.form {
	case slice:
		e.number(1 + v.len)
		e.elements(p.element, v.data, v.len)
	case pointer:
		e.number(1)
		e.value(p.element, v.data)
	case table:
		p.mapper.encode(e, p, at)
	default:
		e.dynamic(p, at)
	}
	if e.depth--; watched {
		delete(e.path, v)
	}
}

func (e *encoder) enter(v visit) bool {
	switch {
	case e.path[v]:
		e.err = errCycle
	case e.depth >= maxDepth-1: // An interface may come next.
		e.err = errTooDeep
	case e.path == nil:
		e.path = map[visit]bool{v: true}
	default:
		e.path[v] = true
	}
	return e.err == nil
}

func (e *encoder) custom(p *plan, at unsafe.Pointer) {
	data, err := p.methods(at).MarshalBinary()
	if err != nil {
		e.err = err
	}
	e.number(len(data))
	e.out = append(e.out, data...)
}
