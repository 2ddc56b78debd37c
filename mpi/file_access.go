package mpi

import (
	"cmp"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/file"
	"github.com/covey-mpi/covey/internal/progress"
)

// consecutive describes an access to the bytes of a file from an offset on.
func consecutive[T any](way file.Direction, buf []T, offset int) file.Access {
	data, err := datatype.Slice(buf)
	return file.Access{Direction: way, View: file.Whole(), Offset: offset, Data: data, Exact: true, Refused: err}
}

// laidOut describes a collective access to the elements that a layout picks.
func laidOut[T any](way file.Direction, data datatype.Buffer, offset int, place Layout[T], refused error) file.Access {
	typ, err := place.resolve()
	if err = cmp.Or(refused, err); err == nil && data.Size != typ.Size() {
		err = errclass.Count.Errorf("the layout in the file has %d elements, but the data has %d", place.Len(), data.Size/sizeOf[T]())
	}
	return file.Access{Direction: way, Collective: true, View: file.View{Origin: offset, Type: typ}, Data: data, Exact: true, Refused: err}
}

func (f *File) do(call string, a file.Access) error {
	if a.Collective {
		return f.collectively(call, func() error { return f.access(a) })
	}
	defer f.comm.span().Leave()
	return f.comm.check(call, f.access(a))
}

func (f *File) access(a file.Access) error {
	_, err := f.core.Do(a)
	return err
}

func (f *File) start(call string, a file.Access) Request {
	if !a.Collective {
		return f.comm.track(call, f.core.Start(a))
	}
	request, err := f.core.Comm().Issue(func() (progress.Request, error) { return f.core.Start(a), nil })
	return f.comm.begun(call, request, err)
}

// WriteAt writes buf at an offset in bytes. The other ranks take no part.
func WriteAt[T any](f *File, buf []T, offset int) error {
	return f.do("WriteAt", consecutive(file.Write, buf, offset))
}

// ReadAt fills buf from an offset in bytes. The other ranks take no part. Like every
// read, it gives [io.ErrUnexpectedEOF] if the file is too short.
func ReadAt[T any](f *File, buf []T, offset int) error {
	return f.do("ReadAt", consecutive(file.Read, buf, offset))
}

// IwriteAt starts a [WriteAt].
func IwriteAt[T any](f *File, buf []T, offset int) Request {
	return f.start("IwriteAt", consecutive(file.Write, buf, offset))
}

// IreadAt starts a [ReadAt].
func IreadAt[T any](f *File, buf []T, offset int) Request {
	return f.start("IreadAt", consecutive(file.Read, buf, offset))
}

// WriteAll writes each rank's buf to the elements that its layout picks from an
// array at an offset in bytes. No other byte of the file is touched. It is
// collective: the ranks sort their pieces into large writes, however finely
// they interleave.
//
//	err := mpi.WriteAll(f, cells, 0, mpi.Array[float64]{n, n}.Block(rows, cols))
func WriteAll[T any](f *File, buf []T, offset int, place Layout[T]) error {
	data, err := datatype.Slice(buf)
	return f.do("WriteAll", laidOut(file.Write, data, offset, place, err))
}

// ReadAll is the reverse of [WriteAll]. The ranks need not be those that wrote
// the file, nor divide it as they did.
func ReadAll[T any](f *File, buf []T, offset int, place Layout[T]) error {
	data, err := datatype.Slice(buf)
	return f.do("ReadAll", laidOut(file.Read, data, offset, place, err))
}

// IwriteAll starts a [WriteAll].
func IwriteAll[T any](f *File, buf []T, offset int, place Layout[T]) Request {
	data, err := datatype.Slice(buf)
	return f.start("IwriteAll", laidOut(file.Write, data, offset, place, err))
}

// IreadAll starts a [ReadAll].
func IreadAll[T any](f *File, buf []T, offset int, place Layout[T]) Request {
	data, err := datatype.Slice(buf)
	return f.start("IreadAll", laidOut(file.Read, data, offset, place, err))
}

// WriteAll is [WriteAll] for a view, such as a grid without its halo.
func (v View[T]) WriteAll(f *File, offset int, place Layout[T]) error {
	return f.do("WriteAll", laidOut(file.Write, v.data, offset, place, nil))
}

// ReadAll is [ReadAll] for a view.
func (v View[T]) ReadAll(f *File, offset int, place Layout[T]) error {
	return f.do("ReadAll", laidOut(file.Read, v.data, offset, place, nil))
}

// WriteOrdered writes the ranks' bufs, of any lengths, one after another in rank
// order. The first call starts at the start of the file, and each WriteOrdered or
// ReadOrdered goes on where the last one ended. It is collective.
func WriteOrdered[T any](f *File, buf []T) error {
	return f.inOrder("WriteOrdered", consecutive(file.Write, buf, 0))
}

// ReadOrdered is the reverse of [WriteOrdered].
func ReadOrdered[T any](f *File, buf []T) error {
	return f.inOrder("ReadOrdered", consecutive(file.Read, buf, 0))
}

func (f *File) inOrder(call string, a file.Access) error {
	return f.collectively(call, func() error {
		a.Collective = true
		a.Offset, a.Refused = f.core.AdvanceInOrder(a.Data.Size, a.Refused)
		return f.access(a)
	})
}
