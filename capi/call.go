package capi

import (
	"sync/atomic"
	"unsafe"

	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/observe/place"
)

// A Procedure describes one C function.
type Procedure struct {
	Name    string
	Params  string // their names, separated by spaces
	Anytime bool   // may be called while MPI is not initialised
	Large   bool
	Run     func(*Frame) // nil if it is not built
}

// Libc is what the procedures need from the C side of the process.
type Libc interface {
	Call(function uintptr, arguments [6]uintptr) int
	Environ() []string
	Flush()
	Thread() uintptr
	Frame() uintptr
	Reduce(format, operation int, dst, left, right []byte)
}

// Shared mirrors the engine's part of struct covey_shared.
type Shared struct {
	forkTable              atomic.Uintptr
	initialized, finalized atomic.Int32
	worldRank, worldSize   atomic.Int32
	leaveAtExit            atomic.Int32
	interrupted            atomic.Int32
	abortFD                atomic.Int32
	abortFormat            [32]byte
	typeSizes              [256]uint8
	shortcuts              atomic.Uintptr
}

var (
	procedures []Procedure
	libc       Libc
	shared     *Shared
)

// Bind gives the package its generated table and its way back into C.
func Bind(table []Procedure, c Libc) {
	procedures, libc = table, c
	place.Use(callers{})
}

// Attach receives the shell's [Shared], before any call.
func Attach(state unsafe.Pointer) { shared = (*Shared)(state) }

// A Frame mirrors struct covey_frame.
type Frame struct {
	arguments *[16]int // only as many as the procedure has
	caller    Address
	procedure int32

	code    int32
	handler Address
	object  Handle
	heard   int32
}

// A Call is a frame on its way through the glue.
type Call struct {
	*Frame
	Err    error   // the first thing wrong
	target *Object // whose handler hears of it
}

// The shell's own requests, as numbered in bridge.h.
const (
	nullArgument = -1 - iota
	numberRequest
	findNumbered
	exiting
	newThread
)

// Serve carries out the call that the [Frame] at frame describes.
func Serve(frame unsafe.Pointer) {
	f := (*Frame)(frame)
	if f.procedure < 0 {
		serveShell(f)
		return
	}
	p := &procedures[f.procedure]
	switch {
	case p.Run == nil:
		f.raise(p.Name, nil, errclass.UnsupportedOperation.Errorf("not built in this version of Covey"))
	case users.Load() == 0 && !p.Anytime:
		f.raise(p.Name, nil, notRunning())
	case recorder.Load() != nil:
		f.runTraced(p)
	default:
		p.Run(f)
	}
}

func serveShell(f *Frame) {
	first, second := f.arguments[0], Address(f.arguments[1])
	switch f.procedure {
	case nullArgument:
		f.raise(Address(first).text(), nil, errclass.Arg.Errorf("%s: null pointer", second.text()))
	case numberRequest:
		*at[int32](second) = requestNumbers.number(Handle(first))
	case findNumbered:
		*at[Handle](second) = requestNumbers.find(int32(first))
	case newThread:
		attachThread(first)
	case exiting:
		if users.Load() == 0 { // Otherwise the program has not finalised, and the launcher says so.
			if err := leave(); err != nil {
				f.raise("exit", nil, err)
			}
		}
	}
}

// call calls the C function at a, with at most six arguments. A Go pointer that
// is converted to uintptr in the argument list stays valid for the call.
//
//go:uintptrescapes
func (a Address) call(arguments ...uintptr) int {
	var words [6]uintptr
	copy(words[:], arguments)
	return libc.Call(uintptr(a), words)
}
