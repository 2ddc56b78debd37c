package files

import (
	"math"
	"strings"
	"sync"
	"unsafe"

	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/proc/datatypes"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/file"
)

// A representation says how elements are stored in a file.
type representation struct {
	name string
	// The callbacks of one that the program has registered:
	convert       [2]marshal.Address // by file.Direction
	extent, state marshal.Address
	large         bool
}

var (
	native                    = &representation{name: "native"}
	predefinedRepresentations = map[string]*representation{native.name: native, "internal": {name: "internal"}, datatypes.External32: {name: datatypes.External32}}
	userRepresentations       sync.Map
)

func findRepresentation(name string) (*representation, error) {
	if r, ok := userRepresentations.Load(name); ok {
		return r.(*representation), nil
	}
	if r := predefinedRepresentations[strings.ToLower(name)]; r != nil {
		return r, nil
	}
	return nil, errclass.UnsupportedDatarep.Errorf("there is no data representation %q", name)
}

// RegisterDatarep is MPI_Register_datarep.
func RegisterDatarep(name string, read, write, extent, state marshal.Address, large marshal.Large) error {
	r := &representation{name: name, convert: [2]marshal.Address{file.Read: read, file.Write: write}, extent: extent, state: state, large: large}
	switch {
	case name == "" || len(name) >= abi.MPI_MAX_DATAREP_STRING:
		return marshal.NullFile.Raise(errclass.Arg.Errorf("a name must have 1 to %d characters", abi.MPI_MAX_DATAREP_STRING-1))
	case !extent.Real():
		return marshal.NullFile.Raise(errclass.Arg.Errorf("the extent function is null"))
	case predefinedRepresentations[name] == nil:
		if _, taken := userRepresentations.LoadOrStore(name, r); !taken {
			return nil
		}
	}
	return marshal.NullFile.Raise(errclass.DupDatarep.Errorf("the data representation %q exists already", name))
}

// converts reports whether elements differ from those in memory.
func (r *representation) converts() bool { return r.extent != 0 || r.name == datatypes.External32 }

// layoutOf returns t as it lies in a file.
func (r *representation) layoutOf(t *marshal.Datatype) (*datatype.Type, error) {
	if !r.converts() {
		return t.Layout, nil
	}
	return r.rebuild(t, map[*marshal.Datatype]*datatype.Type{})
}

// rebuild constructs t again, with the sizes that its predefined types have in a file.
func (r *representation) rebuild(t *marshal.Datatype, known map[*marshal.Datatype]*datatype.Type) (layout *datatype.Type, err error) {
	if known[t] != nil {
		return known[t], nil
	}
	var olds []*marshal.Datatype
	var build func([]*datatype.Type) (*datatype.Type, error)
	if !t.Predefined() {
		olds, build = t.Contents.Types, t.Contents.Build
	}
	for _, p := range datatypes.PairTypes {
		if p.Pair == t.Handle {
			olds = []*marshal.Datatype{marshal.Datatypes.Find(p.Value), marshal.Datatypes.Find(p.Index)}
			build = func(l []*datatype.Type) (*datatype.Type, error) { return datatype.Pair(l[0], l[1]), nil }
		}
	}
	layouts := make([]*datatype.Type, len(olds))
	for i, old := range olds {
		if layouts[i], err = r.rebuild(old, known); err != nil {
			return nil, err
		}
	}
	if build != nil {
		known[t], err = build(layouts)
	} else {
		known[t], err = r.basicLayout(t)
	}
	return known[t], err
}

func (r *representation) basicLayout(t *marshal.Datatype) (*datatype.Type, error) {
	size := t.Layout.ExternalSize()
	if r.extent != 0 {
		code := r.extent.Call(uintptr(t.Handle), uintptr(unsafe.Pointer(&size)), uintptr(r.state))
		if code != abi.MPI_SUCCESS || size <= 0 || size > math.MaxInt32 {
			return nil, errclass.Conversion.Errorf("the extent function of %q returned %d, and an extent of %d", r.name, code, size)
		}
	}
	return datatype.Opaque(size), nil
}

// A conversion is the data of one access in the file's representation.
type conversion struct {
	*representation
	FileData
	layout *datatype.Type // of the datatype, in the file
	stored []byte
}

func (r *representation) newConversion(data FileData) (*conversion, error) {
	layout, err := r.layoutOf(data.datatype)
	if err != nil {
		return nil, err
	}
	count := 0
	if data.Size > 0 {
		count = data.Size / data.datatype.Layout.Size()
	}
	return &conversion{r, data, layout, make([]byte, count*layout.Size())}, nil
}

// inMemory returns the packed bytes in memory of the whole elements among the first n stored.
func (c *conversion) inMemory(n int) int {
	elements, _ := c.layout.Elements(n)
	return c.datatype.Layout.SizeOfElements(elements)
}

// run converts the first n stored bytes, from memory for a write and to it after a read.
func (c *conversion) run(way file.Direction, n int) error {
	stored, portable := c.stored[:n], c.extent == 0
	switch function := c.convert[way]; {
	case portable && way == file.Write:
		datatype.GatherExternal(stored, c.Buffer, c.datatype.Layout)
	case portable:
		datatype.ScatterExternal(stored, c.Buffer, c.datatype.Layout)
	case function != 0 && c.address.IsArray():
		return errclass.Conversion.Errorf("the conversion functions of %q need a contiguous array, not a section with gaps", c.name)
	case function != 0:
		return c.callProgram(function, stored)
	case len(c.stored) != c.Size:
		return errclass.Conversion.Errorf("%q has no conversion function, but its extents are not those in memory", c.name)
	case way == file.Write:
		c.Gather(stored, 0)
	default:
		c.Scatter(stored, 0)
	}
	return nil
}

func (c *conversion) callProgram(function marshal.Address, stored []byte) error {
	total, _ := c.layout.Elements(len(stored))
	for done := 0; done < total; {
		count := total - done
		if !c.large {
			count = min(count, math.MaxInt32)
		}
		code := function.Call(uintptr(c.address), uintptr(c.datatype.Handle), uintptr(count),
			uintptr(unsafe.Pointer(&stored[c.layout.SizeOfElements(done)])), uintptr(done), uintptr(c.state))
		if code != abi.MPI_SUCCESS {
			return errclass.Conversion.Errorf("a conversion function of %q returned %d", c.name, code)
		}
		done += count
	}
	return nil
}
