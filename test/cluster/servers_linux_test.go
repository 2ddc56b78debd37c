package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// startSSH runs an OpenSSH server on each node, and lets every host log in.
func (c *cluster) startSSH() *cluster {
	need(c.t, "ssh", "sshd", "ssh-keygen")
	key := filepath.Join(c.dir, "key")
	c.check(exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key))
	public, err := os.ReadFile(key + ".pub")
	must(c.t, err)
	known := c.write("known_hosts", "* "+string(public))
	client := c.write("ssh_config", fmt.Sprintf(
		"IdentityFile %s\nIdentitiesOnly yes\nUserKnownHostsFile %s\nKexAlgorithms curve25519-sha256\n", key, known))
	server := c.write("sshd_config", fmt.Sprintf(
		"HostKey %s\nAuthorizedKeysFile %[1]s.pub\nUsePAM no\nStrictModes no\nPidFile none\nSetEnv HOME=%s\n", key, c.dir))
	sshd, err := exec.LookPath("sshd")
	must(c.t, err)

	const prepare = `mkdir /run/sshd && mount --bind "$0" /etc/ssh/ssh_config`
	c.login.run("bash", "-c", prepare, client)
	for _, h := range c.nodes {
		h.run("bash", "-c", prepare, client)
		h.serve(h.listens(22), sshd, "-D", "-e", "-f", server)
	}
	return c
}

const slurmConfig = `ClusterName=covey
SlurmctldHost=login
SlurmUser=root
AuthInfo=socket=DIR/munge
StateSaveLocation=DIR/state
SlurmdSpoolDir=DIR/spool-%n
SlurmctldPidFile=DIR/slurmctld.pid
SlurmdPidFile=DIR/slurmd-%n.pid
ProctrackType=proctrack/TRACKING
TmpFS=/run
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
ReturnToService=2
GresTypes=gpu
NodeName=node[1-NODES] CPUs=4 RealMemory=100 Gres=gpu:2
PartitionName=all Nodes=ALL Default=YES State=UP
`

// startSlurm makes the nodes a Slurm cluster with four CPUs and two pretend GPUs each.
// Tracking is its way to find a step's processes, and settings are further lines of slurm.conf.
func (c *cluster) startSlurm(tracking string, settings ...string) *cluster {
	need(c.t, "munged", "mungekey", "slurmctld", "slurmd", "srun", "salloc", "sbatch", "scancel", "scontrol", "sinfo")
	c.write("slurm.conf", strings.NewReplacer("DIR", c.dir, "NODES", fmt.Sprint(len(c.nodes)), "TRACKING", tracking).Replace(slurmConfig)+
		strings.Join(append(settings, ""), "\n"))
	c.write("gres.conf", "Name=gpu File=/dev/zero\nName=gpu File=/dev/full\n")
	c.write("cgroup.conf", "CgroupPlugin=cgroup/v1\n")
	c.login.run("mungekey", "--create", "--keyfile=munge.key")
	socket := filepath.Join(c.dir, "munge")
	c.login.serve(func() bool { _, err := os.Stat(socket); return err == nil },
		"munged", "--foreground", "--force", "--socket="+socket,
		"--key-file="+socket+".key", "--pid-file="+socket+".pid", "--seed-file="+socket+".seed")
	c.login.serve(c.login.listens(6817), "slurmctld", "-D")
	for _, h := range c.nodes {
		h.serve(h.listens(6818), "slurmd", "-D", "-N", h.name)
	}
	if !eventually(func() bool {
		return c.login.run("sinfo", "--noheader", "--format=%D %t") == fmt.Sprintln(len(c.nodes), "idle")
	}) {
		c.t.Fatalf("the nodes never joined:\n%s", c.login.run("sinfo"))
	}
	return c
}
