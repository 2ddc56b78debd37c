// Package spec describes MPI's C interface. The files in table/ list its
// procedures and callbacks, and package abi has the constants of the standard ABI.
//
// In the table, "int|Count" is a type that widens in the large-count form,
// "large" gives such a form to a procedure in which nothing widens, "anytime"
// allows calls outside MPI_Init and MPI_Finalize, and "type" marks a callback's
// type. A name may start with MPIX_, and a line that ends in "= Type_size" is another
// name for that procedure.
//
// The flags "nonblocking", "persistent" and "split" give a line the procedures
// such as MPI_Ibcast, MPI_Bcast_init and MPI_File_read_all_begin.
package spec
