package hosts

import (
	"cmp"
	"fmt"
	"strings"
)

// An Allocation is what the batch system has granted.
type Allocation struct {
	Hosts      []Entry
	Slurm      bool   // the hosts are reached with srun
	Self       string // the batch system's name for this host, if it has one
	SSHOptions string // what the batch system wants passed to ssh
}

// Discover finds the allocation that the environment describes: Slurm's, PBS's
// or that of a Kubeflow MPIJob, which speaks through the other MPIs' variables.
// Outside one, it returns no hosts.
func Discover(getenv func(string) string) (Allocation, error) {
	if nodes := cmp.Or(getenv("SLURM_JOB_NODELIST"), getenv("SLURM_NODELIST")); nodes != "" {
		entries, err := slurmHosts(nodes, cmp.Or(getenv("SLURM_TASKS_PER_NODE"), getenv("SLURM_JOB_CPUS_PER_NODE")))
		if err != nil {
			err = fmt.Errorf("reading Slurm's allocation: %w", err)
		}
		return Allocation{Hosts: entries, Slurm: true, Self: getenv("SLURMD_NODENAME")}, err
	}
	for _, variable := range []string{"PBS_NODEFILE", "OMPI_MCA_orte_default_hostfile", "I_MPI_HYDRA_HOST_FILE", "HYDRA_HOST_FILE"} {
		if path := getenv(variable); path != "" {
			entries, err := ReadFile(path)
			if err != nil {
				err = fmt.Errorf("%s: %w", variable, err)
			}
			options := cmp.Or(getenv("OMPI_MCA_plm_rsh_args"), getenv("I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS"), getenv("HYDRA_LAUNCH_EXTRA_ARGS"))
			return Allocation{Hosts: entries, SSHOptions: options}, err
		}
	}
	return Allocation{}, nil
}

// slurmHosts pairs a node list with counts such as "2(x3),1".
func slurmHosts(nodes, counts string) ([]Entry, error) {
	entries, err := ParseList(nodes)
	if err != nil || counts == "" {
		return entries, err
	}
	next := 0
	for item := range strings.SplitSeq(counts, ",") {
		count, times, _ := strings.Cut(strings.TrimSuffix(item, ")"), "(x")
		slots, slotsErr := parseCount(count)
		repeats, repeatsErr := parseCount(cmp.Or(times, "1"))
		if slotsErr != nil || repeatsErr != nil || next+repeats > len(entries) {
			return nil, fmt.Errorf("the counts %.60q do not fit the nodes %.60q", counts, nodes)
		}
		for range repeats {
			entries[next].Slots, entries[next].Bare = slots, false
			next++
		}
	}
	return entries[:next], nil
}
