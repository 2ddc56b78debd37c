//go:build cgo && linux

package pmix

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/covey-mpi/covey/internal/bootstrap"
	"github.com/covey-mpi/covey/internal/bootstrap/pmi1"
	"github.com/covey-mpi/covey/internal/cpu"
)

// All that is read here came with PMIx_Init, so none of it costs a request.

// told returns what the launcher has said about a rank or the whole job, or the zero value.
func told(rank int, key string) value {
	v, _ := get(rank, key, inProcess)
	return v
}

func describe(namespace string, rank int) (bootstrap.Info, error) {
	size := told(wholeJob, keyJobSize).number
	if size == 0 { // The shared store of PMIx 4 admits only as many clients as the host has ranks.
		return bootstrap.Info{}, fmt.Errorf("the launcher's PMIx server does not describe the job; most likely %w", errRankTaken)
	}
	if rank >= size || size > pmi1.MaxSize {
		return bootstrap.Info{}, fmt.Errorf("the launcher's PMIx server gives this process rank %d in a job of %d", rank, size)
	}
	return bootstrap.Info{
		Job: namespace, Rank: rank, Size: size,
		AppNum:        max(told(rank, keyAppNum).number, 0),
		UniverseSize:  max(told(wholeJob, keyUniverseSize).number, size),
		BoundCPUs:     boundCPUs(),
		FenceTimesOut: true,
	}, nil
}

// boundCPUs returns 0 unless the launcher names the CPUs of all the host's ranks.
func boundCPUs() int {
	all := map[int]bool{}
	for peer := range strings.SplitSeq(string(told(wholeJob, keyLocalPeers).bytes), ",") {
		rank, err := strconv.Atoi(peer)
		if err != nil {
			return 0
		}
		cpus, err := cpu.ParseSet(strings.TrimPrefix(string(told(rank, keyCPUs).bytes), "hwloc:"))
		if err != nil || len(cpus) == 0 {
			return 0
		}
		for _, number := range cpus {
			all[number] = true
		}
	}
	return len(all)
}

// mapNodes asks about each rank only as a last resort. Slurm 22.05 would give all of them the
// asker's node, but it has the mapping in PMI-1's form.
func mapNodes(size int) (*bootstrap.Mapping, error) {
	if told(wholeJob, keyLocalSize).number == size {
		return bootstrap.NewMapping(size, bootstrap.Block{Nodes: 1, Ranks: size}), nil
	}
	if mapping := told(wholeJob, keyMapping).bytes; len(mapping) > 0 {
		return pmi1.ParseMapping(string(mapping), size)
	}
	nodes := make([]int, size)
	for rank := range nodes {
		node, err := get(rank, keyNode, inProcess)
		if err != nil {
			return nil, err
		}
		nodes[rank] = node.number
	}
	return bootstrap.MappingOf(nodes), nil
}
