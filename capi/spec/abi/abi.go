// Package abi holds the constants and the status layout of MPI 5.0's standard
// ABI, under their C names. The constants of mpi.h are generated from this
// source: "abi:cast" gives a group's C type, and "abi:enum" makes it an enum.
package abi

// A Status is an MPI_Status. The standard fixes its size and first three fields.
type Status struct {
	Source, Tag, Error int32

	Cancelled int32
	size      [2]uint32 // an MPI_Status is aligned to 4 bytes only
	_         [2]int32
}

// Size returns the number of packed bytes that s reports.
func (s *Status) Size() int { return int(s.size[0]) | int(s.size[1])<<32 }

// SetSize sets the number of packed bytes that s reports.
func (s *Status) SetSize(n int) { s.size = [2]uint32{uint32(n), uint32(n >> 32)} }
