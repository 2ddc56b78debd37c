package mpi

import (
	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
)

// Allgatherv returns every rank's src, of any length, in order of rank.
//
// Like all the v forms, it finds out the lengths itself. dst may be nil; if not,
// each part of the result goes into the same part of dst, where that has the
// capacity. So a loop that passes its last result allocates nothing, and parts cut
// from one vector fill that vector. The Init form waits for the other ranks, to
// learn their lengths, which then stay fixed.
//
// A part that would grow over src or another part gives [ErrBuffer] on its rank,
// and no element of dst is written. The other ranks get their results.
func Allgatherv[T any](c *Comm, dst [][]T, src []T) ([][]T, error) {
	dst, err := runRagged(c, coll.Allgatherv, 0, dst, [][]T{src}, nil)
	return dst, c.check("Allgatherv", err)
}

// Iallgatherv starts an [Allgatherv], whose result replaces *dst.
func Iallgatherv[T any](c *Comm, dst *[][]T, src []T) Request {
	return requestRagged(c, "Iallgatherv", comm.StartRagged, coll.Allgatherv, 0, dst, [][]T{src})
}

// AllgathervInit prepares a persistent [Allgatherv], and sets *dst to the parts that each run fills.
func AllgathervInit[T any](c *Comm, dst *[][]T, src []T) Request {
	return requestRagged(c, "AllgathervInit", comm.InitRagged, coll.Allgatherv, 0, dst, [][]T{src})
}

// Gatherv is [Allgatherv] for the root alone. Other ranks get no parts.
func Gatherv[T any](c *Comm, dst [][]T, src []T, root int) ([][]T, error) {
	dst, err := runRagged(c, coll.Gatherv, root, dst, [][]T{src}, nil)
	return dst, c.check("Gatherv", err)
}

// Igatherv starts a [Gatherv], whose result replaces *dst.
func Igatherv[T any](c *Comm, dst *[][]T, src []T, root int) Request {
	return requestRagged(c, "Igatherv", comm.StartRagged, coll.Gatherv, root, dst, [][]T{src})
}

// GathervInit prepares a persistent [Gatherv], and sets *dst to the parts that each run fills.
func GathervInit[T any](c *Comm, dst *[][]T, src []T, root int) Request {
	return requestRagged(c, "GathervInit", comm.InitRagged, coll.Gatherv, root, dst, [][]T{src})
}

// Alltoallv sends src[i] to rank i, and returns what each rank sent to this one.
// It uses dst as [Allgatherv] does. If dst is src it works in place, unless a
// length changes.
func Alltoallv[T any](c *Comm, dst, src [][]T) ([][]T, error) {
	dst, err := runRagged(c, coll.Alltoallv, 0, dst, src, nil)
	return dst, c.check("Alltoallv", err)
}

// Ialltoallv starts an [Alltoallv], whose result replaces *dst.
func Ialltoallv[T any](c *Comm, dst *[][]T, src [][]T) Request {
	return requestRagged(c, "Ialltoallv", comm.StartRagged, coll.Alltoallv, 0, dst, src)
}

// AlltoallvInit prepares a persistent [Alltoallv], and sets *dst to the parts that each run fills.
func AlltoallvInit[T any](c *Comm, dst *[][]T, src [][]T) Request {
	return requestRagged(c, "AlltoallvInit", comm.InitRagged, coll.Alltoallv, 0, dst, src)
}

// NeighborAllgatherv sends src to each of the rank's destinations, and returns
// what each of its sources sent. It uses dst as [Allgatherv] does.
func NeighborAllgatherv[T any](c *Comm, dst [][]T, src []T) ([][]T, error) {
	dst, err := runRagged(c, coll.NeighborAllgatherv, 0, dst, [][]T{src}, nil)
	return dst, c.check("NeighborAllgatherv", err)
}

// IneighborAllgatherv starts a [NeighborAllgatherv], whose result replaces *dst.
func IneighborAllgatherv[T any](c *Comm, dst *[][]T, src []T) Request {
	return requestRagged(c, "IneighborAllgatherv", comm.StartRagged, coll.NeighborAllgatherv, 0, dst, [][]T{src})
}

