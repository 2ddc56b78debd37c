package protocol_test

import (
	"math"
	"testing"

	"github.com/covey-mpi/covey/internal/core"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/progress"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
)

func TestAFinishedRequestStaysFinishedWhenItsSlotWearsOut(t *testing.T) {
	ends := map[string]func(rank, progress.Request){
		"waited for": func(r rank, later progress.Request) {
			later.Complete(progress.Status{}, errclass.Other.Errorf("the later one"))
			r.wants(later.Wait(nil), errclass.Other)
		},
		"freed": func(_ rank, later progress.Request) {
			later.Free()
			later.Complete(progress.Status{}, nil)
		},
	}
	for name, end := range ends {
		t.Run(name, func(t *testing.T) {
			played(t, 1, settings.Default(), func(ranks []rank) {
				r := ranks[0]
				finished := r.Completed(progress.Status{}, nil)
				r.must(finished.Wait(nil))
				const usesLeft = 100
				r.Engine().Do(func(l progress.Locked) {
					op := l.New(r.Core(), core.Custom, 0)
					op.Generation = math.MaxUint32 - usesLeft
					l.Free(op.Request())
				})
				for use := range 2 * usesLeft {
					later := r.Custom(nil)
					if finished.Active() {
						r.t.Fatalf("at use %d, the finished request is active again", use)
					}
					end(r, later)
				}
			})
		})
	}
}

func TestFreeingRequestsMovesThem(t *testing.T) {
	pair(t, func(r rank) {
		for range 1000 {
			r.Irecv(in(nil, r.Rank(), 0)).Free()
			r.Engine().Do(func(l progress.Locked) { l.Free(r.StartSend(l, out(nil, r.Rank(), 0))) })
		}
		last := r.Irecv(in(nil, protocol.ProcNull, 0))
		if h, _ := last.Handle(); h.Index() >= 64 {
			r.t.Errorf("freed requests have piled up as far as slot %d", h.Index())
		}
	})
}
