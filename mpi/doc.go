// Package mpi is the Message Passing Interface for Go programs.
//
// A job is several copies of one program, its ranks, which share nothing and talk
// through a communicator:
//
//	func main() { mpi.Main(run) }
//
//	func run(c *mpi.Comm) error {
//		total, err := mpi.AllreduceValue(c, c.Rank(), mpi.Sum)
//		fmt.Println("rank", c.Rank(), "of", c.Size(), "sees", total)
//		return err
//	}
//
// Start it with "covey run -n 4 .", or test it with package mpitest. [Run] is the form
// of [Main] that takes a context and never exits.
//
// # Names
//
// Calls have MPI's names, so that textbooks translate. Those that involve an
// element type are generic functions, and the rest are methods of [Comm]. Slices
// carry their own counts and types.
//
//	Send, Recv, Bcast ...    wait until the buffer is the caller's again
//	Isend, Irecv, Ibcast ... start the operation and return a [Request]
//	SendInit, RecvInit ...   return a persistent request, to start many times
//	SendValue, RecvValue ... carry one value
//	SendObject ...           serialise a value that holds pointers
//
// # Data
//
// The elements of a slice may be of any type without pointers, structs and arrays
// included, and travel as their bytes. Sender and receiver must agree on the type,
// except that bytes match anything. Data that are not contiguous are described by
// a [Layout].
//
// # Order
//
// Messages from one rank that one receive could accept arrive in the order they
// were sent. All ranks call the collectives of a communicator in the same order,
// and one at a time: if two goroutines are in them at once, they and all later ones
// fail with [ErrComm], on every rank. Everything else is safe from many goroutines.
//
// # Errors
//
// A failed call returns an [*OpError], which answers [errors.Is] with one of this
// package's Err values. Calls that return a request report their errors when it
// is waited for. A collective that one rank refuses for a bad argument also fails
// on the ranks that wait for it, so one rank cannot repeat it alone.
//
// # Examples
//
// In the examples, runJob(4, f) stands for mpi.Main(f) under "covey run -n 4".
package mpi
