package cluster

import (
	"testing"
)

// A pmixLauncher is the start of the commands by which a launcher runs jobs through PMIx.
type pmixLauncher struct {
	name string
	// command takes "-n RANKS", and then a program.
	command string
	// inPairs and inTurn are the options that put six ranks on three hosts in those ways.
	inPairs, inTurn string
}

// coveyExec goes before a Go program, and before one that was built for another MPI.
const coveyExec = " " + installedCovey + " exec"

var srunPMIx = pmixLauncher{"srun", "srun --mpi=pmix", " -N 3 -n 6 --ntasks-per-node 2", " -N 3 -n 6 --ntasks-per-node 2 --distribution cyclic"}

// mpirun returns the launcher of Open MPI 4 or 5, which needs startSSH. All hosts share /tmp, but not /run.
func (c *cluster) mpirun(version int) pmixLauncher {
	const options = " --allow-run-as-root --bind-to none --host node1:2,node2:2,node3:2"
	l := pmixLauncher{inPairs: " -n 6", inTurn: " -n 6 --map-by node"}
	if version == 4 {
		need(c.t, *mpirun4)
		l.name, l.command = "mpirun4", *mpirun4+" --mca orte_tmpdir_base /run --mca oob_tcp_if_include eth0"+options
	} else {
		need(c.t, *mpirun5)
		l.name, l.command = "mpirun5", *mpirun5+" --prtemca prte_tmpdir_base /run --prtemca prte_if_include eth0"+options
	}
	return l
}

// underPMIx runs a test on three hosts under each launcher that offers PMIx.
func underPMIx(t *testing.T, test func(c *cluster, l pmixLauncher)) {
	t.Parallel()
	t.Run("srun", func(t *testing.T) { test(newCluster(t, 3).startSlurm("linuxproc"), srunPMIx) })
	t.Run("tree", func(t *testing.T) { test(newCluster(t, 3).startSlurm("linuxproc", "TreeWidth=2"), srunPMIx) })
	t.Run("mpirun4", func(t *testing.T) {
		c := newCluster(t, 3).startSSH()
		test(c, c.mpirun(4))
	})
	t.Run("mpirun5", func(t *testing.T) {
		c := newCluster(t, 3).startSSH()
		test(c, c.mpirun(5))
	})
}

func TestPMIx(t *testing.T) {
	underPMIx(t, func(c *cluster, l pmixLauncher) {
		c.expectBulk(l.command+l.inPairs+" exercise-c", 1, 0)
		c.expectBulk(l.command+l.inTurn+coveyExec+" exercise bulk late", 2, 0)
		c.expectRedirected(l.command + " -n 2" + coveyExec)
		c.launch(l.command + " -n 2 exercise ring").expectFailure("covey exec")
	})
}
