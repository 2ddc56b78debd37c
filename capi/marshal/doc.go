// Package marshal turns the arguments of a C call into Go values, and its error
// into a call of an error handler. It holds the objects that procedures of
// several topics share, and the tables that find them by handle.
//
// Addresses stay integers until they are known to be real, because the Go
// runtime dies on finding a small value such as MPI_IN_PLACE in a pointer.
package marshal
