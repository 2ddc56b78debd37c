// Package cpus chooses the CPUs that each rank of a host is bound to.
package cpus

import (
	"fmt"
	"io/fs"
	"slices"
	"strconv"
)

// A Level is a kind of part of a host. The zero Level is the whole host.
type Level string

// The levels.
const (
	Host   Level = ""
	Socket Level = "socket"
	NUMA   Level = "numa"
	L3     Level = "l3cache"
	L2     Level = "l2cache"
	L1     Level = "l1cache"
	Core   Level = "core"
	Thread Level = "hwthread"
)

// ParseLevel reads the name of a level, in Open MPI's or Hydra's spelling.
func ParseLevel(name string) (Level, error) {
	switch level := Level(name); level {
	case Socket, NUMA, L3, L2, L1, Core, Thread:
		return level, nil
	case "package":
		return Socket, nil
	case "none", "node", "machine", "board":
		return Host, nil
	}
	return Host, fmt.Errorf("%q is not one of none, node, socket, numa, l3cache, l2cache, l1cache, core and hwthread", name)
}

// A Binding says how the ranks of a host are bound. The zero Binding binds nothing.
type Binding struct {
	To     Level // what a rank is bound to
	Width  int   // how many of them; 0 means 1
	Spread Level // ranks take turns among these parts,
	Run    int   // this many in a row; 0 means 1
}

// A Topology is the CPUs that a process may use, and the kernel's account of them.
type Topology struct {
	CPUs []int
	Sys  fs.FS // /sys/devices/system/cpu
}

// Parts groups the CPUs by level. Where the kernel does not say, each CPU is a
// core, and the host is one socket.
func (t Topology) Parts(level Level) (parts [][]int) {
	index := map[string]int{}
	for _, cpu := range t.CPUs {
		name := t.partName(level, cpu)
		if _, seen := index[name]; !seen {
			index[name] = len(parts)
			parts = append(parts, nil)
		}
		parts[index[name]] = append(parts[index[name]], cpu)
	}
	return parts
}

func (t Topology) partName(level Level, cpu int) string {
	dir, alone := "cpu"+strconv.Itoa(cpu), strconv.Itoa(cpu)
	read := func(file, otherwise string) string {
		if text, err := fs.ReadFile(t.Sys, dir+"/"+file); err == nil {
			return string(text)
		}
		return otherwise
	}
	switch level {
	case Thread:
		return alone
	case Core, L1:
		return read("topology/thread_siblings_list", alone)
	case L2:
		return read("cache/index2/shared_cpu_list", alone)
	case L3:
		return read("cache/index3/shared_cpu_list", "")
	case Socket:
		return read("topology/physical_package_id", "")
	case NUMA:
		if nodes, _ := fs.Glob(t.Sys, dir+"/node[0-9]*"); len(nodes) > 0 {
			return nodes[0][len(dir):]
		}
	}
	return ""
}

// Assign returns the CPUs of each of a host's ranks, or nils if b binds nothing.
// When the parts run out, it starts over.
func (t Topology) Assign(b Binding, ranks int) [][]int {
	sets := make([][]int, ranks)
	if b.To == Host || len(t.CPUs) == 0 {
		return sets
	}
	units, regions := t.Parts(b.To), t.Parts(b.Spread)
	within := make([][][]int, len(regions))
	for i, region := range regions {
		for _, unit := range units {
			if slices.ContainsFunc(unit, func(cpu int) bool { return slices.Contains(region, cpu) }) {
				within[i] = append(within[i], unit)
			}
		}
	}
	taken := make([]int, len(regions))
	for rank := range sets {
		i := rank / max(b.Run, 1) % len(regions)
		for range min(max(b.Width, 1), len(within[i])) {
			sets[rank] = append(sets[rank], within[i][taken[i]%len(within[i])]...)
			taken[i]++
		}
		slices.Sort(sets[rank])
	}
	return sets
}
