// Package group holds ordered sets of processes. A group stores ranges, so its
// memory follows its shape and not its size.
package group

import (
	"iter"
	"sync"
)

// A Proc is a process's place in the local table of peers. The ranks of the
// process's own job come first, in order; processes of other jobs follow.
type Proc int32

// Undefined is the rank of a process that is not in a group.
const Undefined = -32766

// A Group maps ranks to processes. It never changes.
type Group struct {
	size  int
	spans []span

	// A group of many spans builds an index at its first look-up by process.
	indexOnce sync.Once
	index     map[Proc]int32
}

// scanLimit is the most spans that a look-up by process searches one by one.
const scanLimit = 8

// A span is the processes first, first+stride and so on, from rank start.
type span struct {
	start, count  int32
	first, stride Proc
}

// Range returns the group of count consecutive processes.
func Range(first Proc, count int) *Group {
	if count == 0 {
		return &Group{}
	}
	return &Group{size: count, spans: []span{{0, int32(count), first, 1}}}
}

// Of returns the group of procs, which must be distinct.
func Of(procs ...Proc) *Group {
	g := &Group{}
	for _, p := range procs {
		g.add(p)
	}
	return g
}

func (g *Group) add(p Proc) {
	g.size++
	if len(g.spans) > 0 {
		last := &g.spans[len(g.spans)-1]
		if last.count == 1 {
			last.stride = p - last.first
		}
		if p == last.first+Proc(last.count)*last.stride {
			last.count++
			return
		}
	}
	g.spans = append(g.spans, span{int32(g.size - 1), 1, p, 1})
}

// Size returns the number of processes.
func (g *Group) Size() int { return g.size }

// Proc returns the process with the given rank, which must be in range.
func (g *Group) Proc(rank int) Proc {
	// A binary search by hand, since package core may call no function value.
	first := 0
	for n := len(g.spans); n > 1; n -= n / 2 {
		if int(g.spans[first+n/2].start) <= rank {
			first += n / 2
		}
	}
	s := &g.spans[first]
	return s.first + (Proc(rank)-Proc(s.start))*s.stride
}

// Rank returns the rank of p, or Undefined.
func (g *Group) Rank(p Proc) int {
	if len(g.spans) > scanLimit {
		return g.indexedRank(p)
	}
	for _, s := range g.spans {
		if i := (p - s.first) / s.stride; i >= 0 && int32(i) < s.count && s.first+i*s.stride == p {
			return int(s.start) + int(i)
		}
	}
	return Undefined
}

func (g *Group) indexedRank(p Proc) int {
	g.indexOnce.Do(func() {
		g.index = make(map[Proc]int32, g.size)
		for rank, p := range g.All() {
			g.index[p] = int32(rank)
		}
	})
	if rank, ok := g.index[p]; ok {
		return int(rank)
	}
	return Undefined
}

// Has reports whether p is in the group.
func (g *Group) Has(p Proc) bool { return g.Rank(p) != Undefined }

// All yields each rank with its process, in order.
func (g *Group) All() iter.Seq2[int, Proc] {
	return func(yield func(int, Proc) bool) {
		for _, s := range g.spans {
			for i := range s.count {
				if !yield(int(s.start+i), s.first+Proc(i)*s.stride) {
					return
				}
			}
		}
	}
}
