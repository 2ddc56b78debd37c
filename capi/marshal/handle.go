package marshal

import "sync/atomic"

// A Handle names an object to C. A predefined one is a number below 1024. Any
// other holds a kind, a generation and an index, in 31 bits so that it fits an
// int. The first two catch a handle of the wrong type, or one that was freed.
type Handle uintptr

const (
	firstIndex     = 1024
	indexBits      = 22
	generationBits = 4
	indexMask      = 1<<indexBits - 1
	generationMask = (1<<generationBits - 1) << indexBits
)

// A HandleKind tells the tables' handles apart. There is room for 15, below the
// bit that marks a [core.Handle].
type HandleKind Handle

// The kinds of handles.
const (
	CommKind HandleKind = (iota + 1) << (indexBits + generationBits)
	GroupKind
	DatatypeKind
	OpKind
	RequestKind
	MessageKind
	InfoKind
	ErrhandlerKind
	KeyvalKind
	WinKind
	FileKind
	SessionKind
	CvarKind
	PvarKind
	PvarSessionKind
)

// Predefined reports whether h is one of the ABI's constants.
func (h Handle) Predefined() bool { return h < firstIndex }

// AsHandle decodes any handle.
func (c *Call) AsHandle(p Param) Handle { return Handle(c.AsInt(p)) }

// An OutHandle points at a handle.
type OutHandle struct{ Address Address }

// AsOutHandle decodes a pointer to a handle.
func (c *Call) AsOutHandle(p Param) OutHandle { return OutHandle{c.AsRealAddress(p)} }

// Get returns the handle, for a parameter that goes both ways.
func (o OutHandle) Get() Handle { return *At[Handle](o.Address) }

// Set stores h.
func (o OutHandle) Set(h Handle) { *At[Handle](o.Address) = h }

// Handles is an array of handles.
type Handles struct{ array }

// AsHandles decodes an array of handles.
func (c *Call) AsHandles(p Param) Handles { return Handles{array{c.AsAddress(p), p}} }

// Slice returns the first n handles, in place.
func (s Handles) Slice(n int) ([]Handle, error) {
	if err := s.Check(n); err != nil {
		return nil, err
	}
	return SliceAt[Handle](s.Address, n), nil
}

// An Object is the part of a communicator, datatype, window, file or session
// that holds its handle, its error handler and its attributes.
type Object struct {
	Handle     Handle
	Kind       HandleKind
	errhandler atomic.Pointer[Errhandler] // nil until one is set or inherited
	attributes []attribute                // guarded by attributeLock
}
