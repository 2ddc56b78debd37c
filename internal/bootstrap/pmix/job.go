//go:build cgo && linux

package pmix

import (
	"fmt"
	"slices"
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
		return bootstrap.Info{}, fmt.Errorf("the launcher's PMIx server does not describe the job; most likely %w", bootstrap.ErrRankTaken)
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

// localPeers returns the ranks on a rank's host, or for wholeJob on this one, if the launcher says.
func localPeers(rank int) (peers []int) {
	for word := range strings.SplitSeq(string(told(rank, keyLocalPeers).bytes), ",") {
		peer, err := strconv.Atoi(word)
		if err != nil {
			return nil
		}
		peers = append(peers, peer)
	}
	return peers
}

// boundCPUs returns 0 unless the launcher names the CPUs of all the host's ranks.
func boundCPUs() int {
	all := map[int]bool{}
	for _, rank := range localPeers(wholeJob) {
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

// mapNodes goes by the hosts' names, unless the launcher has the mapping in PMI-1's form, as Slurm does.
// Neither Slurm 22.05 nor Open MPI 4 gives the right PMIX_NODEID for a rank on another host.
func mapNodes(size int) (*bootstrap.Mapping, error) {
	if told(wholeJob, keyLocalSize).number == size {
		return bootstrap.NewMapping(size, bootstrap.Block{Nodes: 1, Ranks: size}), nil
	}
	if mapping := told(wholeJob, keyMapping).bytes; len(mapping) > 0 {
		return pmi1.ParseMapping(string(mapping), size)
	}
	const unknown = -1
	nodes, numbers := slices.Repeat([]int{unknown}, size), map[string]int{}
	for rank := range nodes {
		if nodes[rank] != unknown {
			continue
		}
		host, err := get(rank, keyHost, inProcess)
		if err != nil {
			return nil, err
		}
		if node, known := numbers[string(host.bytes)]; known {
			nodes[rank] = node
			continue
		}
		nodes[rank], numbers[string(host.bytes)] = len(numbers), len(numbers)
		// A get takes some 20 µs, so this one spares those for the host's other ranks.
		if peers := localPeers(rank); slices.Contains(peers, rank) && slices.Min(peers) >= 0 && slices.Max(peers) < size {
			for _, peer := range peers {
				nodes[peer] = nodes[rank]
			}
		}
	}
	return bootstrap.MappingOf(nodes), nil
}
