package datatype

import "github.com/covey-mpi/covey/internal/errclass"

// An Order says which index of an array varies fastest in memory.
type Order bool

// The orders of C and of Fortran.
const (
	RowMajor    Order = false // the last index
	ColumnMajor Order = true  // the first index
)

// An axis selects, from size indices, blocks of length indices that begin at
// start and then every period, up to end. The last block may be short.
type axis struct{ size, start, end, length, period int }

func array(axes []axis, order Order, t *Type) (*Type, error) {
	if len(axes) == 0 {
		return nil, errclass.Arg.Errorf("an array needs at least one dimension")
	}
	for i := range axes {
		a := axes[len(axes)-1-i]
		if order == ColumnMajor {
			a = axes[i]
		}
		b := newBuilder()
		if a.start < a.end {
			whole := (a.end - a.start + a.period - a.length) / a.period
			b.addRepeated(t, b.mul(a.start, t.extent), a.length, whole, b.mul(a.period, t.extent))
			if rest := a.start + whole*a.period; rest < a.end {
				b.add(t, b.mul(rest, t.extent), a.end-rest)
			}
		}
		var err error
		if t, err = b.buildResized(0, b.mul(a.size, t.extent)); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// Subarray returns the block with the given corner and lengths, within an array
// of the given sizes. Its extent is that of the whole array.
func Subarray(sizes, lengths, starts []int, order Order, old *Type) (*Type, error) {
	if len(lengths) != len(sizes) || len(starts) != len(sizes) {
		return nil, errclass.Arg.Errorf("the array has %d dimensions, but the block has %d starts and %d lengths",
			len(sizes), len(starts), len(lengths))
	}
	axes := make([]axis, len(sizes))
	for i, size := range sizes {
		start, length := starts[i], lengths[i]
		if size < 0 || start < 0 || length < 0 || start > size-length {
			return nil, errclass.Arg.Errorf("in dimension %d, a block of length %d at %d does not lie within size %d",
				i, length, start, size)
		}
		axes[i] = axis{size, start, start + length, length, length}
	}
	return array(axes, order, old)
}

// A Distribution assigns the indices of one dimension to processes.
type Distribution struct {
	Size      int  // indices in the whole array
	Processes int  // along this dimension
	Block     int  // consecutive indices that go to one process; 0 for the default
	Cyclic    bool // whether the assignment goes round more than once
}

// Darray returns the part of a distributed array that belongs to a rank of a
// row-major process grid. Its extent is that of the whole array.
func Darray(rank int, dims []Distribution, order Order, old *Type) (*Type, error) {
	axes := make([]axis, len(dims))
	rest := rank
	var c checked
	for i := len(dims) - 1; i >= 0; i-- {
		d := dims[i]
		if d.Size < 0 || d.Processes < 1 || d.Block < 0 {
			return nil, errclass.Arg.Errorf("in dimension %d, size %d cannot be dealt to %d processes in blocks of %d",
				i, d.Size, d.Processes, d.Block)
		}
		block := max(d.Block, 1)
		if d.Block == 0 && !d.Cyclic {
			block = max((c.add(d.Size, d.Processes)-1)/d.Processes, 1)
		}
		period := c.mul(block, d.Processes)
		if err := c.err(); err != nil {
			return nil, err
		}
		if !d.Cyclic && period < d.Size {
			return nil, errclass.Arg.Errorf("in dimension %d, %d blocks of %d do not cover size %d", i, d.Processes, block, d.Size)
		}
		axes[i] = axis{d.Size, rest % d.Processes * block, d.Size, block, period}
		rest /= d.Processes
	}
	if rank < 0 || rest != 0 {
		return nil, errclass.Rank.Errorf("rank %d is outside the process grid", rank)
	}
	return array(axes, order, old)
}
