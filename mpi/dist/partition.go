package dist

import (
	"iter"
	"math/bits"
	"reflect"
	"slices"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/dist/internal/keyhash"
)

// stagingBytes bounds the elements that wait for their rank's turn in an exchange.
var stagingBytes = 32 << 20

// A partitioner is the source that gives each element to the rank of its key. A map
// cannot be put in order of rank, and a whole copy would double the memory. So it
// goes over the elements several times, and stages those of as many ranks as fit.
type partitioner[T any] struct {
	elements iter.Seq[T]
	owner    func(T) int
	counts   []int // for each rank
	order    []int // the ranks that no pass has served
	staged   [][]T // for each rank, or nil
	staging  []T   // the memory of staged
	batch    []T
}

// partition prepares to send elements, which must be the same each time, to the ranks of their keys.
func partition[T any, K comparable](c *mpi.Comm, elements iter.Seq[T], key func(T) K) (*exchange[T], source[T], error) {
	hasher, size := keyhash.New[K](), c.Size()
	p := &partitioner[T]{elements: elements, counts: make([]int, size), order: peers(c.Rank(), size), staged: make([][]T, size)}
	p.owner = func(element T) int {
		rank, _ := bits.Mul64(hasher.Hash(key(element)), uint64(size))
		return int(rank)
	}
	total := 0
	for element := range elements {
		p.counts[p.owner(element)]++
		total++
	}
	if err := agree(c, hasher.Err()); err != nil {
		return nil, nil, err
	}
	width := max(1, int(reflect.TypeFor[T]().Size()))
	p.staging = make([]T, min(total-p.counts[c.Rank()], stagingBytes/width))
	p.batch = make([]T, 0, min(total, 1+batchBytes/width))
	x, err := newExchange[T](c, p.counts)
	return x, p.give, err
}

func (p *partitioner[T]) give(dest int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		if part := p.staged[dest]; part != nil || p.counts[dest] == 0 {
			yield(part)
			return
		}
		p.stageAfter(dest)
		batch := p.batch
		for element := range p.elements {
			if owner := p.owner(element); owner == dest {
				batch = append(batch, element)
			} else if p.staged[owner] != nil {
				p.staged[owner] = append(p.staged[owner], element)
			}
			if len(batch) == cap(batch) {
				if !yield(batch) {
					return
				}
				batch = batch[:0]
			}
		}
		yield(batch)
	}
}

// stageAfter divides the staging memory among the ranks that follow dest.
func (p *partitioner[T]) stageAfter(dest int) {
	clear(p.staged)
	p.order = p.order[slices.Index(p.order, dest)+1:]
	for free := p.staging; len(p.order) > 0 && p.counts[p.order[0]] <= len(free); p.order = p.order[1:] {
		rank := p.order[0]
		p.staged[rank], free = free[:0:p.counts[rank]], free[p.counts[rank]:]
	}
}
