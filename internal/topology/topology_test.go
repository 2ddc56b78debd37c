package topology

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/topology/topologytest"
)

var set = topologytest.Set

// small has 2 sockets of 2 nodes of 2 cores. CPUs n and n+8 share a core.
var small = topologytest.Shape{Cores: 8, Threads: 2, PerSocket: 4, PerNode: 2, PerL3: 4}

func divide(h *Host, level Level, cpus cpu.Set) []cpu.Set {
	return slices.Collect(h.Divide(level, cpus))
}

func TestRealMachines(t *testing.T) {
	type parts struct {
		count int
		last  string
	}
	for name, test := range map[string]struct {
		shape topologytest.Shape
		want  map[Level]parts
	}{
		"EPYC": {topologytest.EPYC, map[Level]parts{
			Machine: {1, "0-255"}, Socket: {2, "64-127,192-255"}, NUMA: {8, "112-127,240-255"}, L3: {32, "124-127,252-255"},
			L2: {128, "127,255"}, L1: {128, "127,255"}, Core: {128, "127,255"}, Thread: {256, "255"},
		}},
		"Sapphire Rapids": {topologytest.SapphireRapids, map[Level]parts{
			Socket: {2, "56-111,168-223"}, NUMA: {8, "98-111,210-223"}, L3: {2, "56-111,168-223"}, Core: {112, "111,223"},
		}},
		"Graviton3": {topologytest.Graviton3, map[Level]parts{Socket: {1, "0-63"}, NUMA: {1, "0-63"}, L3: {1, "0-63"}, Core: {64, "63"}}},
		"Graviton4": {topologytest.Graviton4, map[Level]parts{Socket: {2, "96-191"}, NUMA: {2, "96-191"}, L3: {2, "96-191"}, Core: {192, "191"}}},
	} {
		h := New(test.shape.Sys())
		for level, want := range test.want {
			all := divide(h, level, test.shape.CPUs())
			if got := (parts{len(all), all[len(all)-1].String()}); got != want {
				t.Errorf("%s, %v: got %v, want %v", name, level, got, want)
			}
		}
	}
}

func TestLocate(t *testing.T) {
	wide := topologytest.Shape{Cores: 960, Threads: 2, PerSocket: 60, PerNode: 60, PerL3: 60}
	for _, test := range []struct {
		shape topologytest.Shape
		want  map[string]Location
	}{
		{topologytest.EPYC, map[string]Location{
			"": {}, "0-255": {}, "63-64": {}, "64-127": {Socket: 65}, "80-95,208-223": {65, 81, 0}, "213": {65, 81, 85},
		}},
		{topologytest.SapphireRapids, map[string]Location{"13-14": {1, 0, 1}, "14-27,126-139": {1, 15, 1}}},
		{topologytest.Graviton3, map[string]Location{"0-63": {1, 1, 1}}},
		{wide, map[string]Location{"959,1919": {901, 901, 901}}},
	} {
		sys := test.shape.Sys()
		for cpus, want := range test.want {
			files := &topologytest.Counter{FS: sys}
			if got := New(files).Locate(set(cpus)); got != want || files.Opened > 6 {
				t.Errorf("CPUs %s of %+v: got %v from %d files, want %v", cpus, test.shape, got, files.Opened, want)
			}
		}
	}
}

func TestEachPartIsReadOnce(t *testing.T) {
	files := &topologytest.Counter{FS: topologytest.EPYC.Sys()}
	h := New(files)
	for range 2 {
		if cores := divide(h, Core, topologytest.EPYC.CPUs()); files.Opened != len(cores) {
			t.Errorf("opened %d files for %d cores", files.Opened, len(cores))
		}
	}
}

func remove(sys topologytest.Sys, fragments ...string) {
	for _, fragment := range fragments {
		maps.DeleteFunc(sys.MapFS, func(name string, _ *fstest.MapFile) bool { return strings.Contains(name, fragment) })
	}
}

