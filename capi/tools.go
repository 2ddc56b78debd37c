package capi

import (
	"slices"
	"sync/atomic"

	"github.com/covey-mpi/covey/capi/abi"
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
func (c *Call) AsTools() Tools {
	if toolUsers.Load() == 0 {
		c.Err = errToolsClosed
	}
	return Tools{}
}

// TInitThread is MPI_T_init_thread.
func TInitThread(required int, provided OutInt) {
	toolUsers.Add(1)
	provided.Set(levelFor(required))
}

// TFinalize is MPI_T_finalize.
func TFinalize(Tools) { toolUsers.Add(-1) }

// A topic is what variables and categories have in common.
type topic struct{ name, description string }

func (t topic) about() topic { return t }

func (t topic) store(name Address, nameLength OptionalInt, description Address, descriptionLength OptionalInt) {
	setSized(name, nameLength, t.name)
	setSized(description, descriptionLength, t.description)
}

func pick[T any](list []T, index int) (*T, error) {
	if index < 0 || index >= len(list) {
		return nil, errNoIndex
	}
	return &list[index], nil
}

func search[T interface{ about() topic }](list []T, name string, out OutInt) error {
	index := slices.IndexFunc(list, func(t T) bool { return t.about().name == name })
	if index < 0 {
		return errNoName
	}
	out.Set(index)
	return nil
}

// setHandle stores h at a, which may be null.
func setHandle(a Address, h Handle) {
	if a != 0 {
		*at[Handle](a) = h
	}
}

// A toolCategory holds all control variables, or all performance variables.
type toolCategory struct {
	topic
	cvars, pvars int
}

func categories() []toolCategory {
	return []toolCategory{
		{topic{"settings", "Covey's settings"}, len(cvars()), 0},
		{topic{"messages", "queues and counts of messages"}, 0, len(pvars)},
	}
}

// TCategoryGetNum is MPI_T_category_get_num.
func TCategoryGetNum(_ Tools, count OutInt) { count.Set(len(categories())) }

// TCategoryGetIndex is MPI_T_category_get_index.
func TCategoryGetIndex(_ Tools, name string, index OutInt) error {
	return search(categories(), name, index)
}

// TCategoryGetInfo is MPI_T_category_get_info.
func TCategoryGetInfo(_ Tools, index int, name Address, nameLength OptionalInt, description Address,
	descriptionLength, cvarCount, pvarCount, categoryCount OptionalInt,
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
func listMembers(index, room int, out Ints, count func(*toolCategory) int) error {
	c, err := pick(categories(), index)
	if err != nil {
		return err
	}
	n := min(room, count(c))
	if err := out.Check(n); err != nil {
		return err
	}
	for i := range n {
		out.element(i).Set(i)
	}
	return nil
}

// TCategoryGetCvars is MPI_T_category_get_cvars.
func TCategoryGetCvars(_ Tools, index, room int, out Ints) error {
	return listMembers(index, room, out, func(c *toolCategory) int { return c.cvars })
}

// TCategoryGetPvars is MPI_T_category_get_pvars.
func TCategoryGetPvars(_ Tools, index, room int, out Ints) error {
	return listMembers(index, room, out, func(c *toolCategory) int { return c.pvars })
}

// TCategoryGetCategories is MPI_T_category_get_categories. None holds another.
func TCategoryGetCategories(_ Tools, index, room int, out Ints) error {
	return listMembers(index, room, out, func(*toolCategory) int { return 0 })
}

// TCategoryGetEvents is MPI_T_category_get_events. None holds an event.
func TCategoryGetEvents(t Tools, index, room int, out Ints) error {
	return TCategoryGetCategories(t, index, room, out)
}

// TCategoryGetNumEvents is MPI_T_category_get_num_events.
func TCategoryGetNumEvents(_ Tools, index int, count OutInt) error {
	_, err := pick(categories(), index)
	count.Set(0)
	return err
}

// TCategoryChanged is MPI_T_category_changed. They never do.
func TCategoryChanged(_ Tools, stamp OutInt) { stamp.Set(0) }
