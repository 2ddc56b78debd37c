package dist

import "github.com/covey-mpi/covey/mpi"

// Rebalance returns this rank's share of all elements, in their order, with the
// lengths that [mpi.Divide] gives. It does not change s.
func Rebalance[T any](c *mpi.Comm, s []T) ([]T, error) {
	return call("Rebalance", c, func(c *mpi.Comm) ([]T, error) {
		mine, total, err := locate(c, len(s))
		if err != nil {
			return nil, err
		}
		sends := make([]int, c.Size())
		for rank := range sends {
			sends[rank] = overlap(mine, mpi.Divide(total, c.Size(), rank)).Len()
		}
		x, err := newExchange(c, sends, consecutive(s, sends))
		if err != nil {
			return nil, err
		}
		share := make([]T, x.incoming())
		return share, x.collect(share)
	})
}

// locate lays the ranks' lengths end to end, and returns where this one's lies.
func locate(c *mpi.Comm, length int) (mine mpi.Range, total int, err error) {
	start, err := mpi.ExscanValue(c, length, mpi.Sum)
	if err == nil {
		total, err = mpi.AllreduceValue(c, length, mpi.Sum)
	}
	return mpi.Range{Start: start, End: start + length}, total, err
}

// overlap returns the indices that are in both ranges.
func overlap(a, b mpi.Range) mpi.Range {
	start := max(a.Start, b.Start)
	return mpi.Range{Start: start, End: max(start, min(a.End, b.End))}
}
