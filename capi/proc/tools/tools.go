// Package tools holds the C procedures for the tool information interface, MPI_T.
package tools

import (
	"slices"
	"sync/atomic"

	"github.com/covey-mpi/covey/capi/marshal"
	"github.com/covey-mpi/covey/capi/process"
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/errclass"
)

// The tools interface returns bare codes, and calls no handler.
const (
	errToolsClosed errclass.Class = abi.MPI_T_ERR_NOT_INITIALIZED
	errInvalid     errclass.Class = abi.MPI_T_ERR_INVALID
	errNoIndex     errclass.Class = abi.MPI_T_ERR_INVALID_INDEX
	errNoName      errclass.Class = abi.MPI_T_ERR_INVALID_NAME
	errNoHandle    errclass.Class = abi.MPI_T_ERR_INVALID_HANDLE
)

// toolUsers counts the calls of MPI_T_init_thread that are not yet finalised.
var toolUsers atomic.Int32

// Tools stands for the initialised tools interface, and takes no C argument.
type Tools struct{}

// AsTools checks that the tools interface is initialised.
func AsTools(c *marshal.Call) Tools {
	if toolUsers.Load() == 0 {
		c.Err = errToolsClosed
	}
	return Tools{}
}

// TInitThread is MPI_T_init_thread.
func TInitThread(required int, provided marshal.OutInt) {
	toolUsers.Add(1)
	provided.Set(process.LevelFor(required))
}

// TFinalize is MPI_T_finalize.
func TFinalize(Tools) { toolUsers.Add(-1) }

// A toolItem is what variables and categories have in common.
type toolItem struct{ name, description string }

func (t toolItem) paramError() toolItem { return t }

func (t toolItem) store(name marshal.Address, nameLength marshal.OptionalInt, description marshal.Address, descriptionLength marshal.OptionalInt) {
	marshal.SetSized(name, nameLength, t.name)
	marshal.SetSized(description, descriptionLength, t.description)
}

func pick[T any](list []T, index int) (*T, error) {
	if index < 0 || index >= len(list) {
		return nil, errNoIndex
	}
	return &list[index], nil
}

func search[T interface{ paramError() toolItem }](list []T, name string, out marshal.OutInt) error {
	index := slices.IndexFunc(list, func(t T) bool { return t.paramError().name == name })
	if index < 0 {
		return errNoName
	}
	out.Set(index)
	return nil
}

// setHandle stores h at a, which may be null.
func setHandle(a marshal.Address, h marshal.Handle) {
	if a != 0 {
		*marshal.At[marshal.Handle](a) = h
	}
}

// A toolCategory holds all control variables, or all performance variables.
type toolCategory struct {
	toolItem
	cvars, pvars int
}

func categories() []toolCategory {
	return []toolCategory{
		{toolItem{"settings", "Covey's settings"}, len(cvars()), 0},
		{toolItem{"messages", "queues and counts of messages"}, 0, len(pvars)},
	}
}

// TCategoryGetNum is MPI_T_category_get_num.
func TCategoryGetNum(_ Tools, count marshal.OutInt) { count.Set(len(categories())) }

// TCategoryGetIndex is MPI_T_category_get_index.
func TCategoryGetIndex(_ Tools, name string, index marshal.OutInt) error {
	return search(categories(), name, index)
}

// TCategoryGetInfo is MPI_T_category_get_info.
func TCategoryGetInfo(_ Tools, index int, name marshal.Address, nameLength marshal.OptionalInt, description marshal.Address,
	descriptionLength, cvarCount, pvarCount, categoryCount marshal.OptionalInt,
) error {
	c, err := pick(categories(), index)
	if err != nil {
		return err
	}
	c.store(name, nameLength, description, descriptionLength)
	cvarCount.Set(c.cvars)
	pvarCount.Set(c.pvars)
	categoryCount.Set(0)
	return nil
}

// listMembers stores the indexes of a category's members of one sort.
func listMembers(index, room int, out marshal.Ints, count func(*toolCategory) int) error {
	c, err := pick(categories(), index)
	if err != nil {
		return err
	}
	n := min(room, count(c))
	if err := out.Check(n); err != nil {
		return err
	}
	for i := range n {
		out.Element(i).Set(i)
	}
	return nil
}

// TCategoryGetCvars is MPI_T_category_get_cvars.
func TCategoryGetCvars(_ Tools, index, room int, out marshal.Ints) error {
	return listMembers(index, room, out, func(c *toolCategory) int { return c.cvars })
}

// TCategoryGetPvars is MPI_T_category_get_pvars.
func TCategoryGetPvars(_ Tools, index, room int, out marshal.Ints) error {
	return listMembers(index, room, out, func(c *toolCategory) int { return c.pvars })
}

// TCategoryGetCategories is MPI_T_category_get_categories. None holds another.
func TCategoryGetCategories(_ Tools, index, room int, out marshal.Ints) error {
	return listMembers(index, room, out, func(*toolCategory) int { return 0 })
}

// TCategoryGetEvents is MPI_T_category_get_events. None holds an event.
func TCategoryGetEvents(t Tools, index, room int, out marshal.Ints) error {
	return TCategoryGetCategories(t, index, room, out)
}

// TCategoryGetNumEvents is MPI_T_category_get_num_events.
func TCategoryGetNumEvents(_ Tools, index int, count marshal.OutInt) error {
	_, err := pick(categories(), index)
	count.Set(0)
	return err
}

// TCategoryChanged is MPI_T_category_changed. They never do.
func TCategoryChanged(_ Tools, stamp marshal.OutInt) { stamp.Set(0) }
