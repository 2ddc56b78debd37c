package cpus

import (
	"fmt"
	"testing"
	"testing/fstest"
)

// twoSockets has 2 sockets of 2 cores of 2 threads; CPUs n and n+4 share a core.
func twoSockets(allowed ...int) Topology {
	sys := fstest.MapFS{}
	for cpu := range 8 {
		sys[fmt.Sprintf("cpu%d/topology/thread_siblings_list", cpu)] = &fstest.MapFile{Data: fmt.Appendf(nil, "%d,%d\n", cpu%4, cpu%4+4)}
		sys[fmt.Sprintf("cpu%d/topology/physical_package_id", cpu)] = &fstest.MapFile{Data: fmt.Appendln(nil, cpu%4/2)}
		sys[fmt.Sprintf("cpu%d/node%d", cpu, cpu%4/2)] = &fstest.MapFile{}
	}
	return Topology{CPUs: allowed, Sys: sys}
}

func TestAssign(t *testing.T) {
	whole := twoSockets(0, 1, 2, 3, 4, 5, 6, 7)
	for _, test := range []struct {
		topology Topology
		binding  Binding
		want     string
	}{
		{whole, Binding{}, "[[] [] []]"},
		{whole, Binding{To: Core}, "[[0 4] [1 5] [2 6]]"},
		{whole, Binding{To: Core, Width: 2}, "[[0 1 4 5] [2 3 6 7] [0 1 4 5]]"},
		{whole, Binding{To: Core, Spread: Socket}, "[[0 4] [2 6] [1 5]]"},
		{whole, Binding{To: Core, Spread: NUMA, Run: 2}, "[[0 4] [1 5] [2 6]]"},
		{whole, Binding{To: Socket, Spread: Core}, "[[0 1 4 5] [0 1 4 5] [2 3 6 7]]"},
		{whole, Binding{To: Thread}, "[[0] [1] [2]]"},
		{twoSockets(2, 3, 7), Binding{To: Core}, "[[2] [3 7] [2]]"},
		{Topology{CPUs: []int{0, 1}, Sys: fstest.MapFS{}}, Binding{To: Core, Spread: Socket}, "[[0] [1] [0]]"},
	} {
		if got := fmt.Sprint(test.topology.Assign(test.binding, 3)); got != test.want {
			t.Errorf("%+v on %v gave %s, want %s", test.binding, test.topology.CPUs, got, test.want)
		}
	}
}
