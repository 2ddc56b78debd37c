package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A cost is what a job takes for each of its ranks.
type cost struct {
	// launch is the bytes between the login host and the nodes, ssh's own included.
	launch int
	// memory is the proportional set size, but for the program's file.
	memory      int
	connections float64
}

// measure runs the steps with perHost ranks on each of the first nodes.
func (c *cluster) measure(nodes, perHost int, steps string) cost {
	traffic := func() int { return c.login.sent("eth0") + c.login.received("eth0") }
	before, ranks := traffic(), nodes*perHost
	job := c.launch(fmt.Sprintf("covey run -H node[1-%d] -ppn %d -n %d exercise %s pause", nodes, perHost, ranks, steps))
	job.await("ready")
	total := cost{launch: traffic() - before}
	for _, h := range c.nodes[:nodes] {
		for _, line := range append(h.proc("net/tcp"), h.proc("net/tcp6")...) {
			const established, ssh = "01", ":0016"
			if f := strings.Fields(line); len(f) > 3 && f[3] == established && !strings.Contains(f[1]+f[2], ssh) {
				total.connections++
			}
		}
		for id, program := range h.processes() {
			if filepath.Base(program) == "exercise" {
				total.memory += h.memoryOf(id)
			}
		}
	}
	job.resume()
	each := cost{total.launch / ranks, total.memory / ranks, total.connections / float64(ranks)}
	c.t.Logf("%3d ranks on %2d hosts, %-10s per rank: %5d bytes to launch, %5d KiB, %5.2f connections",
		ranks, nodes, steps, each.launch, each.memory>>10, each.connections)
	return each
}

func (h *host) memoryOf(id string) (bytes int) {
	text, err := os.ReadFile(filepath.Join("/proc", h.pid, "root/proc", id, "smaps_rollup"))
	must(h.t, err)
	for line := range strings.Lines(string(text)) {
		var name string
		var kib int
		if _, _ = fmt.Sscan(line, &name, &kib); name == "Pss_Anon:" || name == "Pss_Shmem:" {
			bytes += kib << 10
		}
	}
	return bytes
}

func TestCostsFollowThePeersInUse(t *testing.T) {
	few, many, perHost := 2, 20, 2
	if *large {
		few, many, perHost = 3, 30, 8
	}
	c := newCluster(t, many).startSSH()
	small, big := c.measure(few, perHost, "ring"), c.measure(many, perHost, "ring")
	if big.connections != 2/float64(perHost) {
		t.Errorf("a ring has %v connections for each rank; want two for each host", big.connections)
	}
	if big.launch > small.launch*3/2 || big.memory > small.memory*3/2 {
		t.Errorf("ten times the ranks cost %+v each, up from %+v", big, small)
	}
	if *large {
		for _, steps := range []string{"allreduce", "alltoall"} {
			c.measure(few, perHost, steps)
			c.measure(many, perHost, steps)
		}
	}
}

func TestMorePeersThanOpenFiles(t *testing.T) {
	need(t, "prlimit", *hydra)
	c := newCluster(t, 2).startSSH()
	const cramped = " prlimit --nofile=44 exercise everyone allreduce"
	c.succeed("covey run -H node[1-2] -ppn 16 -n 32 --tcp" + cramped + " files")
	// This launcher gives no secret, and answers no look-up during the last fence.
	c.succeed(*hydra + " -hosts node1,node2 -ppn 16 -n 32" + cramped)
}

func Test256RanksOn32Hosts(t *testing.T) {
	if !*large {
		t.Skip("it needs -large")
	}
	newCluster(t, 32).startSSH().succeed("covey run -H node[1-32] -ppn 8 -n 256 exercise allreduce alltoall alltoallv")
}
