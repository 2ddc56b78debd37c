package direct

// A Result tells the shell how to go on. It mirrors enum covey_result.
type Result int

const (
	// Miss has the shell make the call through cgo, with the arguments as they are now.
	Miss Result = iota
	// Done has it return MPI_SUCCESS.
	Done
	// Wake is Done, after a call through cgo in which the engine rings the doorbells that it owes.
	Wake
)
