//go:build race

package race

import (
	"runtime"
	"unsafe"

	"github.com/covey-mpi/covey/internal/datatype"
)

// Enabled says that the program was built with -race.
const Enabled = true

// A Point is a place in the detector's order. The zero value is ready for use.
type Point struct {
	_        byte
	followed chan struct{}
}

// Follow orders the caller after all that was shown at p.
func (p *Point) Follow() {
	if runtime.RaceAcquire(unsafe.Pointer(p)); p.followed != nil {
		close(p.followed)
		p.followed = nil
	}
}

// CollectiveCall races with any other on p that is not ordered with it. Reports show its
// name, since they leave out only the innermost caller.
//
//go:noinline
func (p *Point) CollectiveCall() { p.write() }

//go:noinline
func (p *Point) write() { runtime.RaceWrite(unsafe.Pointer(p)) }

// ShowReads shows reads that come after the caller's past, and before only what follows p.
func (p *Point) ShowReads(buffers []datatype.Buffer) {
	if len(buffers) > 0 {
		unordered(func() { pendingOperationReadsBuffer(buffers) }, p)
	}
}

// ShowWrites is [Point.ShowReads] for writes.
func (p *Point) ShowWrites(buffers []datatype.Buffer) {
	if len(buffers) > 0 {
		unordered(func() { pendingOperationWritesBuffer(buffers) }, p)
	}
}

// The detector may forget a goroutine that has ended. So one stays until its Point is followed,
// unless too many do.
var staying = make(chan struct{}, 256)

func unordered(access func(), p *Point) {
	if p.followed == nil {
		p.followed = make(chan struct{})
	}
	done, followed := make(chan struct{}), p.followed
	go func() {
		access()
		runtime.RaceReleaseMerge(unsafe.Pointer(p))
		close(done)
		runtime.RaceDisable()
		defer runtime.RaceEnable()
		select {
		case staying <- struct{}{}:
			<-followed
			<-staying
		default:
		}
	}()
	runtime.RaceDisable()
	<-done
	runtime.RaceEnable()
}

// The next two are named for the detector's reports. A buffer's runs lie within its memory.

func pendingOperationReadsBuffer(buffers []datatype.Buffer) { eachRun(buffers, runtime.RaceReadRange) }

func pendingOperationWritesBuffer(buffers []datatype.Buffer) {
	eachRun(buffers, runtime.RaceWriteRange)
}

func eachRun(buffers []datatype.Buffer, access func(unsafe.Pointer, int)) {
	for _, b := range buffers {
		for offset, size := range b.Runs(0, b.Size) {
			access(unsafe.Add(b.Base, offset), size)
		}
	}
}
