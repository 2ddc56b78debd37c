// Package spec describes MPI's interface, well enough to generate its bindings.
// The files in table/ list the procedures and callbacks, and package abi has the
// constants of the standard ABI.
//
// # A line of the table
//
// A line is a C prototype without the prefix MPI_, and then flags. With no result
// type it returns an error code. "int|Count" is a type that widens in the
// large-count form. A name may start with MPIX_.
//
//	large        has a large-count form, although no type widens
//	nonblocking  also gives a procedure such as MPI_Ibcast
//	persistent   also gives one such as MPI_Bcast_init
//	split        also gives one such as MPI_File_read_all_begin
//	anytime      may be called while MPI is not initialised
//	type         is the type of a callback
//	conly        has no Fortran binding
//	fonly        has no C binding
//	nonabi       is no part of the standard ABI
//	mpi1         is not in mpi_f08, and its attributes and states are default INTEGERs
//	noierror     has no ierror in Fortran
//	= Type_size  is another name for that procedure
//
// # A parameter
//
// A colon after a parameter adds what its C type does not say:
//
//	Waitsome(int incount, Request array_of_requests[]: inout [incount], int *outcount: +UNDEFINED, ...
//
//	rank, tag, ...  its [Kind]
//	in, out, inout  its [Direction]
//	[n]             its [Length] in each dimension; for a buffer, the number of blocks
//	+ANY_TAG        a sentinel that it accepts or returns, besides the constants of its kind
//	count=1         the elements in each block of a buffer
//	filled=n        how many elements the call sets, if not all
//	if=flag         it is set only if that flag is true
//	at=root         it is significant only at the rank that this parameter names
//	unless=op       it is ignored if that parameter is MPI_NO_OP or MPI_IN_PLACE
//	async           MPI may use it after the call returns
//	stripped        in Fortran its leading blanks do not count either
//	conly           it is absent in Fortran
//	name=x          its name in the standard, and so its keyword in Fortran
//
// # Defaults
//
// defaults.txt has the same notation, for parameters by type and name. There "int"
// is any integer type. Words in the table override those, and naming a kind
// discards them all. Beyond that:
//
//   - Handles, statuses, strings, callbacks and enums have the kind of their C type.
//   - Values, callbacks and pointers to const are in. Other pointers are out.
//   - A pointer with no length points at one element, and a string that is in ends with a null.
//   - A buffer's count, displacements and datatype are the next such parameters. Arrays among
//     them have one element for each block. Those of no other buffer share its "at" and "unless".
//   - Buffers and arrays are async in a procedure that makes a request or begins a split collective.
package spec
