package mpi_test

import (
	"testing"

	"github.com/covey-mpi/covey/mpi"
)

func TestAClaimedMessageIsReceivedOnce(t *testing.T) {
	duet(t, func(t *testing.T, c *mpi.Comm) {
		succeed(t, mpi.WaitAll(mpi.Isend(c, []int{1, 2}, 1, 5), mpi.Isend(c, indices(1<<17), 1, 5)))
	}, func(t *testing.T, c *mpi.Comm) {
		short, shortErr := mpi.Mprobe[int](c, mpi.AnySource, mpi.AnyTag)
		long, longErr := mpi.Mprobe[int](c, 0, 5)
		none, noneErr := mpi.Improbe[int](c, 0, 5)
		succeed(t, shortErr, longErr, noneErr)
		pair, many := make([]int, short.Count), make([]int, long.Count)
		succeed(t, mpi.WaitAll(long.Irecv(many), short.Irecv(pair)))
		same(t, "messages", [][]int{pair, many}, [][]int{{1, 2}, indices(1 << 17)})
		refusedAs(t, "a second receive", errorOf(short.Recv(pair)), mpi.ErrArg)
		same(t, "a third message", none, nil)
	})
}
