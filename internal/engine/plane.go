package engine

import "github.com/covey-mpi/covey/internal/group"

// PlaneOver is [Context.Plane] for other peers, among whom this process has the
// given rank. peerIDs are as for [Engine.NewContext].
func (c *Context) PlaneOver(n, rank int, peers *group.Group, peerIDs []ContextID) *Context {
	plane := c.Plane(n)
	plane.rank, plane.peers, plane.peerIDs = rank, peers, peerIDs
	return plane
}
