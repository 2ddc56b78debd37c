package dist

import (
	"cmp"
	"iter"

	"github.com/covey-mpi/covey/internal/datatype/object"
	"github.com/covey-mpi/covey/mpi"
)

// batchBytes is the length at which a message ends. It is short enough to stay in a cache.
const batchBytes = 128 << 10

// A source gives the elements for a rank, in slices that are valid until the next one.
type source[T any] func(dest int) iter.Seq[[]T]

// A sink takes elements from a rank, in a slice that it must not keep.
type sink[T any] func(from int, batch []T)

// An exchange is an all-to-all in which a rank holds one message each way at a time.
type exchange[T any] struct {
	c               *mpi.Comm
	sends, receives []int // how many elements, for each rank
	give            source[T]
	out, in         []byte
	batch           []T
	failure         error // to encode or decode; the exchange goes on, so that nobody waits for this rank
}

// newExchange tells each rank how many elements it will get.
func newExchange[T any](c *mpi.Comm, sends []int, give source[T]) (*exchange[T], error) {
	if err := object.Refusal[T](); err != nil {
		return nil, err
	}
	x := &exchange[T]{c: c, sends: sends, receives: make([]int, c.Size()), give: give}
	return x, mpi.Alltoall(c, x.receives, sends)
}

// peers returns all ranks, in the order in which rank meets them: the nearest first,
// so that those that it has met are always consecutive. At each distance the ranks
// form pairs twice, and both ranks of a pair come to it at the same step.
func peers(rank, size int) []int {
	order := append(make([]int, 0, size), rank)
	for distance := 1; len(order) < size; distance++ {
		step := distance
		if rank/distance%2 == 1 {
			step = -distance
		}
		for _, peer := range [...]int{rank + step, rank - step} {
			if 0 <= peer && peer < size {
				order = append(order, peer)
			}
		}
	}
	return order
}

// run moves all elements, in the order of [peers]. A rank's own are not copied.
func (x *exchange[T]) run(take sink[T]) error {
	for _, peer := range peers(x.c.Rank(), x.c.Size()) {
		if peer == x.c.Rank() {
			for part := range x.give(peer) {
				take(peer, part)
			}
		} else if x.sends[peer] > 0 || x.receives[peer] > 0 {
			if err := x.trade(peer, take); err != nil {
				return err
			}
		}
	}
	return agree(x.c, x.failure)
}

// trade swaps messages with peer until both have only empty ones.
func (x *exchange[T]) trade(peer int, take sink[T]) error {
	for message := range x.messages(peer) {
		if err := x.swap(peer, message, take); err != nil {
			return err
		}
	}
	for {
		if err := x.swap(peer, nil, take); err != nil || len(x.in) == 0 {
			return err
		}
	}
}

// messages encodes the elements for dest, until this rank has a failure.
func (x *exchange[T]) messages(dest int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for part := range x.give(dest) {
			for n := 0; len(part) > 0 && x.failure == nil; part = part[n:] {
				if x.out, n, x.failure = object.EncodeBatch(x.out, part, batchBytes); n > 0 && !yield(x.out) {
					return
				}
			}
		}
	}
}

func (x *exchange[T]) swap(peer int, message []byte, take sink[T]) (err error) {
	sending := mpi.Isend(x.c, message, peer, 0)
	x.in, _, err = mpi.RecvAppend(x.c, x.in[:0], peer, 0)
	if err = cmp.Or(err, mpi.WaitAll(sending)); err == nil && len(x.in) > 0 && x.failure == nil {
		x.batch, x.failure = object.DecodeBatch(x.batch[:0], x.in)
		take(peer, x.batch)
	}
	return err
}

// collect runs the exchange, and lays the elements end to end in dst, by their rank of origin.
func (x *exchange[T]) collect(dst []T) error {
	next := offsets(x.receives)
	return x.run(func(from int, batch []T) { next[from] += copy(dst[next[from]:], batch) })
}

// incoming returns how many elements this rank gets.
func (x *exchange[T]) incoming() int { return offsets(x.receives)[x.c.Size()] }

// consecutive is the source that gives each rank in turn the next lengths[rank] elements of s.
func consecutive[T any](s []T, lengths []int) source[T] {
	starts := offsets(lengths)
	return func(dest int) iter.Seq[[]T] {
		return func(yield func([]T) bool) { yield(s[starts[dest]:starts[dest+1]]) }
	}
}

// offsets returns the sum of the lengths before each one, and then that of all.
func offsets(lengths []int) []int {
	sums := make([]int, len(lengths)+1)
	for i, n := range lengths {
		sums[i+1] = sums[i] + n
	}
	return sums
}
