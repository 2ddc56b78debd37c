package rma

import (
	"slices"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
)

// An access that is out of range must write nothing, so the target of a dynamic window
// checks the whole access with each piece. That is impossible if the pieces list their
// runs, and takes quadratic time if there are many. The origin then has it checked first.

func needsRangeCheck(r *record) bool {
	return r.hasRunList && r.size > runListPiece || r.size > maxInFlight*batchSize
}

// checkRange returns an error unless the target has attached all of a target buffer. It also
// reports whether one region holds it.
func (w *Window) checkRange(t *target, offset int, p TargetBuffer) (oneRegion bool, err error) {
	low, high, _ := span(p.Type, p.Size) // checkAccess has checked it.
	attached := make([]byte, (p.Size-1)/runListPiece+1)
	ask := func(piece int, r record) {
		var oldest progress.Request
		w.engine.Do(func(l progress.Locked) {
			if r.opcode, r.length = checkRange, 1; r.hasRunList {
				r.layout = w.outbound.runList(p, piece*runListPiece, r.size)
			}
			c := w.channelTo(t)
			c.add(l, &r, &update{result: datatype.Bytes(attached[piece:][:1])})
			oldest = c.backpressure(l)
		})
		_ = w.wait(t, oldest) // A failure leaves the answer 0.
	}
	ask(0, record{offset: offset + low, size: high - low})
	if _ = w.await(t, locally); attached[0] != 0 { // The error may be an earlier access's.
		return true, nil
	}
	for piece := range attached {
		ask(piece, record{hasRunList: true, offset: offset, size: min(runListPiece, p.Size-piece*runListPiece)})
	}
	if err = w.await(t, locally); !slices.Contains(attached, 0) {
		return false, nil
	}
	if err == nil || errclass.Of(err) == errclass.RMARange {
		err = rangeError(t.rank, p.Size, offset)
	}
	return false, err
}

// holds answers a checkRange record. A list of runs must lie where displacements are addresses,
// since it is one of several that must share a base.
func (s *server) holds(r *record) bool {
	if !r.hasRunList {
		return s.regions.holding(r.offset, 0, r.size) != nil
	}
	if !s.runs.parse(r.layout) {
		return false
	}
	_, ok := s.regions.resolveAcross(r.offset, s.runs.all)
	return ok
}
