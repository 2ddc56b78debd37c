package object

import (
	"encoding/binary"
	"errors"
	"math"
	"reflect"
	"unsafe"
)

// A decoder reads one message into zero values. After an error it finds no more bytes.
type decoder struct {
	in    []byte
	next  int
	err   error
	depth int
	owned bool // values share no memory with the message or with each other

	copied    string // a stretch of the message, from which strings are cut
	copiedEnd int
}

var errMalformed = errors.New("the message is malformed")

func (d *decoder) fail(err error) {
	if d.next = len(d.in); d.err == nil {
		d.err = err
	}
}

// holds reports whether the rest of the message has room for n values of at least
// so many bytes. So no length makes the decoder allocate out of proportion.
func (d *decoder) holds(n, least int) bool {
	if least > 0 && n > (len(d.in)-d.next)/least {
		d.fail(errMalformed)
	}
	return d.err == nil
}

func (d *decoder) take(n int) []byte {
	if n > len(d.in)-d.next {
		d.fail(errMalformed)
		return nil
	}
	d.next += n
	return d.in[d.next-n : d.next]
}

func (d *decoder) number() int {
	n, length := binary.Uvarint(d.in[d.next:])
	if length <= 0 || n > math.MaxInt {
		d.fail(errMalformed)
		return 0
	}
	d.next += length
	return int(n)
}

func (d *decoder) word() uint64 {
	var word [8]byte
	copy(word[:], d.take(len(word)))
	return binary.LittleEndian.Uint64(word[:])
}

// stretch is how many bytes short strings may share, to save an allocation for each.
const stretch = 512

func (d *decoder) text() string {
	data := d.take(d.number())
	n := len(data)
	if n == 0 || d.owned {
		return string(data)
	}
	start := d.next - n
	if d.next > d.copiedEnd {
		d.copiedEnd = min(start+max(n, stretch), len(d.in))
		d.copied = string(d.in[start:d.copiedEnd])
	}
	return d.copied[len(d.copied)-(d.copiedEnd-start):][:n]
}

func (d *decoder) value(p *plan, at unsafe.Pointer) {
	switch p.form {
	case flat:
		copy(bytesAt(at, p.size), d.take(p.size))
	case text:
		*(*string)(at) = d.text()
	case record:
		for _, f := range p.fields {
			d.value(f.plan, unsafe.Add(at, f.offset))
		}
	case array:
		d.elements(p.element, at, p.Len())
	case custom:
		d.custom(p, at)
	default:
		d.reference(p, at)
	}
}

// elements reads n values that are not flat.
func (d *decoder) elements(p *plan, at unsafe.Pointer, n int) {
	for i := range n {
		d.value(p, unsafe.Add(at, i*p.size))
	}
}

func (d *decoder) reference(p *plan, at unsafe.Pointer) {
	n := d.number() - 1
	if n < 0 {
		return
	}
	switch d.depth++; {
	case d.depth > maxDepth:
		d.fail(errTooDeep)
	case p.form == slice:
		*(*header)(at) = header{d.slice(p, n), n, n}
	case p.form == table:
		d.table(p, at, n)
	case p.form == dynamic:
		d.dynamic(p, at)
	case d.holds(1, p.element.least):
		_, target := p.element.variable()
		*(*unsafe.Pointer)(at) = target
		d.value(p.element, target)
	}
	d.depth--
}

// slice returns the memory of n elements, or nil after an error.
func (d *decoder) slice(p *plan, n int) unsafe.Pointer {
	if !d.holds(n, p.element.least) {
		return nil
	}
	size := n * p.element.size
	if p.element.form != flat {
		at := reflect.MakeSlice(p.Type, n, n).UnsafePointer()
		d.elements(p.element, at, n)
		return at
	}
	if size >= Borrowed {
		d.take(-d.next & (alignment - 1))
	}
	data := d.take(size)
	// A slice that is most of its message stays there, and keeps little else alive.
	if at := unsafe.Pointer(unsafe.SliceData(data)); !d.owned && len(data) >= max(Borrowed, len(d.in)/2) && uintptr(at)%alignment == 0 {
		return at
	}
	at := reflect.MakeSlice(p.Type, n, n).UnsafePointer()
	copy(bytesAt(at, size), data)
	return at
}

func (d *decoder) table(p *plan, at unsafe.Pointer, n int) {
	if p.key.size == 0 && n > 1 {
		d.fail(errMalformed)
	}
	if d.holds(n, p.key.least+p.element.least) {
		p.mapper.decode(d, p, at, n)
	}
}

func (d *decoder) custom(p *plan, at unsafe.Pointer) {
	if data := d.take(d.number()); d.err == nil {
		// Not every method copies what it keeps, and the message's memory may be used again.
		if err := p.methods(at).UnmarshalBinary(append([]byte{}, data...)); err != nil {
			d.fail(err)
		}
	}
}
