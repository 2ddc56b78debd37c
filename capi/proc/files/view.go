package files

import (
	"cmp"
	"math"

	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/proc/datatypes"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/file"
)

// A fileView is what MPI_File_set_view was given. It does not change.
type fileView struct {
	file.View
	unit            int // the bytes of an etype in the file
	etype, filetype *marshal.Datatype
	*representation
}

// bytes converts an offset in etypes to one in bytes of the view.
func (v *fileView) bytes(offset int) (int, error) {
	if limit := math.MaxInt / 8 / v.unit; offset > limit || offset < -limit {
		return 0, errclass.Arg.Errorf("offset %d is outside any file", offset)
	}
	return offset * v.unit, nil
}

func (f *File) sequential() bool { return f.mode&abi.MPI_MODE_SEQUENTIAL != 0 }

// seekable returns an error for a file that has only its shared pointer.
func (f *File) seekable() error {
	if f.sequential() {
		return errclass.UnsupportedOperation.Errorf("the file was opened with MPI_MODE_SEQUENTIAL")
	}
	return nil
}

// checkOrder refuses a type that the standard does not allow in a view.
func (f *File) checkOrder(role string, t *datatype.Type) error {
	switch low, _ := t.TrueBounds(); {
	case low < 0:
		return errclass.IO.Errorf("the %s has the negative displacement %d", role, low)
	case t.OrderedWithin():
		return nil
	case t.Displacement(0) != low || f.mode&abi.MPI_MODE_RDONLY == 0:
		return errclass.IO.Errorf("the displacements of the %s must not decrease, nor overlap unless the file is read-only", role)
	}
	return nil
}

func (f *File) newView(origin int, etypeHandle, filetypeHandle marshal.Handle, name string) (v *fileView, err error) {
	v = &fileView{View: file.View{Origin: origin}}
	if v.representation, err = findRepresentation(name); err != nil {
		return nil, err
	}
	if v.etype, err = marshal.Datatypes.Lookup(etypeHandle); err != nil {
		return nil, err
	}
	if v.filetype, err = marshal.Datatypes.Lookup(filetypeHandle); err != nil {
		return nil, err
	}
	etype, etypeErr := v.layoutOf(v.etype)
	v.Type, err = v.layoutOf(v.filetype)
	if err := cmp.Or(v.etype.CheckCommitted(), v.filetype.CheckCommitted(), etypeErr, err); err != nil {
		return nil, err
	}
	if err := cmp.Or(f.checkOrder("etype", etype), f.checkOrder("filetype", v.Type)); err != nil {
		return nil, err
	}
	if v.unit = max(etype.Size(), 1); v.Type.Size()%v.unit != 0 {
		return nil, errclass.Arg.Errorf("the filetype's %d bytes are not a whole number of etypes of %d bytes", v.Type.Size(), v.unit)
	}
	if origin == abi.MPI_DISPLACEMENT_CURRENT && f.sequential() {
		offset, err := f.core.AdvanceShared(0)
		if err != nil {
			return nil, err
		}
		v.Origin = f.view.Load().Position(offset)
	} else if f.sequential() {
		return nil, errclass.Arg.Errorf("with MPI_MODE_SEQUENTIAL, the displacement must be MPI_DISPLACEMENT_CURRENT")
	}
	return v, v.Check()
}

// FileSetView is MPI_File_set_view.
func FileSetView(f *File, origin int, etype, filetype marshal.Handle, representation string, info *marshal.Info) error {
	if f.sequential() { // the shared pointer must have stopped moving
		if err := f.core.Same("", 0, nil); err != nil {
			return err
		}
	}
	v, err := f.newView(origin, etype, filetype, representation)
	if err := f.core.SeekShared("", 0, err, func(int) (int, error) { return 0, nil }); err != nil {
		return err
	}
	f.view.Store(v)
	f.offset.Store(0)
	return FileSetInfo(f, info)
}

// FileGetView is MPI_File_get_view.
func FileGetView(f *File, origin marshal.OutInt, etype, filetype marshal.OutHandle, representation marshal.OutString) {
	v := f.view.Load()
	origin.Set(v.Origin)
	etype.Set(datatypes.Share(v.etype))
	filetype.Set(datatypes.Share(v.filetype))
	representation.Set(v.name, abi.MPI_MAX_DATAREP_STRING)
}

// FileGetTypeExtent is MPI_File_get_type_extent.
func FileGetTypeExtent(f *File, t *marshal.Datatype, extent marshal.OutInt) error {
	layout, err := f.view.Load().layoutOf(t)
	if err == nil {
		extent.Set(layout.Extent())
	}
	return err
}

// moved returns where a seek takes a pointer, in bytes of the view.
func (f *File) moved(current, offset, whence int) (int, error) {
	v := f.view.Load()
	distance, err := v.bytes(offset)
	switch whence {
	case abi.MPI_SEEK_SET:
		current = 0
	case abi.MPI_SEEK_CUR:
	case abi.MPI_SEEK_END:
		size, sizeErr := f.core.Size()
		current, err = (v.Before(size)+v.unit-1)/v.unit*v.unit, cmp.Or(err, sizeErr)
	default:
		return 0, errclass.Arg.Errorf("whence is %d, not MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END", whence)
	}
	if err == nil && current+distance < 0 {
		err = errclass.Arg.Errorf("the new offset, %d, is negative", (current+distance)/v.unit)
	}
	return current + distance, err
}

func (f *File) seek(offset, whence int) error {
	to, err := f.moved(int(f.offset.Load()), offset, whence)
	if err == nil {
		f.offset.Store(int64(to))
	}
	return err
}

func (f *File) seekShared(offset, whence int, refused error) error {
	return f.core.SeekShared("the offset", offset, refused, func(current int) (int, error) { return f.moved(current, offset, whence) })
}

// FileSeek is MPI_File_seek.
func FileSeek(f *File, offset, whence int) error {
	if err := f.seekable(); err != nil {
		return err
	}
	return f.seek(offset, whence)
}

// FileSeekShared is MPI_File_seek_shared.
func FileSeekShared(f *File, offset, whence int) error {
	return f.seekShared(offset, whence, f.seekable())
}

// FileGetPosition is MPI_File_get_position.
func FileGetPosition(f *File, out marshal.OutInt) error {
	out.Set(int(f.offset.Load()) / f.view.Load().unit)
	return f.seekable()
}

// FileGetPositionShared is MPI_File_get_position_shared.
func FileGetPositionShared(f *File, out marshal.OutInt) error {
	offset, err := f.core.AdvanceShared(0)
	out.Set(offset / f.view.Load().unit)
	return err
}

// FileGetByteOffset is MPI_File_get_byte_offset.
func FileGetByteOffset(f *File, offset int, out marshal.OutInt) error {
	v := f.view.Load()
	at, err := f.moved(0, offset, abi.MPI_SEEK_SET)
	if err = cmp.Or(err, v.CheckRange(at, v.unit)); err == nil {
		out.Set(v.Position(at))
	}
	return err
}
