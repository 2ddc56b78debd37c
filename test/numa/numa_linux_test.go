package numa

import (
	"fmt"
	"testing"

	"github.com/covey-mpi/covey/test/build"
	"github.com/covey-mpi/covey/test/guest"
)

// options make two sockets of two nodes of two cores. Node 3 has no memory, and node 4 no CPUs.
func options() []string {
	options := []string{"-smp", "8,sockets=2,cores=4"}
	for i, node := range []string{"cpus=0-1,memdev=m0", "cpus=2-3,memdev=m1", "cpus=4-5,memdev=m2", "cpus=6-7", "memdev=m3"} {
		options = append(options, "-numa", fmt.Sprintf("node,nodeid=%d,%s", i, node))
	}
	for i := range 4 {
		options = append(options, "-object", fmt.Sprintf("memory-backend-ram,id=m%d,size=256M", i))
	}
	return options
}

const launch = "covey run --iface lo --timeout 5m "

// The jobs share one guest, and run in this order.
var jobs = []struct{ name, script, want string }{
	{"default", launch + "-n 6 placed cpus", "0-1/2 2-3/2 2-3/2 4-5/2 6-7/2 6-7/2"},
	{"few ranks", launch + "-n 2 placed cpus", "0-7/4 0-7/4"},
	{"bind-to none", launch + "-n 4 --bind-to none placed cpus", "0-7/2 0-7/2 0-7/2 0-7/2"},
	{"inherited mask", "taskset -c 1-3 " + launch + "-n 6 placed cpus", "1/2 1/2 2-3/2 2-3/2 2-3/2 2-3/2"},
	{"map-by socket", launch + "-n 3 --map-by socket placed cpus", "0-3/2 4-7/4 0-3/2"},
	{"spawned", launch + "-n 1 placed spawn", "0-1/2 2-3/2 4-5/2 6-7/2"},

	{"split by node", launch + "-n 6 split hwloc://NUMANode", "011344"},
	{"split by socket", launch + "-n 4 split Package", "0022"},
	{"split of unbound ranks", launch + "-n 2 split numanode", "--"},
	{"hierarchy", launch + "-n 5 --bind-to core placed hierarchy", "/Package4/NUMANode2/L2Cache1 /Package4/NUMANode2/L2Cache1 " +
		"/Package4/NUMANode2/L2Cache1 /Package4/NUMANode2/L2Cache1 /Package1"},

	{"memory from Alloc", "taskset -c 0-5 " + launch + "-n 3 placed alloc", "0 1 2"},
	{"memory of a window", "taskset -c 0-5 " + launch + "-n 3 placed window", "0 1 2"},

	{"offline CPUs", "for n in 2 3 5; do echo 0 >/sys/devices/system/cpu/cpu$n/online; done; " + launch + "placed cpus",
		"0-1/2 0-1/2 4/2 6-7/2 6-7/2"},
}

func TestJobs(t *testing.T) {
	guest.Run(t, guest.Machine{
		Programs: []string{"make", "cc", "taskset"},
		Options:  options(),
		Build: func(dir string) {
			if err := build.Covey(dir, "./testdata/placed"); err != nil {
				t.Fatal(err)
			}
			guest.CompileC(t, dir, "split")
		},
	}, func() {
		for _, job := range jobs {
			t.Run(job.name, func(t *testing.T) {
				if got := guest.Shell(t, "%s", job.script); got != job.want {
					t.Errorf("%s\n got %s\nwant %s", job.script, got, job.want)
				}
			})
		}
	})
}
