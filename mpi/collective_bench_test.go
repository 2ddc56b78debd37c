package mpi_test

import (
	"testing"

	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/mpi"
)

// With one rank there is nobody to wait for, so what is timed is the way down.
func BenchmarkCollectiveOverhead(b *testing.B) {
	dst, src, parts := []float64{0}, []float64{1}, [][]float64(nil)
	for name, call := range map[string]func(c *mpi.Comm) error{
		"Barrier":        (*mpi.Comm).Barrier,
		"Allreduce":      func(c *mpi.Comm) error { return mpi.Allreduce(c, dst, src, mpi.Sum) },
		"AllreduceValue": func(c *mpi.Comm) (err error) { dst[0], err = mpi.AllreduceValue(c, src[0], mpi.Sum); return err },
		"Allgather":      func(c *mpi.Comm) error { return mpi.Allgather(c, dst, src) },
		"Allgatherv":     func(c *mpi.Comm) (err error) { parts, err = mpi.Allgatherv(c, parts, src); return err },
	} {
		b.Run(name, func(b *testing.B) {
			jobtest.Run(b, jobtest.Shared.Start(b, 1, settings.Default()), func(e *protocol.Engine) {
				c := mpi.WorldOf(e)
				for range b.N {
					if err := call(c); err != nil {
						b.Error(err)
						return
					}
				}
			})
		})
	}
}
