package engine_test

import (
	"testing"

	"github.com/covey-mpi/covey/internal/engine"
	"github.com/covey-mpi/covey/internal/errclass"
	"github.com/covey-mpi/covey/internal/settings"
)

func TestAFinishedRequestStaysFinishedWhenItsSlotWearsOut(t *testing.T) {
	ends := map[string]func(rank, engine.Request){
		"waited for": func(r rank, later engine.Request) {
			later.Complete(engine.Status{}, errclass.Other.Errorf("the later one"))
			r.wants(later.Wait(nil), errclass.Other)
		},
		"freed": func(_ rank, later engine.Request) {
			later.Free()
			later.Complete(engine.Status{}, nil)
		},
	}
	for name, end := range ends {
		t.Run(name, func(t *testing.T) {
			played(t, 1, settings.Default(), func(ranks []rank) {
				r := ranks[0]
				finished := r.Finished(engine.Status{}, nil)
				r.must(finished.Wait(nil))
				const usesLeft = 100
				finished.Age(usesLeft)
				for use := range 2 * usesLeft {
					later := r.Custom(nil)
					if finished.Active() || later.Handle() < 1<<32 {
						r.t.Fatalf("at use %d, a new request is %#x and the finished one %#x", use, later.Handle(), finished.Handle())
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
			r.Engine().Do(func(l engine.Locked) { l.Free(l.Isend(r.Context, out(nil, r.Rank(), 0))) })
		}
		last := r.Irecv(in(nil, engine.ProcNull, 0))
		if slot := uint32(last.Handle()); slot > 10 {
			r.t.Errorf("freed requests have piled up as far as slot %d", slot)
		}
	})
}
