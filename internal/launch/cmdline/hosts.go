package cmdline

import (
	"fmt"
	"os"

	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/launch/hosts"
)

// finishHosts takes the hosts from the hostfile, else the allocation, else -H,
// else this host. -H chooses among those of the first two.
func (p *parser) finishHosts() error {
	allocation, err := hosts.Discover(os.Getenv)
	if err != nil && p.hostfile == nil {
		return err
	}
	p.spec.Self, p.spec.Hosts, p.spec.Batch = allocation.Self, allocation.Hosts, allocation.Hosts != nil
	if p.hostfile != nil {
		if p.spec.Hosts, err = hosts.ReadFile(*p.hostfile); err != nil {
			return err
		}
	}
	known := map[string]hosts.Entry{}
	for _, e := range p.spec.Hosts {
		known[hosts.Key(e.Name)] = e
	}
	var named []hosts.Entry
	seen, finished := map[string]bool{}, map[*hosts.Entry]bool{}
	for _, program := range p.spec.Programs {
		if program.Hosts == nil || finished[&program.Hosts[0]] { // programs share equal lists
			continue
		}
		finished[&program.Hosts[0]] = true
		for i, e := range program.Hosts {
			key := hosts.Key(e.Name)
			if full, ok := known[key]; ok && e.Bare {
				program.Hosts[i] = full
			}
			if !seen[key] {
				seen[key], named = true, append(named, program.Hosts[i])
			}
		}
	}
	if p.spec.Hosts == nil {
		p.spec.Hosts = named
	}
	if p.spec.Hosts == nil {
		p.spec.Hosts = []hosts.Entry{{Name: hosts.Local(), Slots: cpu.Usable()}}
	}
	if p.spec.Remote, err = splitCommand(p.remoteCommand(allocation)); err != nil {
		return fmt.Errorf("--remote: %w", err)
	}
	return nil
}

func (p *parser) remoteCommand(allocation hosts.Allocation) string {
	switch {
	case p.spec.Settings.Remote != "":
		return p.spec.Settings.Remote
	case p.launcher == "fork":
		return "sh -c 'exec sh'"
	case p.launcher == "slurm" || p.launcher == "" && allocation.Slurm:
		return "srun --quiet --nodes=1 --ntasks=1 --ntasks-per-node=1 --overlap --whole --cpu-bind=none --mpi=none --nodelist"
	}
	// The first value of an ssh option wins. Many hosts cannot share one terminal for prompts.
	return "ssh -T -x " + allocation.SSHOptions + " -o BatchMode=yes -o ConnectTimeout=15"
}
