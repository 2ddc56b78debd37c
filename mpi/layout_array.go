package mpi

import (
	"slices"

	"github.com/covey-mpi/covey/internal/datatype"
	"github.com/covey-mpi/covey/internal/errclass"
)

// A Range is the indices from Start up to but not including End.
type Range struct{ Start, End int }

// Len returns the number of indices.
func (r Range) Len() int { return r.End - r.Start }

// Divide cuts the indices below n into consecutive ranges whose lengths differ by
// at most one, the longer first, and returns the one numbered part:
//
//	mine := mpi.Divide(n, c.Size(), c.Rank())
//
// Like a slice expression, it panics if n is negative or there is no such part.
func Divide(n, parts, part int) Range {
	if n < 0 || part < 0 || part >= parts {
		panic(checkLocal("Divide", errclass.Arg.Errorf("%d indices in %d parts have no part %d", n, parts, part)))
	}
	start := func(part int) int { return part*(n/parts) + min(part, n%parts) }
	return Range{start(part), start(part + 1)}
}

// Owner is the inverse of [Divide]. It returns the part whose range holds an index:
//
//	rank := mpi.Owner(n, c.Size(), index)
//
// Like an index expression, it panics unless 0 <= index < n and parts is positive.
func Owner(n, parts, index int) int {
	if index < 0 || index >= n || parts < 1 {
		panic(checkLocal("Owner", errclass.Arg.Errorf("%d indices in %d parts have no index %d", n, parts, index)))
	}
	length, longer := n/parts, n%parts
	if index < longer*length+longer {
		return index / (length + 1)
	}
	return (index - longer) / length
}

func splitRanges(ranges []Range) (starts, lengths []int) {
	starts, lengths = make([]int, len(ranges)), make([]int, len(ranges))
	for i, r := range ranges {
		starts[i], lengths[i] = r.Start, r.Len()
	}
	return starts, lengths
}

// An Array is the shape of an n-dimensional grid that is stored in one slice or
// file, with the last index varying fastest. Its methods give layouts of its parts:
//
//	east, err := mpi.Array[float64]{rows, cols}.Column(cols - 1).Of(cells)
type Array[T any] []int

// Block picks a range of indices in each dimension. Dimensions past the last
// range given are taken whole.
func (a Array[T]) Block(ranges ...Range) Layout[T] {
	starts, lengths := splitRanges(ranges)
	for _, size := range a[min(len(ranges), len(a)):] {
		starts, lengths = append(starts, 0), append(lengths, size)
	}
	return describe[T](func(element *datatype.Type) (*datatype.Type, error) {
		return datatype.Subarray(a, lengths, starts, datatype.RowMajor, element)
	})
}

// Plane picks the elements that have the given index in one dimension.
func (a Array[T]) Plane(dim, index int) Layout[T] {
	if dim < 0 || dim >= len(a) {
		return Layout[T]{err: errclass.Arg.Errorf("an array of %d dimensions has no dimension %d", len(a), dim)}
	}
	ranges := make([]Range, dim, dim+1)
	for i := range ranges {
		ranges[i].End = a[i]
	}
	return a.Block(append(ranges, Range{index, index + 1})...)
}

// Row is the plane of dimension 0.
func (a Array[T]) Row(index int) Layout[T] { return a.Plane(0, index) }

// Column is the plane of dimension 1.
func (a Array[T]) Column(index int) Layout[T] { return a.Plane(1, index) }

// Interior picks all but a halo that is width elements deep on every side.
func (a Array[T]) Interior(width int) Layout[T] { return a.Block(a.interior(width)...) }

func (a Array[T]) interior(width int) []Range {
	ranges := make([]Range, len(a))
	for dim, length := range a {
		ranges[dim] = Range{width, length - width}
	}
	return ranges
}

// Halo returns what a halo exchange moves: the ghosts, which are the faces of a halo
// that is width elements deep, and the edges of the [Array.Interior] that lie
// against them. Corners are left out. The order is that of [Comm.Neighbors] on a
// grid, so this fills the halo:
//
//	ghosts, edges, err := shape.Halo(cells, 1)
//	err = mpi.NeighborAlltoallw(grid, ghosts, edges)
func (a Array[T]) Halo(cells []T, width int) (ghosts, edges []View[T], err error) {
	if width < 1 || slices.ContainsFunc(a, func(length int) bool { return length/3 < width }) {
		return nil, nil, checkLocal("Halo", errclass.Arg.Errorf("a halo of width %d does not suit the shape %v: it must be positive, and no wider than the interior", width, []int(a)))
	}
	for dim, length := range a {
		var faces [4]View[T]
		for i, start := range [4]int{0, length - width, width, length - 2*width} {
			ranges := a.interior(width)
			ranges[dim] = Range{start, start + width}
			if faces[i], err = a.Block(ranges...).view("Halo", cells); err != nil {
				return nil, nil, err
			}
		}
		ghosts, edges = append(ghosts, faces[:2]...), append(edges, faces[2:]...)
	}
	return ghosts, edges, nil
}

// Cyclic picks a rank's part of a block-cyclic distribution. The ranks form a grid
// with the given dimensions, numbered as in a Cartesian communicator. Along each
// dimension, blocks of the given length are dealt to them in turn.
func (a Array[T]) Cyclic(grid, blocks []int, rank int) Layout[T] {
	if len(grid) != len(a) || len(blocks) != len(a) || slices.Contains(blocks, 0) {
		return Layout[T]{err: errclass.Arg.Errorf("the grid %v and the block lengths %v do not suit an array of %d dimensions", grid, blocks, len(a))}
	}
	dims := make([]datatype.Distribution, len(a))
	for i := range dims {
		dims[i] = datatype.Distribution{Size: a[i], Processes: grid[i], Block: blocks[i], Cyclic: true}
	}
	return describe[T](func(element *datatype.Type) (*datatype.Type, error) {
		return datatype.Darray(rank, dims, datatype.RowMajor, element)
	})
}
