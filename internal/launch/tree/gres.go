package tree

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/covey-mpi/covey/internal/launch/hosts"
)

// queryGres returns, by each node's key, the --gres that gives a step all of the job's GPUs
// and other generic resources there. Without it a step inherits the job's request, and one for
// each task or for the whole job is wrong for an agent.
func queryGres(ctx context.Context) map[string]string {
	job := os.Getenv("SLURM_JOB_ID")
	mentionsGres := func(entry string) bool { return hasPrefix(entry, "SLURM_GPUS", "SLURM_TRES_", "SLURM_NTASKS_PER_GPU") }
	if job == "" || !slices.ContainsFunc(os.Environ(), mentionsGres) {
		return nil
	}
	cmd := exec.CommandContext(ctx, "scontrol", "--details", "show", "job", job)
	cmd.Env = slurmEnv()
	records, _ := cmd.Output() // what keeps scontrol from working stops srun too, which says why
	return parseGres(string(records), job)
}

// parseGres reads a job's record, among those of its array or its other components.
// It has lines such as "Nodes=node[1-2] CPU_IDs=0-3 Mem=100 GRES=gpu:2(IDX:0,2)".
func parseGres(records, job string) map[string]string {
	_, record, _ := strings.Cut("\n"+records, "\nJobId="+job+" ")
	record, _, _ = strings.Cut(record, "\nJobId=")
	gres, needsOverride := map[string]string{}, false
	var lists hosts.Lists
	for line := range strings.Lines(record) {
		line = strings.TrimSpace(line)
		needsOverride = needsOverride || hasPrefix(line, "TresPerJob=", "TresPerTask=") && strings.Contains(line, "gres")
		rest, isNodes := strings.CutPrefix(line, "Nodes=")
		if !isNodes {
			continue
		}
		list, _, _ := strings.Cut(rest, " ")
		nodes, err := lists.Parse(list)
		if err != nil {
			return nil
		}
		_, resources, _ := strings.Cut(rest, " GRES=")
		request := sumByName(resources)
		for _, node := range nodes {
			gres[hosts.Key(node.Name)] = request
		}
	}
	if !needsOverride {
		return nil
	}
	return gres
}

// sumByName reads "gpu:a100:2(IDX:0,2),scratch(CNT:5)". It leaves out types, which
// a step may name only if its job did.
func sumByName(resources string) string {
	counts := map[string]int{}
	for resource := range strings.SplitSeq(resources, "),") {
		head, detail, _ := strings.Cut(strings.TrimSuffix(resource, ")"), "(")
		number, isCount := strings.CutPrefix(detail, "CNT:")
		if !isCount {
			number = head[strings.LastIndexByte(head, ':')+1:]
		}
		if count, _ := strconv.ParseUint(number, 10, 48); count > 0 {
			name, _, _ := strings.Cut(head, ":")
			counts[name] += int(count)
		}
	}
	var requests []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		requests = append(requests, fmt.Sprintf("%s:%d", name, counts[name]))
	}
	return strings.Join(requests, ",")
}
