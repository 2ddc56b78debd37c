package dist

import (
	"github.com/covey-mpi/covey/internal/datatype/object"
	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/dist/internal/stablesort"
)

// SortFunc sorts the elements of all ranks by cmp, which is as for [slices.SortFunc],
// and returns this rank's share. Equal elements keep their order, by rank and then by
// index. The shares have the lengths that [mpi.Divide] gives, whatever the input.
//
// It consumes s: it uses that as scratch space, and leaves it with unspecified
// contents, also after an error. To keep s, pass a clone.
func SortFunc[T any](c *mpi.Comm, s []T, cmp func(a, b T) int) ([]T, error) {
	return call("SortFunc", c, func(c *mpi.Comm) ([]T, error) {
		if err := object.Refusal[T](); err != nil { // before s is consumed
			return nil, err
		}
		total, err := mpi.AllreduceValue(c, len(s), mpi.Sum)
		if err != nil {
			return nil, err
		}
		// Input and output are each other's scratch space. Where one is too short
		// for that, both and the extra scratch are less than twice the other.
		share := make([]T, mpi.Divide(total, c.Size(), c.Rank()).Len())
		stablesort.Sort(s, share, cmp)
		sends, err := split(c, s, total, cmp)
		if err != nil {
			return nil, err
		}
		x, err := newExchange(c, sends, consecutive(s, sends))
		if err != nil {
			return nil, err
		}
		if err := x.collect(share); err != nil {
			return nil, err
		}
		stablesort.Merge(share, x.receives, s, cmp)
		return share, nil
	})
}
