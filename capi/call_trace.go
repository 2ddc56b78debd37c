package capi

import (
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/observe/place"
	"github.com/covey-mpi/covey/internal/observe/trace"
)

// recorder is nil unless the process has joined a job that is traced.
var recorder atomic.Pointer[trace.Recorder]

func (f *Frame) runTraced(p *Procedure) {
	if r := recorder.Load(); r.EnterAt(place.ForeignSite(int(f.procedure), uintptr(f.caller))) {
		defer r.Leave()
	}
	p.Run(f)
}
