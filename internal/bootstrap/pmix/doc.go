// Package pmix is the [bootstrap.Bootstrap] of launchers that offer PMIx, such as
// srun --mpi=pmix and Open MPI's mpirun. PMIx fixes a library's interface and no protocol,
// so the package loads libpmix at run time, and needs cgo for that. Building it
// needs neither that library nor its headers.
//
//	abi.h       the part of PMIx's ABI that is used
//	library.c   loading, and the calls that take PMIx's structures
//	library.go  the same calls in Go's types: the one file with cgo
//	search.go   which libpmix is loaded
//	client.go   values, fences and names
//	job.go      what the launcher says about the job
//	slurm.go    when Slurm's fences are barriers
//
// The C library's engine and covey-helper import it. Package mpi must not.
package pmix