func TestUnusualHosts(t *testing.T) {
	for name, test := range map[string]struct {
		change   func(topologytest.Sys)
		level    Level
		cpus     string
		parts    string
		location Location // of the last of them
	}{
		"an offline CPU that its node still lists": {
			func(sys topologytest.Sys) { remove(sys, "cpu2/topology", "cpu2/cache") },
			NUMA, "0-1,3", "[0-1 3]", Location{1, 3, 1},
		},
		"sparse node ids": {func(sys topologytest.Sys) {
			remove(sys, "/node1")
			sys.Write("node/node252/cpulist", "2-3,10-11")
			sys.Write("cpu/cpu2/node252", "")
			sys.Write("cpu/cpu3/node252", "")
		}, NUMA, "0-3", "[0-1 2-3]", Location{1, 3, 1}},
		"emulated nodes that have the same CPUs": {func(sys topologytest.Sys) {
			sys.Write("node/node0/cpulist", "0-3,8-11")
			sys.Write("node/node1/cpulist", "0-3,8-11")
		}, NUMA, "0-3", "[0-3]", Location{1, 1, 1}},
		"no NUMA":              {func(sys topologytest.Sys) { remove(sys, "node") }, NUMA, "0-7", "[0-7]", Location{5, 1, 5}},
		"no caches":            {func(sys topologytest.Sys) { remove(sys, "cache") }, L3, "0-7", "[0-7]", Location{5, 7, 0}},
		"L2 is the last level": {func(sys topologytest.Sys) { remove(sys, "index3") }, L2, "6-7,15", "[6 7,15]", Location{5, 7, 8}},
		"one L1 cache, so that L3 has index 2": {func(sys topologytest.Sys) {
			remove(sys, "cpu4/cache/index3")
			sys.Write("cpu/cpu4/cache/index1/level", 2)
			sys.Write("cpu/cpu4/cache/index2/level", 3)
			sys.Write("cpu/cpu4/cache/index2/shared_cpu_list", "4-7,12-15")
		}, L3, "3-4,12", "[3 4,12]", Location{5, 5, 5}},
		"no package ids": {func(sys topologytest.Sys) {
			for _, n := range small.CPUs() {
				sys.Write(fmt.Sprintf("cpu/cpu%d/topology/physical_package_id", n), -1)
				sys.Write(fmt.Sprintf("cpu/cpu%d/topology/core_siblings_list", n), n)
			}
		}, Socket, "0-7", "[0-7]", Location{0, 7, 5}},
		"no files": {func(sys topologytest.Sys) { clear(sys.MapFS) }, Core, "0,8", "[0 8]", Location{0, 1, 0}},
	} {
		sys, cpus := small.Sys(), set(test.cpus)
		test.change(sys)
		parts, location := divide(New(sys), test.level, cpus), New(sys).Locate(cpus[len(cpus)-1:])
		if fmt.Sprint(parts) != test.parts || location != test.location {
			t.Errorf("%s: got %v and %v, want %s and %v", name, parts, location, test.parts, test.location)
		}
	}
}

// FuzzDivide spoils one file. Every CPU must still be in exactly one part.
func FuzzDivide(f *testing.F) {
	sys := small.Sys()
	files := slices.Sorted(maps.Keys(sys.MapFS))
	f.Add(uint(len(files)-1), "1-6,8191")
	f.Add(uint(0), "-1")
	f.Fuzz(func(t *testing.T, file uint, text string) {
		spoilt := topologytest.Sys{MapFS: maps.Clone(sys.MapFS)}
		spoilt.Write(files[file%uint(len(files))], text)
		h := New(spoilt)
		for level := range Levels {
			parts := divide(h, level, small.CPUs())
			if all := slices.Sorted(slices.Values(slices.Concat(parts...))); !slices.Equal(all, small.CPUs()) {
				t.Errorf("%v: %v", level, parts)
			}
		}
	})
}

func TestParseLevel(t *testing.T) {
	for name, want := range map[string]Level{"NUMANode": NUMA, "socket": Socket, "HWLOC://l3cache": L3, "hwthread": Thread, "node": Machine} {
		if got, ok := ParseLevel(name); !ok || got != want {
			t.Errorf("%s gave %v, %t", name, got, ok)
		}
	}
	for level := range Levels {
		if got, ok := ParseLevel(level.String()); !ok || got != level {
			t.Errorf("%v gave %v, %t", level, got, ok)
		}
	}
	for _, name := range []string{"", "hwloc://", "gpu", "other://Core"} {
		if got, ok := ParseLevel(name); ok {
			t.Errorf("%q gave %v", name, got)
		}
	}
}

func BenchmarkLocate(b *testing.B) {
	for b.Loop() {
		New(Local.sys.FS).Locate(cpu.Allowed())
	}
}
