package rma

import (
	"testing"

	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
)

func TestMakingAndFreeingLeaksNothing(t *testing.T) {
	jobtest.Run(t, jobtest.Shared.Start(t, 2, settings.Default()), func(e *protocol.Engine) {
		world, f, own := comm.World(e), fixture{T: t}, make([]int64, 1<<10)
		cycles := func(n int) {
			for i := range n {
				w, err := New(world, Part{Flavor: Flavor(i % int(Dynamic)), Base: data(own).Base, Size: 8 * len(own), Unit: 8})
				f.must(err)
				f.must(w.Lock(0, LockExclusive, false), w.Put(span8(0, 0, 1), data([]int64{1})), w.Unlock(0), w.Free())
			}
		}
		cycles(8)
		before := jobtest.Held()
		cycles(1000)
		f.must(before.Regained())
	})
}
