package mpi

import "github.com/covey-mpi/covey/internal/trace"

// span makes a call of many steps one call in the trace. The layers below do that
// for calls of one step.
func (c *Comm) span() *trace.Recorder { return c.core.P2P.Engine().Trace().Span() }
