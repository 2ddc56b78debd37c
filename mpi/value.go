package mpi

import (
	"sync"
	"unsafe"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/protocol"
)

// SendValue is a [Send] of one value.
func SendValue[T any](c *Comm, value T, dest int, tag Tag) error {
	buf, box, err := boxed[T](1)
	defer box.release()
	var data datatype.Buffer
	if err == nil {
		buf[0] = value
		data, _ = datatype.Slice(buf)
	}
	return c.send("SendValue", &protocol.Outgoing{Data: data, Dest: dest, Tag: int(tag)}, err)
}

// RecvValue is a [Recv] of one value. From [ProcNull] it returns the zero value.
func RecvValue[T any](c *Comm, source int, tag Tag) (value T, status Status, err error) {
	buf, box, err := boxed[T](1)
	defer box.release()
	data, _ := datatype.Slice(buf)
	status, err = c.recv("RecvValue", &protocol.Incoming{Data: data, Source: source, Tag: int(tag)}, elementsOf(buf), err)
	switch {
	case err != nil:
	case status.Count == 1:
		value = buf[0]
	case data.Size > 0 && source != ProcNull:
		err = c.fail("RecvValue", status.Source, status.Tag, errclass.Count.Errorf("the message is empty"))
	}
	return value, status, err
}

// A box holds small values for the length of a call. Buffers must be on the heap,
// and this saves allocating one each time.
type box [128]byte

var boxes = sync.Pool{New: func() any { return new(box) }}

// boxed returns room for n values, which is not zeroed, and a box to release afterwards.
func boxed[T any](n int) ([]T, *box, error) {
	element, err := datatype.ElementOf[T]()
	if err != nil {
		return nil, nil, err
	}
	if n*element.Size > len(box{}) {
		return make([]T, n), nil, nil
	}
	b := boxes.Get().(*box)
	// T holds no pointers, and the allocator aligns a box to its size.
	return unsafe.Slice((*T)(unsafe.Pointer(b)), n), b, nil
}

func (b *box) release() {
	if b != nil {
		boxes.Put(b)
	}
}
