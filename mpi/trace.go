package mpi

import (
	"github.com/covey-mpi/covey/internal/observe"
	"github.com/covey-mpi/covey/internal/observe/trace"
)

// span makes a call of many steps one call in the trace. The layers below do that
// for calls of one step.
func (c *Comm) span() *trace.Recorder { return observe.Trace(c.orNull().P2P.Engine()).Span() }

// traceOf returns the recorder of the rank that made some requests, or nil.
func traceOf(requests []Request) *trace.Recorder {
	for i := range requests {
		if c := requests[i].comm; c != nil {
			return observe.Trace(c.orNull().P2P.Engine())
		}
	}
	return nil
}
