package mpi

import (
	"slices"
	"unsafe"

	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/datatype"
)

// viewing describes a collective with a view for each peer. It keeps both slices.
func viewing[T any](k *collective, c *Comm, kind coll.Kind, dst, src []View[T]) *collective {
	if kind == coll.Alltoallv && slices.EqualFunc(dst, src, View[T].same) {
		src = dst
	}
	k.Elements = elementsOf[T](nil)
	k.err = c.orNull().List(&k.Call, kind, buffersOf(dst), buffersOf(src))
	return k
}

// buffersOf relies on a View being a Buffer and nothing more.
func buffersOf[T any](views []View[T]) []datatype.Buffer {
	return unsafe.Slice((*datatype.Buffer)(unsafe.Pointer(unsafe.SliceData(views))), len(views))
}

// Alltoallw sends src[i] to rank i, and receives from it into dst[i], which must
// have as many elements as that rank sends. With the zero [View] for most ranks it
// also scatters or gathers the blocks of a grid. It works in place if each dst[i]
// picks the elements of src[i]; otherwise no element of dst may be in another view.
func Alltoallw[T any](c *Comm, dst, src []View[T]) error {
	return viewing(new(collective), c, coll.Alltoallv, dst, src).run(c, "Alltoallw")
}

// Ialltoallw starts an [Alltoallw].
func Ialltoallw[T any](c *Comm, dst, src []View[T]) Request {
	return viewing(new(collective), c, coll.Alltoallv, slices.Clone(dst), slices.Clone(src)).start(c, "Ialltoallw")
}

// AlltoallwInit prepares a persistent [Alltoallw].
func AlltoallwInit[T any](c *Comm, dst, src []View[T]) Request {
	return viewing(new(collective), c, coll.Alltoallv, slices.Clone(dst), slices.Clone(src)).persist(c, "AlltoallwInit")
}

// NeighborAlltoallw sends a view to each of the rank's destinations, and receives
// one from each source, in the order of [Comm.Neighbors]: a whole halo exchange.
func NeighborAlltoallw[T any](c *Comm, dst, src []View[T]) error {
	return viewing(new(collective), c, coll.NeighborAlltoallv, dst, src).run(c, "NeighborAlltoallw")
}

// IneighborAlltoallw starts a [NeighborAlltoallw].
func IneighborAlltoallw[T any](c *Comm, dst, src []View[T]) Request {
	return viewing(new(collective), c, coll.NeighborAlltoallv, slices.Clone(dst), slices.Clone(src)).start(c, "IneighborAlltoallw")
}

// NeighborAlltoallwInit prepares a persistent [NeighborAlltoallw].
func NeighborAlltoallwInit[T any](c *Comm, dst, src []View[T]) Request {
	return viewing(new(collective), c, coll.NeighborAlltoallv, slices.Clone(dst), slices.Clone(src)).persist(c, "NeighborAlltoallwInit")
}
