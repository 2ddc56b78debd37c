package rma

import (
	"cmp"
	"slices"
	"sort"
	"unsafe"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A region is memory that origins find at a displacement.
type region struct {
	disp, size int
	base       unsafe.Pointer
}

// regions is a target's memory, in the order of displacements.
type regions struct{ list []region }

var errNotDynamic = errclass.RMAFlavor.Errorf("the window is not dynamic")

// Attach adds size bytes at base to a dynamic window, at the given displacement.
func (w *Window) Attach(disp int, base unsafe.Pointer, size int) (err error) {
	switch {
	case !w.dynamic:
		return errNotDynamic
	case size < 0:
		return errclass.Size.Errorf("the size %d is negative", size)
	}
	disp *= w.server.own.unit
	w.engine.Do(func(engine.Locked) {
		list := w.server.regions.list
		i := sort.Search(len(list), func(i int) bool { return list[i].disp+list[i].size > disp })
		if i < len(list) && list[i].disp < disp+size {
			err = errclass.RMAAttach.Errorf("the memory overlaps %d bytes that are attached at %#x", list[i].size, list[i].disp)
			return
		}
		w.server.regions.list = slices.Insert(list, i, region{disp, size, base})
	})
	return err
}

// Detach removes the memory that was attached at a displacement.
func (w *Window) Detach(disp int) (err error) {
	if !w.dynamic {
		return errNotDynamic
	}
	w.engine.Do(func(engine.Locked) {
		list := w.server.regions.list
		i, found := slices.BinarySearchFunc(list, disp*w.server.own.unit, func(r region, disp int) int { return cmp.Compare(r.disp, disp) })
		if !found {
			err = errclass.RMAAttach.Errorf("no memory is attached at %#x", disp)
			return
		}
		w.server.regions.list = slices.Delete(list, i, i+1)
	})
	return err
}

// holding returns the region that holds the bytes from offset+low to offset+high, or nil.
func (rs *regions) holding(offset, low, high int) *region {
	i := sort.Search(len(rs.list), func(i int) bool { return rs.list[i].disp+rs.list[i].size > offset+low })
	if i == len(rs.list) || !within(offset-rs.list[i].disp, low, high, rs.list[i].size) {
		return nil
	}
	return &rs.list[i]
}

// resolve returns the memory of an access, and whether all of it is in the window.
func (rs *regions) resolve(offset int, layout *datatype.Type, size int) (datatype.Buffer, bool) {
	low, high, err := span(layout, size)
	if err != nil {
		return datatype.Buffer{}, false
	}
	if r := rs.holding(offset, low, high); r != nil {
		return datatype.Buffer{Base: unsafe.Add(r.base, offset-r.disp), Type: layout, Size: size}, true
	}
	return rs.resolveAcross(offset, datatype.Buffer{Type: layout, Size: size})
}

// resolveAcross is resolve for an access that reaches several regions, as one can in
// C, where displacements are addresses.
func (rs *regions) resolveAcross(offset int, data datatype.Buffer) (datatype.Buffer, bool) {
	for at, n := range data.Runs(0, data.Size) {
		for end := at + n; at < end; {
			r := rs.holding(offset, at, at+1)
			if r == nil || uintptr(r.base) != uintptr(r.disp) {
				return datatype.Buffer{}, false
			}
			at, data.Base = r.disp+r.size-offset, unsafe.Add(r.base, offset-r.disp)
		}
	}
	return data, true
}
