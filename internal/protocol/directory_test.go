package protocol

import (
	"testing"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/topology"
)

// roundRobin is a host whose ranks take turns among four NUMA nodes, as under --map-by numa.
type roundRobin struct{ memory.Host }

func (roundRobin) Shares(group.Proc) bool { return true }

func (roundRobin) Location(p group.Proc) topology.Location {
	return topology.Location{NUMA: int32(p)%4 + 1}
}

// A rank migrates to the CPU of this number in its mask, so those of a node must count up from 0.
func TestRanksAreNumberedWithinTheirPartOfTheHost(t *testing.T) {
	for rank := range 32 {
		e := Engine{config: Config{Rank: rank, Size: 32, Host: roundRobin{}, Node: func(rank int) int { return rank / 16 }}}
		if place, size := e.placeOnHost(); place != rank%16/4 || size != 16 {
			t.Errorf("rank %d is number %d, on a host of %d", rank, place, size)
		}
	}
}
