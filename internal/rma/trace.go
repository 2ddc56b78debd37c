package rma

import "github.com/covey-mpi/covey/internal/observe/trace"

// traced begins the call of an access, as [trace.Recorder.Span] does, and notes its data.
func (w *Window) traced(p TargetBuffer, fetched bool) *trace.Recorder {
	span := w.trace.Span()
	if uint(p.Rank) < uint(len(w.targets)) && p.Size >= 0 {
		share := trace.Share{Peer: int(w.targets[p.Rank].proc), Size: p.Size}
		w.trace.Transfer(trace.Transfer{Route: trace.OneSided, Size: p.Size, Fetched: fetched}, share)
	}
	return span
}
