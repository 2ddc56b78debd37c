package mpi

import (
	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/datatype"
)

// Reduce combines the ranks' src, element by element, in root's dst. On other
// ranks dst is ignored. The root works in place if dst is src.
func Reduce[T any](c *Comm, dst, src []T, op Op[T], root int) error {
	return reducing(new(collective), c, coll.Reduce, dst, src, op, root).run(c, "Reduce")
}

// Ireduce starts a [Reduce].
func Ireduce[T any](c *Comm, dst, src []T, op Op[T], root int) Request {
	return reducing(new(collective), c, coll.Reduce, dst, src, op, root).start(c, "Ireduce")
}

// ReduceInit prepares a persistent [Reduce].
func ReduceInit[T any](c *Comm, dst, src []T, op Op[T], root int) Request {
	return reducing(new(collective), c, coll.Reduce, dst, src, op, root).persist(c, "ReduceInit")
}

// Allreduce combines the ranks' src, element by element, in every rank's dst.
// It works in place if dst is src.
func Allreduce[T any](c *Comm, dst, src []T, op Op[T]) error {
	return reducing(new(collective), c, coll.Allreduce, dst, src, op, 0).run(c, "Allreduce")
}

// Iallreduce starts an [Allreduce].
func Iallreduce[T any](c *Comm, dst, src []T, op Op[T]) Request {
	return reducing(new(collective), c, coll.Allreduce, dst, src, op, 0).start(c, "Iallreduce")
}

// AllreduceInit prepares a persistent [Allreduce].
func AllreduceInit[T any](c *Comm, dst, src []T, op Op[T]) Request {
	return reducing(new(collective), c, coll.Allreduce, dst, src, op, 0).persist(c, "AllreduceInit")
}

// Scan combines in dst the src of the ranks up to and including this one. It
// works in place if dst is src.
func Scan[T any](c *Comm, dst, src []T, op Op[T]) error {
	return reducing(new(collective), c, coll.Scan, dst, src, op, 0).run(c, "Scan")
}

// Iscan starts a [Scan].
func Iscan[T any](c *Comm, dst, src []T, op Op[T]) Request {
	return reducing(new(collective), c, coll.Scan, dst, src, op, 0).start(c, "Iscan")
}

// ScanInit prepares a persistent [Scan].
func ScanInit[T any](c *Comm, dst, src []T, op Op[T]) Request {
	return reducing(new(collective), c, coll.Scan, dst, src, op, 0).persist(c, "ScanInit")
}

// Exscan combines in dst the src of the ranks below this one, and leaves rank 0's
// dst alone. It works in place if dst is src.
func Exscan[T any](c *Comm, dst, src []T, op Op[T]) error {
	return reducing(new(collective), c, coll.Exscan, dst, src, op, 0).run(c, "Exscan")
}

// Iexscan starts an [Exscan].
func Iexscan[T any](c *Comm, dst, src []T, op Op[T]) Request {
	return reducing(new(collective), c, coll.Exscan, dst, src, op, 0).start(c, "Iexscan")
}

// ExscanInit prepares a persistent [Exscan].
func ExscanInit[T any](c *Comm, dst, src []T, op Op[T]) Request {
	return reducing(new(collective), c, coll.Exscan, dst, src, op, 0).persist(c, "ExscanInit")
}

// ReduceScatterBlock combines the ranks' src, and puts an equal part of the
// result in each rank's dst. It works in place if dst is the start of src, or all
// of it; the rest of src is then overwritten with anything.
func ReduceScatterBlock[T any](c *Comm, dst, src []T, op Op[T]) error {
	return reducing(new(collective), c, coll.ReduceScatterBlock, dst, src, op, 0).run(c, "ReduceScatterBlock")
}

// IreduceScatterBlock starts a [ReduceScatterBlock].
func IreduceScatterBlock[T any](c *Comm, dst, src []T, op Op[T]) Request {
	return reducing(new(collective), c, coll.ReduceScatterBlock, dst, src, op, 0).start(c, "IreduceScatterBlock")
}

// ReduceScatterBlockInit prepares a persistent [ReduceScatterBlock].
func ReduceScatterBlockInit[T any](c *Comm, dst, src []T, op Op[T]) Request {
	return reducing(new(collective), c, coll.ReduceScatterBlock, dst, src, op, 0).persist(c, "ReduceScatterBlockInit")
}

// ReduceScatter is [ReduceScatterBlock] for parts of any lengths: each is as long
// as its rank's dst. It works in place if dst is the start of src.
func ReduceScatter[T any](c *Comm, dst, src []T, op Op[T]) error {
	s, core := reduceScattering(dst, src, op), c.orNull()
	return c.check("ReduceScatter", core.Exclusively(func() error { return s.Run(core) }))
}

// IreduceScatter starts a [ReduceScatter].
func IreduceScatter[T any](c *Comm, dst, src []T, op Op[T]) Request {
	return c.issue("IreduceScatter", reduceScattering(dst, src, op).Start)
}

// ReduceScatterInit prepares a persistent [ReduceScatter]. It waits for the other
// ranks, to learn their lengths.
func ReduceScatterInit[T any](c *Comm, dst, src []T, op Op[T]) Request {
	return c.issue("ReduceScatterInit", reduceScattering(dst, src, op).Init)
}

func reduceScattering[T any](dst, src []T, op Op[T]) (s comm.ReduceScatter) {
	if s.Dst, s.Err = datatype.Slice(dst); s.Err == nil {
		s.Src, s.Elements = datatype.Beside(s.Dst, src), elementsOf(dst)
		s.Op, s.Err = op.resolve()
	}
	return s
}
