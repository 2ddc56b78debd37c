package bootstrap

import (
	"iter"
	"slices"
)

// A Block gives each of Nodes consecutive nodes, from First on, Ranks consecutive ranks.
type Block struct{ First, Nodes, Ranks int }

// A Mapping says which node each rank of a job is on. Its size and the time of its methods
// follow the number of its blocks, which is one for a regular placement of any size.
type Mapping struct {
	blocks       []Block
	starts       []int // the first rank of each block
	period, size int
}

// NewMapping returns the mapping of size ranks to blocks, none of them empty. Blocks that
// cover too few ranks repeat.
func NewMapping(size int, blocks ...Block) *Mapping {
	m := &Mapping{blocks: blocks, size: size}
	for _, b := range blocks {
		m.starts = append(m.starts, m.period)
		m.period += b.Nodes * b.Ranks
	}
	return m
}

// MappingOf returns the mapping that has each rank on its element of nodes.
func MappingOf(nodes []int) *Mapping {
	var blocks []Block
	for rest := nodes; len(rest) > 0; {
		run := 1
		for run < len(rest) && rest[run] == rest[0] {
			run++
		}
		if last := len(blocks) - 1; last >= 0 && blocks[last].Ranks == run && blocks[last].First+blocks[last].Nodes == rest[0] {
			blocks[last].Nodes++
		} else {
			blocks = append(blocks, Block{rest[0], 1, run})
		}
		rest = rest[run:]
	}
	cyclic := NewMapping(len(nodes), blocks[:min(len(blocks), 1)]...)
	for rank, node := range nodes {
		if cyclic.Node(rank) != node {
			return NewMapping(len(nodes), blocks...)
		}
	}
	return cyclic
}

// Blocks returns the blocks, which the caller must not change.
func (m *Mapping) Blocks() []Block { return m.blocks }

// Node returns the node of a rank.
func (m *Mapping) Node(rank int) int {
	if rank >= m.period {
		rank %= m.period
	}
	i, isFirst := slices.BinarySearch(m.starts, rank)
	if !isFirst {
		i--
	}
	return m.blocks[i].First + (rank-m.starts[i])/m.blocks[i].Ranks
}

// Ranks yields the ranks on a node, in order.
func (m *Mapping) Ranks(node int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for round := 0; round < m.size; round += m.period {
			for i, b := range m.blocks {
				if node < b.First || node >= b.First+b.Nodes {
					continue
				}
				first := round + m.starts[i] + (node-b.First)*b.Ranks
				for rank := first; rank < min(first+b.Ranks, m.size); rank++ {
					if !yield(rank) {
						return
					}
				}
			}
		}
	}
}
