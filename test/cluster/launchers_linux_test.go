package cluster

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// installedCovey is the word for the covey command that has covey-helper and the C libraries beside it.
const installedCovey = "installed-covey"

// words splits a command line, and puts in the paths of the programs that it names.
func (c *cluster) words(line string) []string {
	c.t.Helper()
	args := strings.Fields(line)
	for i, arg := range args {
		if slices.Contains([]string{"covey", "heat", "exercise", "exercise-c", "names-c", "pmix-c", "mpich-c"}, arg) {
			args[i] = program(c.t, arg)
		} else if arg == installedCovey {
			program(c.t, "exercise-c") // makes the installation
			args[i] = installation() + "/bin/covey"
		}
	}
	return args
}

// within returns the cluster for use in a subtest.
func (c *cluster) within(t *testing.T) *cluster {
	outer := c.t
	c.t = t
	t.Cleanup(func() { c.t = outer })
	return c
}

// succeed returns the output of a job that is launched on the login host.
func (c *cluster) succeed(line string) string {
	c.t.Helper()
	output, complaints, code := c.launch(line).finish()
	if code != 0 {
		c.t.Fatalf("%s: exit code %d\n%s%s", line, code, output, complaints)
	}
	return output
}

func (c *cluster) launch(line string) *running {
	c.t.Helper()
	return c.login.start(c.words(line)...)
}

// expectFailure waits for a job to fail with a message that has each of the parts.
func (r *running) expectFailure(parts ...string) {
	r.t.Helper()
	_, complaints, code := r.finish()
	for _, part := range parts {
		if code <= 0 || !strings.Contains(complaints, part) {
			r.t.Errorf("want a failure that says %q; got exit code %d and:\n%s", part, code, complaints)
		}
	}
}

// expectBulk runs a job in which each rank sends 4 MiB to the next, and checks how
// many of those messages left each node and how many took its loopback interface.
func (c *cluster) expectBulk(line string, leaving, looping int) string {
	c.t.Helper()
	count := func(iface string) (bytes []int) {
		for _, h := range c.nodes {
			bytes = append(bytes, h.sent(iface))
		}
		return bytes
	}
	ethernet, loopback := count("eth0"), count("lo")
	output := c.succeed(line)
	for i, h := range c.nodes {
		left, looped := (h.sent("eth0")-ethernet[i])>>22, (h.sent("lo")-loopback[i])>>22
		if left != leaving || looped != looping {
			c.t.Errorf("%s: %s sent %d messages by eth0 and %d by lo; want %d and %d", line, h.name, left, looped, leaving, looping)
		}
	}
	return output
}

// checkLauncher runs the programs on three hosts, with a launcher's commands
// that put six ranks on them in pairs and in turn, and compares with one host.
func (c *cluster) checkLauncher(inPairs, inTurn string) {
	const oneHost = "covey run -n 6 "
	c.t.Run("Go", func(t *testing.T) {
		c := c.within(t)
		c.expectBulk(inPairs+" exercise bulk", 1, 0)
		c.expectBulk(inTurn+" exercise bulk", 2, 0)
		const job = " exercise pairs collectives late"
		want := c.succeed(oneHost + job)
		for _, launcher := range []string{inPairs, inTurn} {
			if got := c.succeed(launcher + job); got != want || !strings.Contains(got, "alltoall") {
				t.Errorf("%s gave\n%s\nand one host gave\n%s", launcher, got, want)
			}
		}
	})
	c.t.Run("heat", func(t *testing.T) {
		c := c.within(t)
		var results [2][]byte
		for i, launcher := range []string{oneHost, inPairs} {
			picture := filepath.Join(c.dir, "heat.png")
			said := c.succeed(launcher + " heat -size 64 -steps 100 -o " + picture)
			drawn, err := os.ReadFile(picture)
			must(t, err)
			must(t, os.Remove(picture))
			results[i] = append(drawn, said...)
		}
		if !bytes.Equal(results[0], results[1]) {
			t.Error("three hosts and one differ")
		}
	})
	c.t.Run("C", func(t *testing.T) {
		c := c.within(t)
		want := c.succeed(oneHost + "exercise-c")
		if got := c.expectBulk(inPairs+" exercise-c", 1, 0); got != want || !strings.Contains(got, "on 6 ranks") {
			t.Errorf("three hosts gave\n%s\nand one gave\n%s", got, want)
		}
	})
	c.t.Run("exit code", func(t *testing.T) {
		c := c.within(t)
		if _, complaints, code := c.launch(inPairs + " exercise allreduce exit7").finish(); code != 7 {
			t.Errorf("exit code %d:\n%s", code, complaints)
		}
		c.expectNothingLeft()
	})
	c.t.Run("a failure", func(t *testing.T) {
		c := c.within(t)
		said, complaints, code := c.launch(inPairs + " exercise fail").finish()
		if code != 2 || strings.Count(said, "panic: the disk is on fire") != 5 || strings.Count(complaints, "panic: the disk is on fire") != 1 {
			t.Errorf("exit code %d:\n%s%s", code, said, complaints)
		}
		c.launch(inPairs+" exercise stay fail").expectFailure("killing", "rank 2")
		c.expectNothingLeft()
	})
}

