package survive

import (
	"cmp"
	"fmt"

	"github.com/covey-mpi/covey/mpi"
)

const longest = 40_000

// A trial is one step's data. A step either fails or gives exactly the right result.
type trial struct {
	*player
	salt, root int
	src, dst   []int
}

func (t trial) value(rank, i int) int { return 1 + t.salt + 1000*t.members[rank] + 7*i }

func (t trial) sumBelow(end int) func(int) int {
	return func(i int) (sum int) {
		for rank := range end {
			sum += t.value(rank, i)
		}
		return sum
	}
}

func (t trial) from(rank int) func(int) int { return func(i int) int { return t.value(rank, i) } }

func (t trial) around(distance int) int { return (t.c.Rank() + t.c.Size() + distance) % t.c.Size() }

func verify(err error, got []int, want func(i int) int) error {
	for i := 0; err == nil && i < len(got); i++ {
		if got[i] != want(i) {
			return fmt.Errorf("element %d is %d, not %d", i, got[i], want(i))
		}
	}
	return err
}

func (t trial) allreduce(c *mpi.Comm) error {
	return verify(mpi.Allreduce(c, t.dst, t.src, mpi.Sum), t.dst, t.sumBelow(c.Size()))
}

// collectiveSteps is how many of the steps, from the first, need no revocation to end.
const collectiveSteps = 10

var steps = []func(t trial) error{
	func(t trial) error { return t.c.Barrier() },
	func(t trial) error { return t.allreduce(t.c) },
	func(t trial) error { return verify(mpi.Bcast(t.c, t.src, t.root), t.src, t.from(t.root)) },
	func(t trial) error {
		return verify(mpi.Scan(t.c, t.dst, t.src, mpi.Sum), t.dst, t.sumBelow(t.c.Rank()+1))
	},
	func(t trial) error {
		err := mpi.Reduce(t.c, t.dst, t.src, mpi.Sum, t.root)
		if t.c.Rank() != t.root {
			return err
		}
		return verify(err, t.dst, t.sumBelow(t.c.Size()))
	},
	func(t trial) error {
		n := len(t.src) / t.c.Size()
		dst := t.dst[:n*t.c.Size()]
		return verify(mpi.Alltoall(t.c, dst, t.src[:len(dst)]), dst, func(i int) int { return t.value(i/n, t.c.Rank()*n+i%n) })
	},
	func(t trial) error {
		err := mpi.WaitAll(mpi.Iallreduce(t.c, t.dst, t.src, mpi.Sum), t.c.Ibarrier())
		return verify(err, t.dst, t.sumBelow(t.c.Size()))
	},
	func(t trial) error {
		all, err := mpi.Allgatherv(t.c, nil, t.src)
		for rank := range all {
			err = verify(err, all[rank], t.from(rank))
		}
		return err
	},
	func(t trial) error {
		dup, err := t.c.Dup()
		if err != nil {
			return err
		}
		return cmp.Or(t.allreduce(dup), dup.Free())
	},
	trial.window,

	func(t trial) error {
		_, err := mpi.Sendrecv(t.c, t.src, t.around(1), 0, t.dst, t.around(-1), 0)
		return verify(err, t.dst, t.from(t.around(-1)))
	},
	func(t trial) error {
		send := mpi.Issend(t.c, t.src, t.around(1), mpi.Tag(1+t.salt))
		_, err := mpi.Recv(t.c, t.dst, mpi.AnySource, mpi.Tag(1+t.salt))
		if err != nil {
			err = cmp.Or(t.c.Revoke(), err) // The next rank may never receive.
		}
		return verify(cmp.Or(err, mpi.WaitAll(send)), t.dst, t.from(t.around(-1)))
	},
	func(t trial) error {
		made, err := t.c.CreateGroup(t.c.Group(), 0)
		if err != nil {
			return err
		}
		return cmp.Or(t.allreduce(made), made.Free())
	},
}

// window reads the next rank's part between fences, and counts under a lock that all want.
func (t trial) window() error {
	w, err := mpi.NewWin(t.c, t.src)
	if err != nil {
		return err
	}
	err = cmp.Or(w.Fence(), w.Get(t.dst, t.around(1), 0), w.Fence())
	if err = verify(err, t.dst, t.from(t.around(1))); err == nil {
		err = cmp.Or(w.Lock(t.root), w.Accumulate([]int{1}, t.root, 0, mpi.Sum), w.Unlock(t.root))
	}
	if err = cmp.Or(err, w.Free()); t.c.Rank() != t.root {
		return err
	}
	return verify(err, t.src[:1], func(int) int { return t.value(t.root, 0) + t.c.Size() })
}
