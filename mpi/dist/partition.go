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

// A partition is an exchange that gives each element to the rank of its key. A map
// cannot be put in order of rank, and a whole copy would double the memory. So it
// goes over the elements several times, and stages those of as many ranks as fit.
type partition[T any] struct {
	*exchange[T]
	elements iter.Seq2[T, uint64] // with the hashes of their keys; the same in each pass
	sketch   keyhash.Sketch
	unserved []int // the ranks that no pass has served, in the order of the exchange
	staged   [][]T // for each rank, or nil
	staging  []T   // the memory of staged
	direct   []T   // for the rank whose turn it is
}

func newPartition[T any, K comparable](c *mpi.Comm, elements iter.Seq[T], key func(T) K) (p *partition[T], err error) {
	hasher, size := keyhash.New[K](), c.Size()
	p = &partition[T]{
		elements: keyhash.All(hasher, elements, key),
		unserved: peers(c.Rank(), size),
		staged:   make([][]T, size),
	}
	sends, total := make([]int, size), 0
	for _, hash := range p.elements {
		p.sketch.Add(hash)
		sends[ownerOf(hash, size)]++
		total++
	}
	if err := agree(c, hasher.Err()); err != nil {
		return nil, err
	}
	width := max(1, int(reflect.TypeFor[T]().Size()))
	p.staging = make([]T, min(total-sends[c.Rank()], stagingBytes/width))
	p.direct = make([]T, 0, min(total, 1+batchBytes/width))
	p.exchange, err = newExchange(c, sends, p.part)
	return p, err
}

func ownerOf(hash uint64, ranks int) int {
	rank, _ := bits.Mul64(hash, uint64(ranks))
	return int(rank)
}

// keys estimates how many distinct keys this rank will get, and errs on the high side. It is collective.
func (p *partition[T]) keys() (int, error) {
	err := mpi.Allreduce(p.c, p.sketch[:], p.sketch[:], mpi.Max)
	return min(p.sketch.Distinct()*9/8/p.c.Size(), p.incoming()), err
}

// part is the source of the exchange.
func (p *partition[T]) part(dest int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		if part := p.staged[dest]; part != nil || p.sends[dest] == 0 {
			yield(part)
			return
		}
		p.stageAfter(dest)
		direct := p.direct
		for element, hash := range p.elements {
			if owner := ownerOf(hash, len(p.staged)); owner == dest {
				direct = append(direct, element)
			} else if p.staged[owner] != nil {
				p.staged[owner] = append(p.staged[owner], element)
			}
			if len(direct) == cap(direct) {
				if !yield(direct) {
					return
				}
				direct = direct[:0]
			}
		}
		yield(direct)
	}
}

// stageAfter divides the staging memory among the ranks that follow dest.
func (p *partition[T]) stageAfter(dest int) {
	clear(p.staged)
	p.unserved = p.unserved[slices.Index(p.unserved, dest)+1:]
	for free := p.staging; len(p.unserved) > 0; p.unserved = p.unserved[1:] {
		rank := p.unserved[0]
		n := p.sends[rank]
		if n > len(free) {
			return
		}
		p.staged[rank], free = free[:0:n], free[n:]
	}
}
