package mpi_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

func TestObjectsOfEverySizeOutliveLaterOnes(t *testing.T) {
	type sample struct {
		name  string
		cells []int
	}
	var want []sample
	for _, n := range []int{0, 1, 505, 510, 511, 512, 513, 100_000, 3} {
		want = append(want, sample{fmt.Sprint(n), tabulate(n, func(i int) int { return n + i })})
	}
	mpitest.Run(t, 2, func(t *testing.T, c *mpi.Comm) {
		var sent, broadcast, gathered []sample
		for _, s := range want {
			if c.Rank() == 0 {
				succeed(t, mpi.SendObject(c, s, 1, 0))
			} else {
				got, _, err := mpi.RecvObject[sample](c, 0, 0)
				succeed(t, err)
				sent = append(sent, got)
			}
			one, oneErr := mpi.BcastObject(c, s, 0)
			all, allErr := mpi.AllgatherObject(c, s)
			succeed(t, oneErr, allErr)
			broadcast, gathered = append(broadcast, one), append(gathered, all[1])
		}
		same(t, "collectives", [][]sample{broadcast, gathered}, [][]sample{want, want})
		same(t, "messages", sent, onRoot(c, 1, want))
	})
}

func TestInterfacesHoldRegisteredTypes(t *testing.T) {
	succeed(t, mpi.RegisterObject[time.Duration]())
	refusedAs(t, "registering a function", mpi.RegisterObject[func()](), mpi.ErrType)
	duet(t, func(t *testing.T, c *mpi.Comm) {
		refusedAs(t, "an unregistered type", mpi.SendObject[fmt.Stringer](c, time.May, 1, 0), mpi.ErrType)
		succeed(t, mpi.SendObject[fmt.Stringer](c, time.Second, 1, 0), mpi.SendObject(c, "text", 1, 0))
	}, func(t *testing.T, c *mpi.Comm) {
		refusedAs(t, "nowhere to put it", settle(mpi.IrecvObject[string](c, nil, 0, 0)), mpi.ErrBuffer)
		refusedAs(t, "nothing to append to", settle(mpi.IrecvAppend[byte](c, nil, 0, 0)), mpi.ErrBuffer)
		got, _, err := mpi.RecvObject[fmt.Stringer](c, 0, 0)
		succeed(t, err)
		same(t, "the duration", got.String(), "1s")
		_, _, err = mpi.RecvObject[int](c, 0, 0)
		refusedAs(t, "another type", err, mpi.ErrType)
	})
}
