package rma

import (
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
type regions struct {
	list []region
	// empty counts the attachments of no bytes at each displacement. They are in nobody's way.
	empty map[int]int
}

func (w *Window) needDynamic() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.epochs.freed:
		return errFreed
	case !w.dynamic:
		return errclass.RMAFlavor.Errorf("the window is not dynamic")
	}
	return nil
}

// Attach adds size bytes at base to a dynamic window, at the given displacement.
func (w *Window) Attach(disp int, base unsafe.Pointer, size int) (err error) {
	if err := w.needDynamic(); err != nil {
		return err
	}
	if size < 0 {
		return errclass.Size.Errorf("the size %d is negative", size)
	}
	w.engine.Do(func(engine.Locked) { err = w.server.regions.add(region{disp * w.server.own.unit, size, base}) })
	return err
}

// Detach removes the memory that was attached at a displacement.
func (w *Window) Detach(disp int) (err error) {
	if err := w.needDynamic(); err != nil {
		return err
	}
	w.engine.Do(func(engine.Locked) {
		if !w.server.regions.remove(disp * w.server.own.unit) {
			err = errclass.RMAAttach.Errorf("no memory is attached at %#x", disp)
		}
	})
	return err
}

// after returns the index of the first region that ends after a displacement.
func (rs *regions) after(disp int) int {
	return sort.Search(len(rs.list), func(i int) bool { return rs.list[i].disp+rs.list[i].size > disp })
}

func (rs *regions) add(r region) error {
	if r.size == 0 {
		if rs.empty == nil {
			rs.empty = map[int]int{}
		}
		rs.empty[r.disp]++
		return nil
	}
	i := rs.after(r.disp)
	if i < len(rs.list) && rs.list[i].disp < r.disp+r.size {
		return errclass.RMAAttach.Errorf("the memory overlaps %d bytes that are attached at %#x", rs.list[i].size, rs.list[i].disp)
	}
	rs.list = slices.Insert(rs.list, i, r)
	return nil
}

// remove reports whether anything was attached at disp. An empty attachment goes first.
func (rs *regions) remove(disp int) bool {
	if rs.empty[disp] > 0 {
		if rs.empty[disp]--; rs.empty[disp] == 0 {
			delete(rs.empty, disp)
		}
		return true
	}
	i := rs.after(disp)
	switch {
	case i == len(rs.list) || rs.list[i].disp != disp:
		return false
	case i < len(rs.list)/2: // The shorter side moves, since programs detach from either end.
		copy(rs.list[1:], rs.list[:i])
		rs.list[0], rs.list = region{}, rs.list[1:]
	default:
		rs.list = slices.Delete(rs.list, i, i+1)
	}
	return true
}

// holding returns the region that holds the bytes from offset+low to offset+high, or nil.
func (rs *regions) holding(offset, low, high int) *region {
	i := rs.after(offset + low)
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
