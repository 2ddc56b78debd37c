package cluster

import (
	"strings"
	"testing"
)

// Neighbours keep shared memory, so only one rank on each node reads from another.
func TestLibfabricBetweenHosts(t *testing.T) {
	need(t, "fi_info", *hydra)
	c := newCluster(t, 3).startSSH().startSlurm("linuxproc")
	want := c.succeed("covey run -n 6 exercise-c")
	for _, launcher := range []string{
		"covey run -H node1,node2,node3 -ppn 2",
		*hydra + " -hosts node1,node2,node3 -n 6 -ppn 2",
		c.srun("pmix")(3, 2),
	} {
		line := "env COVEY_NETWORK=ofi:tcp COVEY_VERBOSE=1 " + launcher + " exercise-c"
		output, log, code := c.launch(line).finish()
		if code != 0 || output != want || strings.Count(log, " on eth0: ") != 6 || strings.Count(log, "read 4194304 ") != 3 {
			t.Errorf("%s: exit code %d\n%s%s", line, code, output, log)
		}
	}
	c.expectNothingLeft()
}
