package mpi_test

import (
	"testing"

	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/mpi"
)

// These play both ranks on one goroutine, so they time the library's instructions
// for one message, without the trip between CPUs.

func bothRanks(b *testing.B) (sender, receiver *mpi.Comm) {
	ranks := jobtest.Shared.Start(b, 2, settings.Default())
	b.Cleanup(func() { _, _ = ranks[0].Engine.Close(), ranks[1].Engine.Close() })
	return mpi.WorldOf(ranks[0].Engine), mpi.WorldOf(ranks[1].Engine)
}

func BenchmarkOverheadBlocking(b *testing.B) {
	sender, receiver := bothRanks(b)
	buf := make([]float64, 1)
	for b.Loop() {
		_ = mpi.Send(sender, buf, 1, 0)
		_, _ = mpi.Recv(receiver, buf, 0, 0)
	}
}

func BenchmarkOverheadNonblocking(b *testing.B) {
	sender, receiver := bothRanks(b)
	buf, sends, receives := make([]float64, 64), make([]mpi.Request, 64), make([]mpi.Request, 64)
	for n := 0; n < b.N; n += len(buf) {
		for i := range buf {
			receives[i], sends[i] = mpi.Irecv(receiver, buf[i:i+1], 0, 0), mpi.Isend(sender, buf[:1], 1, 0)
		}
		_, _ = mpi.WaitAll(sends...), mpi.WaitAll(receives...)
	}
}

func BenchmarkOverheadDeepQueue(b *testing.B) {
	sender, receiver := bothRanks(b)
	buf, receives := make([]float64, 8192), make([]mpi.Request, 8192)
	for n := 0; n < b.N; n += len(buf) {
		for i := range buf {
			receives[i] = mpi.Irecv(receiver, buf[i:i+1], 0, mpi.Tag(i))
		}
		for i := len(buf) - 1; i >= 0; i-- {
			if _ = mpi.Send(sender, buf[:1], 1, mpi.Tag(i)); i%32 == 0 {
				_, _ = receives[i].Wait()
			}
		}
		_ = mpi.WaitAll(receives...)
	}
}

func BenchmarkOverheadObject(b *testing.B) {
	type task struct {
		Name    string
		Weights []float64
	}
	sender, receiver := bothRanks(b)
	for b.Loop() {
		_ = mpi.SendObject(sender, task{"sample", []float64{1, 2, 3}}, 1, 0)
		_, _, _ = mpi.RecvObject[task](receiver, 0, 0)
	}
}
