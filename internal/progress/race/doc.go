// Package race shows Go's race detector the mistakes that are particular to MPI. Without
// the detector it does nothing.
//
// The detector finds no race within a goroutine, and the engine's lock orders most others. So
// a pending operation accesses its buffers, for the detector's eyes only, on a goroutine of its
// own. The program is ordered after that once it has learnt that the operation is complete.
package race

import "github.com/covey-mpi/covey/internal/datatype"

// Buffers are those of one operation.
type Buffers struct {
	Read, Written []datatype.Buffer
	// MayBeInPlace says that the operation may turn out to write what it reads.
	MayBeInPlace bool
}
