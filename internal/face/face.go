// Package face lets this module's tests and mpitest make a communicator of
// package mpi, which exports no way to do so.
package face

import "github.com/covey-mpi/covey/internal/engine"

// World returns the *mpi.Comm of all ranks of e's job. Package mpi sets it.
var World func(e *engine.Engine) any
