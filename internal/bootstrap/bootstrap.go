// Package bootstrap defines what a process needs from the launcher that started it.
// Packages pmi1 and pmix implement that, and package detect picks the implementation.
//
// The model is PMIx's: each rank puts values under keys of its own, all ranks fence,
// and a rank then gets the values of only those peers that it talks to.
package bootstrap

import "errors"

// ErrNotFound is the error for what neither the launcher nor a rank has published.
var ErrNotFound = errors.New("not found")

// ErrPublished is the error for a service that is published twice.
var ErrPublished = errors.New("the name is already published")

// ErrRankTaken is the error for the second process that joins as one rank.
var ErrRankTaken = errors.New("another process has joined the job as this rank already: " +
	"start each MPI program with a launch of its own (to run it alone, use mpiexec -n 1)")

// ErrNamedLibrary begins the error for a libpmix that the user has chosen, and that cannot be loaded.
var ErrNamedLibrary = errors.New("cannot load the libpmix that " + LibraryVariable + " names")

// LibraryVariable names the libpmix to load, in place of any other.
const LibraryVariable = "COVEY_LIBPMIX"

// SlurmNamespace begins the PMIx namespace of every job of Slurm's.
const SlurmNamespace = "slurm.pmix."

// Info is what a launcher tells a process about itself and its job.
type Info struct {
	Job          string // unique among the launcher's jobs
	Rank, Size   int
	AppNum       int // MPI_APPNUM; 0 if unknown
	UniverseSize int // MPI_UNIVERSE_SIZE; Size if unknown
	// BoundCPUs is how many CPUs the job's ranks on this host have between them, if the launcher
	// has bound them and says so. Otherwise it is 0.
	BoundCPUs int

	// FenceBlocksGet says that a Get waits while another goroutine is in Fence.
	FenceBlocksGet bool
	// FenceTimesOut says that a Fence may fail if the ranks enter it minutes apart.
	FenceTimesOut bool
}

// A Bootstrap is a process's connection to its launcher. It is safe from many goroutines.
type Bootstrap interface {
	// Info returns the same at every call, also after Finalize.
	Info() Info

	// Nodes numbers the ranks' hosts from 0 up, alike in all ranks, or returns
	// [ErrNotFound] if the launcher does not say. The numbers may have gaps.
	Nodes() (*Mapping, error)

	// Put stores a value under this rank's key. A key is a short word, and is put once.
	Put(key string, value []byte) error

	// Fence returns when all live ranks have called it, and makes what they put before
	// it available to Get. It need not copy those values to every host.
	Fence() error

	// Get returns what a rank put before the last Fence, or [ErrNotFound] if the rank
	// died first. Asking for a key that a live rank has not put may block.
	Get(rank int, key string) ([]byte, error)

	NameService

	// Abort asks the launcher to end the job with an exit status. It waits for no other
	// call, and the caller then exits.
	Abort(status int)

	// Finalize tells the launcher that this rank may exit, and disconnects.
	Finalize() error
}

// A NameService maps service names to port names, for MPI_Publish_name and its relatives.
// The launcher decides which other jobs see a name.
type NameService interface {
	// Publish fails if the service is published already.
	Publish(service, port string) error
	// Lookup does not wait for the service: it returns [ErrNotFound].
	Lookup(service string) (port string, err error)
	// Unpublish returns [ErrNotFound] if the service is not published.
	Unpublish(service string) error
}

// A RawAborter is a Bootstrap that C can abort with one write, when Go cannot run.
type RawAborter interface {
	// AbortRequest returns the descriptor to write to, and a printf format for the exit status.
	AbortRequest() (fd int, format string)
}
