// Package topologytest has hosts for tests. They are not copies of a /sys: each is generated
// from the published shape of a real machine, and has only the files that describe its CPUs.
package topologytest

import (
	"fmt"
	"io/fs"
	"testing/fstest"

	"github.com/covey-mpi/covey/internal/cpu"
)

// A Shape is a host whose cores are numbered in a row, and whose second threads follow all
// the first ones.
type Shape struct {
	Cores, Threads            int // in the host; in a core
	PerSocket, PerNode, PerL3 int // cores
	NodesWithoutCPUs          int
}

var (
	// EPYC is two AMD EPYC 7H12 with four NUMA nodes each. The numbering is that of MeluXina's
	// cluster nodes (docs.lxp.lu/system/detailed_arch), where node 1 is 16-31,144-159. LUMI's
	// user guide (docs/hardware/lumic.md) says that four cores of this series share an L3 cache.
	EPYC = Shape{Cores: 128, Threads: 2, PerSocket: 64, PerNode: 16, PerL3: 4}

	// SapphireRapids is two Intel Xeon Max 9480 in SNC4 mode, with their HBM as eight more
	// nodes. It follows the output of lscpu in "NMI Reported with console_blast.sh" (linux-kernel
	// list, 7 February 2024), where node 1 is 14-27,126-139 and there are two L3 caches.
	SapphireRapids = Shape{Cores: 112, Threads: 2, PerSocket: 56, PerNode: 14, PerL3: 56, NodesWithoutCPUs: 8}

	// Graviton3 has the cores and caches that github.com/aws/aws-graviton-getting-started gives.
	Graviton3 = Shape{Cores: 64, Threads: 1, PerSocket: 64, PerNode: 64, PerL3: 64}

	// Graviton4 is that guide's instance with two sockets and two nodes. The guide gives no
	// numbering, so that of the other hosts is assumed.
	Graviton4 = Shape{Cores: 192, Threads: 1, PerSocket: 96, PerNode: 96, PerL3: 96}
)

// CPUs returns all of the host's.
func (s Shape) CPUs() cpu.Set { return s.around(0, s.Cores) }

// around returns the CPUs of the part, of so many cores, that has the given core.
func (s Shape) around(core, cores int) (cpus cpu.Set) {
	for thread := range s.Threads {
		for i := range cores {
			cpus = append(cpus, thread*s.Cores+core/cores*cores+i)
		}
	}
	return cpus
}

// Sys returns the host's /sys/devices/system.
func (s Shape) Sys() Sys {
	sys := Sys{fstest.MapFS{}}
	for _, n := range s.CPUs() {
		core := n % s.Cores
		dir := fmt.Sprint("cpu/cpu", n)
		sys.Write(dir+"/topology/physical_package_id", core/s.PerSocket)
		sys.Write(dir+"/topology/core_siblings_list", s.around(core, s.PerSocket))
		sys.Write(dir+"/topology/thread_siblings_list", s.around(core, 1))
		sys.Write(fmt.Sprint(dir, "/node", core/s.PerNode), "")
		sys.Write(fmt.Sprint("node/node", core/s.PerNode, "/cpulist"), s.around(core, s.PerNode))
		for index, cache := range []struct {
			level, cores int
			kind         string
		}{{1, 1, "Data"}, {1, 1, "Instruction"}, {2, 1, "Unified"}, {3, s.PerL3, "Unified"}} {
			dir := fmt.Sprint(dir, "/cache/index", index)
			sys.Write(dir+"/level", cache.level)
			sys.Write(dir+"/type", cache.kind)
			sys.Write(dir+"/shared_cpu_list", s.around(core, cache.cores))
		}
	}
	for i := range s.NodesWithoutCPUs {
		sys.Write(fmt.Sprint("node/node", s.Cores/s.PerNode+i, "/cpulist"), "")
	}
	return sys
}

// A Sys is a file system that a test may change.
type Sys struct{ fstest.MapFS }

// Write makes a file of one line.
func (s Sys) Write(name string, value any) {
	s.MapFS[name] = &fstest.MapFile{Data: fmt.Appendln(nil, value)}
}

// A Counter is a file system that counts how often something in it is opened.
type Counter struct {
	FS     fs.FS
	Opened int
}

// Open implements [fs.FS].
func (c *Counter) Open(name string) (fs.File, error) {
	c.Opened++
	return c.FS.Open(name)
}

// Set returns the CPUs of a valid list, such as "0-3,8".
func Set(list string) cpu.Set {
	s, err := cpu.ParseSet(list)
	if err != nil {
		panic(err)
	}
	return s
}
