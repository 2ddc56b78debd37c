package comm

import (
	"github.com/covey-mpi/covey/internal/coll"
	"github.com/covey-mpi/covey/internal/coll/plan"
	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/progress/race"
	"github.com/covey-mpi/covey/internal/protocol"
)

// shown shows the race detector the buffers of a collective, and returns its request.
func (c *Comm) shown(call *coll.Call, r progress.Request) progress.Request {
	if race.Enabled {
		r.ShowBuffers(c.buffersOf(call))
	}
	return r
}

func (c *Comm) buffersOf(call *coll.Call) (b race.Buffers) {
	kind := call.Kind
	sends, recvs, _ := c.Shape(kind, call.Root) // The call is valid.
	switch {
	case call.InPlace && kind.InPlaceOmitsRecv():
		recvs = 0
	case call.InPlace:
		sends = 0
	case plan.ReduceScatters.Has(kind):
		sends = 1
	}
	for i := range sends {
		b.Read = append(b.Read, call.Send.At(i))
	}
	var received []datatype.Buffer
	for i := range recvs {
		if !plan.Neighborhood.Has(kind) || call.Neighbors.Sources[i] != protocol.ProcNull {
			received = append(received, call.Recv.At(i))
		}
	}
	if kind == coll.Bcast && c.IsRoot(call.Root) {
		b.Read = received
	} else if kind != coll.Exscan || c.rank != 0 {
		b.Written = received
	}
	return b
}
