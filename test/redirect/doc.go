// Package redirect tests that the launcher runs programs that were built for another MPI on
// Covey, refuses those that it cannot, and leaves all others as they are.
//
// Most tests link against a small stand-in for the vendor's library. They need the C
// libraries, from "make" with COVEY_TEST_PREFIX set to its build directory, and
// some need further tools. They skip without these. With -strict a skip is a failure.
package redirect
