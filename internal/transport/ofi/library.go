package ofi

import "errors"

// Load loads libfabric from a file, for a job of so many ranks. It is nil unless the program
// imports package libfabric, which needs cgo.
var Load func(file string, ranks int) (Library, error)

// A Library is libfabric.
type Library interface {
	// Version is the library's release, as in "1.17".
	Version() string
	// Devices lists what has reliable datagram endpoints with messages and remote memory.
	// An empty provider means all of them.
	Devices(provider string) ([]Device, error)
	// Open opens an endpoint, with room for so many peers and operations. It has atomics
	// only if they are asked for and the provider has them.
	Open(d Device, peers, operations int, atomics bool) (Endpoint, error)
}

// ErrAgain says that the provider has no room now, and needs a call of Complete.
var ErrAgain = errors.New("the provider is busy")

// An Endpoint is a reliable datagram endpoint, with its address vector and its completion
// queue. It takes one call at a time, and no call blocks.
type Endpoint interface {
	// Name returns what a peer inserts to reach this endpoint.
	Name() []byte
	Insert(name []byte) (Address, error)
	HasAtomics() bool

	Register(data []byte, use Use) (Region, error)
	Deregister(Region)

	// Inject sends at most Device.InjectSize bytes. It keeps no reference, and has no completion.
	Inject(to Address, data []byte) error
	// Post starts an operation. Its buffer is in use until its completion.
	Post(op *Operation) error
	// Complete advances the provider, and returns some completions, valid until the next call.
	Complete() ([]Completion, error)

	// WaitDescriptor returns a descriptor that becomes readable when Complete has work, or -1.
	WaitDescriptor() int
	// TryWait reports whether it is now safe to wait on that descriptor.
	TryWait() bool

	// Close also deregisters all memory.
	Close() error
}

// An Address is a peer in an endpoint's address vector.
type Address uint64

// A Use is what memory is registered for. Memory that is only read may be read-only.
type Use uint8

// The uses.
const (
	Slots       Use = iota // any operation of this endpoint
	Source                 // its writes
	Destination            // its reads
	PeersRead
	PeersReadAndWrite
)

// A Region is registered memory.
type Region struct {
	Handle, Descriptor uintptr
	Key                uint64
}

// An Opcode says what an operation does.
type Opcode uint8

// The opcodes. A write is complete once its target can see the bytes. The buffer of an atomic
// has three 64-bit words: the operand, what to compare with, and room for the result.
const (
	Send Opcode = iota
	Receive
	Read
	Write
	FetchAdd
	CompareAndSwap
)

// An Operation is a request to the provider.
type Operation struct {
	Opcode Opcode
	// ID is below the number given to Open, and unique among the operations in flight.
	ID         int
	Buffer     []byte
	Descriptor uintptr // of the region that holds Buffer, if the provider needs one
	Peer       Address
	// Target and Key name the remote memory.
	Target, Key uint64
}

// A Completion reports the end of an operation.
type Completion struct {
	ID     int // or -1, for an error of the whole endpoint or of an Inject
	Length int // of a received message
	Err    error
}
