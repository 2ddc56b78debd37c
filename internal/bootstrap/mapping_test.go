package bootstrap

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAMappingAgreesWithItsList(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		nodes, ranks := make([]int, 1+random.IntN(12)), [3][]int{}
		for rank := range nodes {
			nodes[rank] = random.IntN(len(ranks))
			ranks[nodes[rank]] = append(ranks[nodes[rank]], rank)
		}
		m := MappingOf(nodes)
		for rank, node := range nodes {
			if on := slices.Collect(m.Ranks(node)); m.Node(rank) != node || !slices.Equal(on, ranks[node]) {
				t.Fatalf("of %v, rank %d is on node %d, and node %d has %v", nodes, rank, m.Node(rank), node, on)
			}
		}
	}
}
