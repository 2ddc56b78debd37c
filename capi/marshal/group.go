package marshal

import (
	"github.com/covey-mpi/covey/capi/spec/abi"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/group"
)

// A Group is a group as C sees it.
type Group struct {
	Core          *group.Group
	SessionBuffer *BufferSlot // that of the session that it comes from, if any
}

// Groups finds groups.
var Groups = Table[Group]{Kind: GroupKind, Noun: "group", Class: errclass.Group, Null: abi.MPI_GROUP_NULL}

func init() { Groups.Define(abi.MPI_GROUP_EMPTY, &Group{Core: group.Empty}) }

// AsGroup decodes a group.
//
//go:noinline
func (c *Call) AsGroup(p Param) *Group { return Groups.Decode(c, p) }

// An OutGroup points at the handle of a new group.
type OutGroup struct{ handle OutHandle }

// AsOutGroup decodes a pointer to a group.
func (c *Call) AsOutGroup(p Param) OutGroup { return OutGroup{c.AsOutHandle(p)} }

// Set stores a new handle for g. sessionBuffer may be nil.
func (o OutGroup) Set(g *group.Group, sessionBuffer *BufferSlot) {
	if g.Size() == 0 {
		o.handle.Set(abi.MPI_GROUP_EMPTY)
	} else {
		o.handle.Set(Groups.Add(&Group{Core: g, SessionBuffer: sessionBuffer}))
	}
}

// RelationCode returns MPI_IDENT or one of the three that follow it.
func RelationCode(r group.Relation) int { return abi.MPI_IDENT + int(r) }
