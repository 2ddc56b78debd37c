// Package ctest tests the installed C interface as its users meet it. Run it
// with "make test-c".
//
// Each C file in testdata is a test: it is built with mpicc, run on the number
// of ranks that its "ranks:" comment gives, and must exit with status 0. A
// "flags:" comment adds compiler flags. The programs in testdata/special have
// Go tests of their own.
package ctest
