package direct

import "github.com/covey-mpi/covey/internal/core"

// A Result tells the shell how to go on. C knows it as enum covey_result.
type Result = core.Result

const (
	// Miss has the shell make the call through cgo, with the arguments as they are now.
	Miss = core.Miss
	// Done has it return MPI_SUCCESS.
	Done = core.Done
	// Wake is Done, after a call through cgo in which the engine rings the doorbells that it owes.
	Wake = core.Wake
)
