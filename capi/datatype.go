package capi

import (
	"github.com/covey-mpi/covey/capi/abi"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A Datatype is a datatype as C sees it.
type Datatype struct {
	Object
	layout *datatype.Type
}

var datatypes = table[Datatype]{kind: datatypeKind, noun: "datatype", class: errclass.Type, null: abi.MPI_DATATYPE_NULL}

// AsDatatype decodes a datatype.
func (c *Call) AsDatatype(p Param) *Datatype { return datatypes.decode(c, p) }

// A Buffer is the data that an address, a count and a datatype describe.
type Buffer = datatype.Buffer

// AsBuffer decodes a buffer.
func (c *Call) AsBuffer(address, count, handle Param) Buffer {
	n, t := c.AsCount(count), c.AsDatatype(handle)
	if c.Err != nil {
		return Buffer{}
	}
	return t.layout.Buffer(c.AsAddress(address).pointer(), n)
}
