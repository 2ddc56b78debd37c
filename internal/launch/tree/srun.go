package tree

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// srunExports are the variables, beside Slurm's own, that srun takes to an agent.
// It sends them in the clear, so the ranks' environment follows on the agent's link.
const srunExports = "PATH,LD_LIBRARY_PATH,HOME,USER,LOGNAME,TMPDIR,KRB5CCNAME"

// srunEnvPrefixes select the Slurm variables that an agent's srun inherits. The others are
// options for the user's own steps, which would shrink the agent's share of its node or alter
// its streams. They are not listed, since each release adds some.
var srunEnvPrefixes = []string{
	// The cluster and the job
	"SLURM_CONF", "SLURM_CLUSTER_NAME=", "SLURM_CLUSTERS=", "SLURM_WORKING_CLUSTER=", "SLURM_SACK_", "SLURM_STEPMGR=",
	"SLURM_JOB_ID=", "SLURM_JOBID=", "SLURM_JOB_NODELIST=", "SLURM_JOB_NAME=", "SLURM_NODE_ALIASES=", "SLURM_HET_SIZE=",
	// What holds for all of the job's processes
	"SLURM_CPU_FREQ_REQ=", "SLURM_GPU_FREQ=", "SLURM_NETWORK=", "SLURM_ACCTG_FREQ=", "SLURM_PROFILE=",
	"SLURM_SPANK_", "SRUN_CONTAINER",
}

// UsesSrun reports whether agents are steps of a Slurm job.
func (c *Config) UsesSrun() bool { return len(c.Remote) > 0 && filepath.Base(c.Remote[0]) == "srun" }

// InStep reports whether this process belongs to a step of a Slurm job, as a batch script does not.
func InStep() bool { return os.Getenv("SLURM_STEP_ID") != "" }

// srunCommand returns the command for an agent's step, given its generic resources if they need naming.
func srunCommand(argv []string, gres string) *exec.Cmd {
	options := []string{"--export=" + srunExports}
	if gres != "" {
		options = append(options, "--gres="+gres)
	}
	cmd := exec.Command(argv[0], append(options, argv[1:]...)...)
	if InStep() && cmd.Err == nil {
		// Slurm may signal all descendants of this step, and srun would pass that on
		// to a step that has had it already. So srun becomes an orphan.
		cmd = exec.Command("/bin/sh", append([]string{"-c", `exec 3<&0; "$0" "$@" <&3 3<&- &`}, cmd.Args...)...)
	}
	cmd.Env = slurmEnv()
	return cmd
}

// slurmEnv is the environment for Slurm's commands.
func slurmEnv() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return hasPrefix(entry, "SLURM", "SRUN_") && !hasPrefix(entry, srunEnvPrefixes...)
	})
}

func hasPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
