package timers

import "unsafe"

// These types mirror the first fields of the runtime's, in time.go, chan.go and runtime2.go.
// Each pointer is a number here, so the collector never sees one that is stale.
type (
	// A timeTimer is what a *time.Timer points to.
	timeTimer struct {
		_ uintptr
		_ bool
		timer
	}
	timer struct {
		_              uintptr
		_, state       uint8
		isChan, isFake bool
		blocked, _     uint32
		when, _        int64
		_              uintptr
		argType, arg   uintptr // a channel or, for time.AfterFunc, a func()
		_              uintptr
		heap           uintptr
	}
	// A timerHeap is the timers of one P. The runtime never frees it.
	timerHeap struct{ _, entries, length uintptr }
	heapEntry struct {
		timer uintptr
		_     int64
	}
	channel struct {
		_         [3]uintptr
		_         [2]uint32
		_         [4]uintptr
		receivers uintptr
	}
	receiver struct{ goroutine, next uintptr }
	// A goroutine has its number in one of these words.
	goroutine [32]uint64
)

const (
	stopped       = 1 << 2 // in a timer's state
	heapEntrySize = unsafe.Sizeof(heapEntry{})
)

// peek copies a T, which must hold no pointers, from any address. That changes nothing, so the
// worst outcomes are a wrong value and a fault, which [Pending] recovers from.
//
//go:norace
//go:nocheckptr
func peek[T any](address uintptr) T { return **(**T)(unsafe.Pointer(&address)) }
