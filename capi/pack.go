package capi

import (
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
)

// packingRoom returns the next need bytes of a packing buffer, and moves the position past them.
func packingRoom(address Address, size int, position OutInt, need int) ([]byte, error) {
	start := position.Get()
	switch {
	case size < 0:
		return nil, errclass.Arg.Errorf("the packing buffer's size, %d, is negative", size)
	case start < 0 || start > size:
		return nil, errclass.Arg.Errorf("position %d is outside the packing buffer's %d bytes", start, size)
	case need > 0 && !address.real():
		return nil, errclass.Arg.Errorf("the packing buffer is null")
	case need > size-start:
		return nil, errclass.Truncate.Errorf("the data takes %d bytes, but the packing buffer has %d left", need, size-start)
	}
	position.Set(start + need)
	return sliceAt[byte](address+Address(start), need), nil
}

// Pack is MPI_Pack.
func Pack(data Buffer, to Address, size int, position OutInt, _ *Comm) error {
	room, err := packingRoom(to, size, position, data.Size)
	data.Gather(room, 0)
	return err
}

// Unpack is MPI_Unpack.
func Unpack(from Address, size int, position OutInt, data Buffer, _ *Comm) error {
	room, err := packingRoom(from, size, position, data.Size)
	data.Scatter(room, 0)
	return err
}

// PackSize is MPI_Pack_size.
func PackSize(count Count, t *Datatype, _ *Comm, size OutInt) error {
	_, _, err := t.layout.Span(count)
	if err == nil {
		size.Set(count * t.layout.Size())
	}
	return err
}

const external32 = "external32"

func checkPortable(representation string) error {
	if representation != external32 {
		return errclass.UnsupportedDatarep.Errorf("the data representation is %q, not %q", representation, external32)
	}
	return nil
}

// externalRoom checks the arguments that packing and unpacking external32 share.
func externalRoom(representation string, address Address, count int, t *Datatype, packed Address, size int, position OutInt) (Buffer, []byte, error) {
	if err := checkPortable(representation); err != nil {
		return Buffer{}, nil, err
	}
	data, err := t.buffer(address, 0, count)
	if err != nil {
		return Buffer{}, nil, err
	}
	room, err := packingRoom(packed, size, position, count*t.layout.ExternalSize())
	return data, room, err
}

// PackExternal is MPI_Pack_external.
func PackExternal(representation string, from Address, count Count, t *Datatype, to Address, size int, position OutInt) error {
	data, room, err := externalRoom(representation, from, count, t, to, size, position)
	if err == nil {
		datatype.GatherExternal(room, data, t.layout)
	}
	return err
}

// UnpackExternal is MPI_Unpack_external.
func UnpackExternal(representation string, from Address, size int, position OutInt, to Address, count Count, t *Datatype) error {
	data, room, err := externalRoom(representation, to, count, t, from, size, position)
	if err == nil {
		datatype.ScatterExternal(room, data, t.layout)
	}
	return err
}

// PackExternalSize is MPI_Pack_external_size.
func PackExternalSize(representation string, count Count, t *Datatype, size OutInt) error {
	if _, _, err := t.layout.Span(count); err != nil {
		return err
	}
	size.Set(count * t.layout.ExternalSize())
	return checkPortable(representation)
}
