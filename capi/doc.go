// Package capi is the C face of Covey: MPI 5.0 with the standard ABI. It is
// plain Go. Its functions are exported only for the generated glue.
//
// A C call goes through
//
//	shell/   libmpi_abi, in C: widens the arguments, loads the engine at first need
//	bridge/  the one cgo package, whose entry point leads to [Serve]
//	glue     generated: decodes and checks each argument
//	capi     the procedure, which converts and calls down
//
// gen/ writes mpi.h, the C symbols and the glue into build/, from the
// prototypes in table/, the constants in abi/ and the signatures in this package.
//
// # Files
//
// The machinery that all procedures use is in
//
//	call*.go     one call: its frame, arguments, addresses, place and trace
//	handle*.go   handles, and the tables that find their objects
//	error_*.go   how an error reaches its handler; codes; the handlers
//	job.go       joining and leaving the job
//
// Every other file holds the procedures of the topic that it is named after.
//
// # Adding a procedure
//
// Find its line in table/, write the function, and run make. MPI_Comm_rank is
// CommRank, and MPI_T_cvar_read is TCvarRead:
//
//	func CommRank(c *Comm, rank OutInt) { rank.Set(c.core.Rank()) }
//
// The function may return an error, which goes to the error handler of its
// first communicator, window, file or session; [Object.raise] chooses another.
// The message gets the procedure's name. The same function serves the
// large-count form, unless one with the suffix C exists.
//
// Its parameters take the C ones in order, and their types say how:
//
//	int, bool      an integer of any width
//	Count          an int that must not be negative
//	string         a C string, which must not be null
//	Address        any pointer or callback, unchecked
//	Handle         any handle, unchecked
//	*Comm, ...     the object behind a valid handle; a null *Info is nil, and empty
//	Buffer         three parameters: an address, a count and a committed datatype
//	OutInt         a pointer to an integer of any width; OptionalInt may be null
//	OutHandle      a pointer to a handle; OutAddress is one to a pointer
//	OutString      room for a string
//	OutStatus      a status, or MPI_STATUS_IGNORE
//	*Status        a status that must be there
//	OutRequest     a pointer to a request; see [Hooks] for one with extras
//	Ints, Handles  an array, checked once its length is known
//	Large          no parameter: whether the large-count form was called
//
// Any method (*Call).AsX(Param...) adds the type X, or *X, to this list.
//
// In the table, "int|Count" is a type that widens in the large-count form,
// "large" gives such a form to a procedure in which nothing widens, "anytime"
// allows calls outside MPI_Init and MPI_Finalize, and "type" marks a callback's
// type. A name may start with MPIX_, and a line that ends in "= Type_size" is another
// name for that procedure. Procedures written in C are in shell/local.h.
//
// The flags "nonblocking", "persistent" and "split" give a line the procedures
// such as MPI_Ibcast, MPI_Bcast_init and MPI_File_read_all_begin. One function
// serves them all, and its last parameter, a [Form] or [FileForm], tells them apart.
//
// # Addresses
//
// Addresses stay integers until they are known to be real, because the Go
// runtime dies on finding a small value such as MPI_IN_PLACE in a pointer.
package capi
