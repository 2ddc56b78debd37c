package capi

import "github.com/covey-mpi/covey/internal/coll"

// Reduce is MPI_Reduce.
func Reduce(r Reduction, count Count, o Operation, root int, c *Comm) error {
	return new(collective).reducing(c, coll.Reduce, r, count, count, o, root).run(c)
}

// Ireduce is MPI_Ireduce.
func Ireduce(r Reduction, count Count, o Operation, root int, c *Comm, out OutRequest) error {
	return new(collective).reducing(c, coll.Reduce, r, count, count, o, root).start(c, out)
}

// ReduceInit is MPI_Reduce_init.
func ReduceInit(r Reduction, count Count, o Operation, root int, c *Comm, _ *Info, out OutRequest) error {
	return new(collective).reducing(c, coll.Reduce, r, count, count, o, root).persist(c, out)
}

// Allreduce is MPI_Allreduce.
func Allreduce(r Reduction, count Count, o Operation, c *Comm) error {
	return new(collective).reducing(c, coll.Allreduce, r, count, count, o, 0).run(c)
}

// Iallreduce is MPI_Iallreduce.
func Iallreduce(r Reduction, count Count, o Operation, c *Comm, out OutRequest) error {
	return new(collective).reducing(c, coll.Allreduce, r, count, count, o, 0).start(c, out)
}

// AllreduceInit is MPI_Allreduce_init.
func AllreduceInit(r Reduction, count Count, o Operation, c *Comm, _ *Info, out OutRequest) error {
	return new(collective).reducing(c, coll.Allreduce, r, count, count, o, 0).persist(c, out)
}

// Scan is MPI_Scan.
func Scan(r Reduction, count Count, o Operation, c *Comm) error {
	return new(collective).reducing(c, coll.Scan, r, count, count, o, 0).run(c)
}

// Iscan is MPI_Iscan.
func Iscan(r Reduction, count Count, o Operation, c *Comm, out OutRequest) error {
	return new(collective).reducing(c, coll.Scan, r, count, count, o, 0).start(c, out)
}

// ScanInit is MPI_Scan_init.
func ScanInit(r Reduction, count Count, o Operation, c *Comm, _ *Info, out OutRequest) error {
	return new(collective).reducing(c, coll.Scan, r, count, count, o, 0).persist(c, out)
}

// Exscan is MPI_Exscan.
func Exscan(r Reduction, count Count, o Operation, c *Comm) error {
	return new(collective).reducing(c, coll.Exscan, r, count, count, o, 0).run(c)
}

// Iexscan is MPI_Iexscan.
func Iexscan(r Reduction, count Count, o Operation, c *Comm, out OutRequest) error {
	return new(collective).reducing(c, coll.Exscan, r, count, count, o, 0).start(c, out)
}

// ExscanInit is MPI_Exscan_init.
func ExscanInit(r Reduction, count Count, o Operation, c *Comm, _ *Info, out OutRequest) error {
	return new(collective).reducing(c, coll.Exscan, r, count, count, o, 0).persist(c, out)
}

// ReduceScatterBlock is MPI_Reduce_scatter_block.
func ReduceScatterBlock(r Reduction, count Count, o Operation, c *Comm) error {
	return new(collective).reducing(c, coll.ReduceScatterBlock, r, count*c.core.Size(), count, o, 0).run(c)
}

// IreduceScatterBlock is MPI_Ireduce_scatter_block.
func IreduceScatterBlock(r Reduction, count Count, o Operation, c *Comm, out OutRequest) error {
	return new(collective).reducing(c, coll.ReduceScatterBlock, r, count*c.core.Size(), count, o, 0).start(c, out)
}

// ReduceScatterBlockInit is MPI_Reduce_scatter_block_init.
func ReduceScatterBlockInit(r Reduction, count Count, o Operation, c *Comm, _ *Info, out OutRequest) error {
	return new(collective).reducing(c, coll.ReduceScatterBlock, r, count*c.core.Size(), count, o, 0).persist(c, out)
}

// ReduceScatter is MPI_Reduce_scatter.
func ReduceScatter(r Reduction, counts Ints, o Operation, c *Comm) error {
	return new(collective).scattering(c, r, counts, o).run(c)
}

// IreduceScatter is MPI_Ireduce_scatter.
func IreduceScatter(r Reduction, counts Ints, o Operation, c *Comm, out OutRequest) error {
	return new(collective).scattering(c, r, counts, o).start(c, out)
}

// ReduceScatterInit is MPI_Reduce_scatter_init.
func ReduceScatterInit(r Reduction, counts Ints, o Operation, c *Comm, _ *Info, out OutRequest) error {
	return new(collective).scattering(c, r, counts, o).persist(c, out)
}
