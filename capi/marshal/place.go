package marshal

import (
	"strings"

	"github.com/covey-mpi/covey/capi/loader"
	"github.com/covey-mpi/covey/internal/observe/place"
	"github.com/covey-mpi/covey/internal/observe/place/debuginfo"
)

// callers finds where in a C program the current call was made.
type callers struct{}

func (callers) Current() (procedure int, caller uintptr) {
	frame := Address(loader.Libc.Frame())
	if frame == 0 {
		return -1, 0
	}
	f := At[Frame](frame)
	return int(f.procedure), uintptr(f.caller)
}

func (callers) Describe(procedure int, caller uintptr) place.Place {
	p := debuginfo.Caller(caller)
	p.Call = procedures[procedure].Name
	return p
}

// located adds the place of the call in f to the message of an error that ends the job.
func (f *Frame) located(message string) string {
	if where := debuginfo.Caller(uintptr(f.caller)).Where(); !strings.Contains(message, where) {
		return message + "\n  called at " + where
	}
	return message
}