// NeighborAllgathervInit prepares a persistent [NeighborAllgatherv], and sets *dst to the parts that each run fills.
func NeighborAllgathervInit[T any](c *Comm, dst *[][]T, src []T) Request {
	return requestRagged(c, "NeighborAllgathervInit", comm.InitRagged, coll.NeighborAllgatherv, 0, dst, [][]T{src})
}

// NeighborAlltoallv is [NeighborAllgatherv] with a part of src for each destination.
func NeighborAlltoallv[T any](c *Comm, dst, src [][]T) ([][]T, error) {
	dst, err := runRagged(c, coll.NeighborAlltoallv, 0, dst, src, nil)
	return dst, c.check("NeighborAlltoallv", err)
}

// IneighborAlltoallv starts a [NeighborAlltoallv], whose result replaces *dst.
func IneighborAlltoallv[T any](c *Comm, dst *[][]T, src [][]T) Request {
	return requestRagged(c, "IneighborAlltoallv", comm.StartRagged, coll.NeighborAlltoallv, 0, dst, src)
}

// NeighborAlltoallvInit prepares a persistent [NeighborAlltoallv], and sets *dst to the parts that each run fills.
func NeighborAlltoallvInit[T any](c *Comm, dst *[][]T, src [][]T) Request {
	return requestRagged(c, "NeighborAlltoallvInit", comm.InitRagged, coll.NeighborAlltoallv, 0, dst, src)
}

// Scatterv returns this rank's part of root's src, in dst if that has the
// capacity. On other ranks src is ignored.
func Scatterv[T any](c *Comm, dst []T, src [][]T, root int) ([]T, error) {
	parts, err := runRagged(c, coll.Scatterv, root, [][]T{dst}, src, nil)
	return only(parts), c.check("Scatterv", err)
}

// Iscatterv starts a [Scatterv], whose result replaces *dst.
func Iscatterv[T any](c *Comm, dst *[]T, src [][]T, root int) Request {
	return requestScatterv(c, "Iscatterv", comm.StartRagged, root, dst, src)
}

// ScattervInit prepares a persistent [Scatterv], and sets *dst to the slice that each run fills.
func ScattervInit[T any](c *Comm, dst *[]T, src [][]T, root int) Request {
	return requestScatterv(c, "ScattervInit", comm.InitRagged, root, dst, src)
}

// only returns the one part of a scatter, which an intercommunicator's sending side lacks.
func only[T any](parts [][]T) []T {
	if len(parts) == 0 {
		return nil
	}
	return parts[0]
}

func runRagged[T any](c *Comm, kind coll.Kind, root int, dst, src [][]T, argErr error) ([][]T, error) {
	err := c.orNull().Exclusively(func() (err error) {
		dst, err = comm.RunRagged(c.orNull(), kind, root, dst, src, argErr)
		return err
	})
	return dst, err
}

// A raggedForm is [comm.StartRagged] or [comm.InitRagged].
type raggedForm[T any] func(c *comm.Comm, kind coll.Kind, root int, dst, src [][]T, sized func([][]T), argErr error) (progress.Request, error)

var errNilDst = errclass.Buffer.Errorf("dst is a nil pointer")

func requestRagged[T any](c *Comm, name string, form raggedForm[T], kind coll.Kind, root int, dst *[][]T, src [][]T) Request {
	var argErr error
	if dst == nil {
		if _, recvs, _ := c.orNull().Shape(kind, root); recvs > 0 {
			argErr = errNilDst
		}
		dst = new([][]T)
	}
	return c.issue(name, func(core *comm.Comm) (progress.Request, error) {
		return form(core, kind, root, *dst, src, func(parts [][]T) { *dst = parts }, argErr)
	})
}

func requestScatterv[T any](c *Comm, name string, form raggedForm[T], root int, dst *[]T, src [][]T) Request {
	var argErr error
	if dst == nil {
		dst, argErr = new([]T), errNilDst
	}
	return c.issue(name, func(core *comm.Comm) (progress.Request, error) {
		return form(core, coll.Scatterv, root, [][]T{*dst}, src, func(parts [][]T) { *dst = only(parts) }, argErr)
	})
}
