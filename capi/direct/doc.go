// Package direct holds the fast paths of C procedures. The shell calls them on
// the C stack, without cgo, and the Go runtime does not know that they run.
//
// # Adding a fast path
//
// Write a function with the procedure's Go name, and run make. Send serves
// MPI_Send and MPI_Send_c, unless there is a SendC. Ibcast, not Bcast, serves
// MPI_Ibcast. The function has one parameter for each of C's, in order, and
// none has been checked:
//
//	int, bool                        an integer of any width
//	marshal.Handle, marshal.Address  a handle; a pointer
//	marshal.OutInt, marshal.Ints     a pointer to integers, whose width depends on the form
//	*int, *marshal.Handle, ...       an argument that the function may replace before a [Miss]
//
// It finds objects with Find in marshal.Comms, Datatypes, Ops and Wins, calls
// internal/core, and returns a [Result]. For anything unusual, errors included,
// it returns [Miss] and leaves the call to the procedure in proc/.
//
// # What a fast path may do
//
// It has no goroutine. So it must not allocate, store a Go pointer, panic, defer,
// or call a function value or an interface's method. A divisor must be known not
// to be 0, and a shift count must be unsigned. It may follow Go pointers to
// objects that stay reachable from elsewhere, since the collector does not scan
// its stack. Copies and comparisons of memory are fine.
//
// The Makefile compiles the packages in DIRECT_PACKAGES with every function
// nosplit and without bounds checks. The linker limits a chain of nosplit frames
// to 800 bytes. A function that no fast path uses can keep its stack check with
// the directive //direct:never, and one that calls itself does so anyway.
//
// A function of another package must be inlined, or need no bounds check and
// be marked //direct:nosplit, or in capi //go:nosplit. To have a package's methods
// inlined, import it, if only as _. After linking, gen/directcheck disassembles
// all that the fast paths can reach, and fails the build if any of it needs
// the runtime.
//
// # When the shell calls one
//
// MPI is initialised, neither tracing nor checking is on, and the thread has
// called the engine before and is not in it now. If the procedure takes an
// MPI_Op, the thread's floating-point modes are the default ones.
//
// A function with the directive //direct:readonly changes nothing but its results, and
// takes no lock. The shell calls it whenever MPI is initialised: on any thread, under
// tracing and checking, in a signal handler that has interrupted the engine, and in a
// forked child. A miss still goes through cgo, so it should miss only on an error.
package direct
