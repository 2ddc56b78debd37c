package topology

import (
	"io/fs"
	"strconv"
	"strings"
	"sync"

	"github.com/covey-mpi/covey/internal/cpu"
)

// sysfs is /sys/devices/system, which Linux describes in Documentation/ABI. The kernel
// leaves out the files for what it does not know, so a failure to read is no error.
type sysfs struct{ fs.FS }

var everyCPU = sync.OnceValue(func() cpu.Set {
	all := make(cpu.Set, cpu.Max)
	for i := range all {
		all[i] = i
	}
	return all
})

func cpuDir(n int) string { return "cpu/cpu" + strconv.Itoa(n) }

func cacheDir(n, index int) string { return cpuDir(n) + "/cache/index" + strconv.Itoa(index) }

func (s sysfs) read(name string) string {
	text, _ := fs.ReadFile(s.FS, name)
	return strings.TrimSpace(string(text))
}

// list reads a list of CPUs, which counts only if it has CPU n.
func (s sysfs) list(name string, n int) cpu.Set {
	if cpus, _ := cpu.ParseSet(s.read(name)); cpus.Has(n) {
		return cpus
	}
	return nil
}

// highest returns the highest N for which dir has an entry called prefixN, or -1.
func (s sysfs) highest(dir, prefix string) int {
	entries, _ := fs.ReadDir(s.FS, dir)
	highest := -1
	for _, entry := range entries {
		if digits, ok := strings.CutPrefix(entry.Name(), prefix); ok {
			if n, err := strconv.Atoi(digits); err == nil {
				highest = max(highest, n)
			}
		}
	}
	return highest
}

// part reads the part that holds CPU n. The lists of siblings have newer names too, but
// only since Linux 5.3.
func (s sysfs) part(level Level, n int) cpu.Set {
	switch level {
	case Socket:
		// With no id, the kernel's default list would make a socket of each CPU.
		if s.read(cpuDir(n)+"/topology/physical_package_id") == "-1" {
			return nil
		}
		return s.list(cpuDir(n)+"/topology/core_siblings_list", n)
	case NUMA:
		if node := s.highest(cpuDir(n), "node"); node >= 0 {
			return s.list("node/node"+strconv.Itoa(node)+"/cpulist", n)
		}
		return everyCPU() // A kernel without NUMA has one node.
	case L1, L2, L3:
		return s.cache(strconv.Itoa(1+int(L1-level)), n)
	case Core:
		return s.list(cpuDir(n)+"/topology/thread_siblings_list", n)
	}
	return everyCPU()
}

// cache reads the data cache of a level. Its index depends on the caches below it.
func (s sysfs) cache(level string, n int) cpu.Set {
	for index := 0; ; index++ {
		dir := cacheDir(n, index)
		if found := s.read(dir + "/level"); found == "" {
			return nil
		} else if found == level && s.read(dir+"/type") != "Instruction" {
			return s.list(dir+"/shared_cpu_list", n)
		}
	}
}

// lastCache reads the last-level cache, which the kernel lists last.
func (s sysfs) lastCache(n int) cpu.Set {
	return s.list(cacheDir(n, s.highest(cpuDir(n)+"/cache", "index"))+"/shared_cpu_list", n)
}