// expectRedirected has a launcher run two ranks of a program that was built for MPICH.
func (c *cluster) expectRedirected(launcher string) {
	c.t.Helper()
	said := c.succeed(launcher + " mpich-c")
	if !strings.Contains(said, "0/2 Covey") || !strings.Contains(said, "1/2 Covey") {
		c.t.Errorf("%s said %q", launcher, said)
	}
}

const threeHosts = "covey run -H node1:2,node2:2,node3:2"

func TestSSH(t *testing.T) {
	c := newCluster(t, 3).startSSH()
	c.checkLauncher(threeHosts, threeHosts+" --map-by node --fanout 1 --plaintext")
	c.expectBulk(threeHosts+" --tcp exercise bulk", 1, 1)

	c.expectRedirected(installedCovey + " run -H node1,node2 env")
	for _, h := range c.nodes {
		h.run("mount", "-t", "tmpfs", "none", installation()+"/lib")
	}
	c.launch(installation() + "/bin/covey run -H node1,node2 mpich-c").expectFailure("no C libraries")
	c.expectRedirected(installedCovey + " run --ship --fanout 1 -H node1,node2")
}

func TestSlurm(t *testing.T) {
	c := newCluster(t, 3).startSlurm("linuxproc")
	const srun = "srun --mpi=pmi2 -N 3 -n 6 --ntasks-per-node 2"
	c.checkLauncher(srun, srun+" --distribution cyclic")
	c.succeed("srun --mpi=pmi2 -N 3 -n 6 exercise pairs") // four ranks, one and one
	c.expectBulk("salloc -N 3 --ntasks-per-node 2 covey run exercise bulk", 1, 0)
	c.expectRedirected("srun --mpi=pmi2 -N 2 -n 2" + coveyExec)
	c.expectRedirected("salloc -N 2 " + installedCovey + " run -n 2")
	c.launch("srun -N 2 exercise ring").expectFailure("--mpi=pmi2")
}

func TestHydra(t *testing.T) {
	need(t, *hydra)
	c := newCluster(t, 3).startSSH()
	launcher := *hydra + " -hosts node1,node2,node3 -n 6"
	c.checkLauncher(launcher+" -ppn 2", launcher+" -ppn 1")
	c.succeed(launcher + " names-c")
	c.succeed(*hydra + " -pmi-port -n 1 exercise allreduce")
	if said, complaints, code := c.launch(*hydra + " -pmi-port -hosts node1,node2 -n 2 exercise collectives").finish(); code == 0 ||
		strings.Contains(said, "bcast") || !strings.Contains(complaints, "without -pmi-port") {
		t.Errorf("with -pmi-port, exit code %d:\n%s%s", code, said, complaints)
	}
}
