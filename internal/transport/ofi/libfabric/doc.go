// Package libfabric loads the system's libfabric at run time, and gives it to package ofi.
// Importing it is all that a program does. It is empty without cgo, and on systems other than Linux.
package libfabric
