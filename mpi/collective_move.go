package mpi

import "github.com/covey-mpi/covey/internal/coll"

// Bcast copies root's buf into the buf of every other rank, which must be as long.
func Bcast[T any](c *Comm, buf []T, root int) error {
	return moving(new(collective), c, coll.Bcast, buf, nil, root).run(c, "Bcast")
}

// Ibcast starts a [Bcast].
func Ibcast[T any](c *Comm, buf []T, root int) Request {
	return moving(new(collective), c, coll.Bcast, buf, nil, root).start(c, "Ibcast")
}

// BcastInit prepares a persistent [Bcast].
func BcastInit[T any](c *Comm, buf []T, root int) Request {
	return moving(new(collective), c, coll.Bcast, buf, nil, root).persist(c, "BcastInit")
}

// Gather lays the ranks' src, all of one length, end to end in root's dst. On
// other ranks dst is ignored. The root works in place if its src is its own part
// of dst, or all of it.
func Gather[T any](c *Comm, dst, src []T, root int) error {
	return moving(new(collective), c, coll.Gather, dst, src, root).run(c, "Gather")
}

// Igather starts a [Gather].
func Igather[T any](c *Comm, dst, src []T, root int) Request {
	return moving(new(collective), c, coll.Gather, dst, src, root).start(c, "Igather")
}

// GatherInit prepares a persistent [Gather].
func GatherInit[T any](c *Comm, dst, src []T, root int) Request {
	return moving(new(collective), c, coll.Gather, dst, src, root).persist(c, "GatherInit")
}

// Scatter divides root's src into equal parts, and puts one in each rank's dst.
// On other ranks src is ignored. The root works in place if its dst is its own
// part of src, or all of it.
func Scatter[T any](c *Comm, dst, src []T, root int) error {
	return moving(new(collective), c, coll.Scatter, dst, src, root).run(c, "Scatter")
}

// Iscatter starts a [Scatter].
func Iscatter[T any](c *Comm, dst, src []T, root int) Request {
	return moving(new(collective), c, coll.Scatter, dst, src, root).start(c, "Iscatter")
}

// ScatterInit prepares a persistent [Scatter].
func ScatterInit[T any](c *Comm, dst, src []T, root int) Request {
	return moving(new(collective), c, coll.Scatter, dst, src, root).persist(c, "ScatterInit")
}

// Allgather lays the ranks' src, all of one length, end to end in every rank's
// dst. It works in place if src is the rank's own part of dst, or all of it.
func Allgather[T any](c *Comm, dst, src []T) error {
	return moving(new(collective), c, coll.Allgather, dst, src, 0).run(c, "Allgather")
}

// Iallgather starts an [Allgather].
func Iallgather[T any](c *Comm, dst, src []T) Request {
	return moving(new(collective), c, coll.Allgather, dst, src, 0).start(c, "Iallgather")
}

// AllgatherInit prepares a persistent [Allgather].
func AllgatherInit[T any](c *Comm, dst, src []T) Request {
	return moving(new(collective), c, coll.Allgather, dst, src, 0).persist(c, "AllgatherInit")
}

// Alltoall divides src and dst into one equal part for each rank. Part j of rank
// i's src becomes part i of rank j's dst. It works in place if dst is src.
func Alltoall[T any](c *Comm, dst, src []T) error {
	return moving(new(collective), c, coll.Alltoall, dst, src, 0).run(c, "Alltoall")
}

// Ialltoall starts an [Alltoall].
func Ialltoall[T any](c *Comm, dst, src []T) Request {
	return moving(new(collective), c, coll.Alltoall, dst, src, 0).start(c, "Ialltoall")
}

// AlltoallInit prepares a persistent [Alltoall].
func AlltoallInit[T any](c *Comm, dst, src []T) Request {
	return moving(new(collective), c, coll.Alltoall, dst, src, 0).persist(c, "AlltoallInit")
}

// NeighborAllgather sends src to each of the rank's destinations, and lays what
// its sources send end to end in dst, in the order of [Comm.Neighbors]. The part
// for a source that is [ProcNull] is left alone.
func NeighborAllgather[T any](c *Comm, dst, src []T) error {
	return moving(new(collective), c, coll.NeighborAllgather, dst, src, 0).run(c, "NeighborAllgather")
}

// IneighborAllgather starts a [NeighborAllgather].
func IneighborAllgather[T any](c *Comm, dst, src []T) Request {
	return moving(new(collective), c, coll.NeighborAllgather, dst, src, 0).start(c, "IneighborAllgather")
}

// NeighborAllgatherInit prepares a persistent [NeighborAllgather].
func NeighborAllgatherInit[T any](c *Comm, dst, src []T) Request {
	return moving(new(collective), c, coll.NeighborAllgather, dst, src, 0).persist(c, "NeighborAllgatherInit")
}

// NeighborAlltoall is [NeighborAllgather] with src divided into equal parts, one
// for each destination.
func NeighborAlltoall[T any](c *Comm, dst, src []T) error {
	return moving(new(collective), c, coll.NeighborAlltoall, dst, src, 0).run(c, "NeighborAlltoall")
}

// IneighborAlltoall starts a [NeighborAlltoall].
func IneighborAlltoall[T any](c *Comm, dst, src []T) Request {
	return moving(new(collective), c, coll.NeighborAlltoall, dst, src, 0).start(c, "IneighborAlltoall")
}

// NeighborAlltoallInit prepares a persistent [NeighborAlltoall].
func NeighborAlltoallInit[T any](c *Comm, dst, src []T) Request {
	return moving(new(collective), c, coll.NeighborAlltoall, dst, src, 0).persist(c, "NeighborAlltoallInit")
}
