package mpi_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/internal/ulfm"
	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

// sparseParts returns what a rank sends in one round: to no rank, to a few or to nearly all.
func sparseParts[T any](round, from, peers int, element func(int) T) map[int][]T {
	random, parts := rand.New(rand.NewPCG(uint64(round), uint64(from))), map[int][]T{}
	for range []int{0, 1, 3, 2 * peers}[random.IntN(4)] {
		length := random.IntN(4)
		if random.IntN(50) == 0 {
			length = 40_000
		}
		parts[random.IntN(peers)] = tabulate(length, func(i int) T { return element(round + from + i) })
	}
	return parts
}

// checkSparse runs rounds back to back, and compares each with what all ranks are known to send.
func checkSparse[T any](t *testing.T, c *mpi.Comm, rounds int, element func(int) T) {
	peers := trial{Comm: c}.peers()
	var results []map[int][]T
	for round := range rounds {
		got, err := mpi.SparseAlltoall(c, sparseParts(round, c.Rank(), peers, element))
		succeed(t, err)
		results = append(results, got)
	}
	for round, got := range results {
		senders := 0
		for from := range peers {
			want, sent := sparseParts(round, from, c.Size(), element)[c.Rank()]
			if part, came := got[from]; came != sent || len(part) != len(want) || len(want) > 0 && !reflect.DeepEqual(part, want) {
				t.Errorf("in round %d, the part from rank %d is wrong", round, from)
			}
			if sent {
				senders++
			}
		}
		same(t, "the number of senders", len(got), senders)
	}
}

// manyRanks is the least size at which a rank does not simply send to all.
const manyRanks = 9

func TestSparseAlltoallAgreesWithItsModel(t *testing.T) {
	for _, size := range []int{1, 2, 8, 18} {
		mpitest.Run(t, size, func(t *testing.T, c *mpi.Comm) {
			checkSparse(t, c, 60/size, func(i int) point { return point{float32(i)} })
			checkSparse(t, c, 2, func(i int) string { return "text"[i%4:] })
			checkSparse(t, c, 2, func(int) struct{} { return struct{}{} })
		}, mpitest.Unchecked())
	}
	overFabrics(t, manyRanks, func(t *testing.T, c *mpi.Comm, _ *gate) {
		inter, _ := halvesOf(t, c)
		checkSparse(t, c, 10, func(i int) int { return i })
		checkSparse(t, inter, 3, func(i int) int { return i })
	})
}

func TestSparseAlltoallLeavesOtherOperationsAlone(t *testing.T) {
	mpitest.Run(t, manyRanks, func(t *testing.T, c *mpi.Comm) {
		message, sum := []int{-1}, []int{c.Rank()}
		pending := []mpi.Request{mpi.Irecv(c, message, mpi.AnySource, mpi.AnyTag)}
		for turn := range 2 { // Without --check, ranks may put a nonblocking collective on either side.
			if turn == c.Rank()%2 {
				pending = append(pending, mpi.Iallreduce(c, sum, sum, mpi.Sum))
			} else {
				checkSparse(t, c, 3, func(i int) int { return i })
			}
		}
		succeed(t, mpi.SendValue(c, 7, c.Rank(), 0), mpi.WaitAll(pending...))
		same(t, "the message and the sum", append(message, sum...), []int{7, manyRanks * (manyRanks - 1) / 2})
	}, mpitest.Unchecked())
}

func TestSparseAlltoallRefusesBadKeysAndOtherTypes(t *testing.T) {
	for _, size := range []int{3, manyRanks} {
		mpitest.Run(t, size, func(t *testing.T, c *mpi.Comm) {
			for _, key := range []int{-1, mpi.ProcNull, size} {
				_, err := mpi.SparseAlltoall(c, map[int][]int{either(trial{bad: c.Rank() == 1}, 1, key): {1}})
				says(t, err, mpi.ErrRank, "rank 1", fmt.Sprint("the key ", key))
			}
			if c.Rank() == 0 {
				says(t, errorOf(mpi.SparseAlltoall[float64](c, nil)), mpi.ErrType, "holds int64")
			} else {
				succeed(t, errorOf(mpi.SparseAlltoall(c, map[int][]int{0: {1}})))
			}
		})
	}
}

func TestADeathEndsASparseAlltoallAndAMerge(t *testing.T) {
	const dead = 2
	for _, size := range []int{4, manyRanks} {
		for _, call := range []func(*mpi.Comm) error{
			func(c *mpi.Comm) error {
				return errorOf(mpi.SparseAlltoall(c, map[int][]int{(c.Rank() + 1) % c.Size(): {1}}))
			},
			func(c *mpi.Comm) error { return errorOf(mpi.ScanObject(c, "", bracket)) },
		} {
			jobtest.Run(t, jobtest.InProcess.Start(t, size, settings.Default()), func(e *protocol.Engine) {
				c := mpi.WorldOf(e)
				if c.Rank() == dead {
					return
				}
				go ulfm.MarkFailed(e, dead, errors.New("killed"))
				refusedAs(t, "the call", call(c), mpi.ErrProcFailed)
				living, err := c.Shrink()
				succeed(t, err, call(living))
			})
		}
	}
}

func TestALatePartIsMatchedAfterASparseAlltoallHasFailed(t *testing.T) {
	mpitest.Run(t, manyRanks, func(t *testing.T, c *mpi.Comm) {
		switch c.Rank() {
		case 0: // It is in another collective, and refuses that.
			refusedAs(t, "Bcast", mpi.Bcast(c, []int{0}, -1), mpi.ErrRoot)
		case 1:
			refusedAs(t, "the early call", errorOf(mpi.SparseAlltoall[int](c, nil)), mpi.ErrRoot)
			succeed(t, mpi.SendValue(c, true, 2, 0))
		case 2:
			succeed(t, errorOf(mpi.Recv(c, []bool{false}, 1, 0)))
			fallthrough
		default:
			refusedAs(t, "a late call", errorOf(mpi.SparseAlltoall(c, map[int][]int{1: {1}})), mpi.ErrRoot)
		}
		succeed(t, c.Barrier())
	}, mpitest.Unchecked())
}
