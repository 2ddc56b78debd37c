package plan

import (
	"cmp"

	"github.com/covey-mpi/covey/internal/launch/hosts"
)

// A Policy says how ranks are assigned to hosts. The zero Policy fills each host's
// slots in turn and, if ranks remain, does so again; consecutive ranks share a host.
type Policy struct {
	Cyclic  bool // consecutive ranks go to different hosts
	PerHost int  // replaces every host's slots, if not 0
	Width   int  // slots that a rank takes; 0 means 1
	Strict  bool // more ranks than slots is an error
}

func (p Policy) room(e hosts.Entry) int {
	if p.PerHost != 0 {
		return p.PerHost
	}
	return max(e.Slots/max(p.Width, 1), 1)
}

// A Cluster maps jobs onto hosts.
type Cluster struct {
	Default []hosts.Entry // for programs that name no hosts
	Policy  Policy
	Hosts   []*Host // those that a job has used, by number

	byKey map[string]*Host
	jobs  int
}

// Slots returns how many ranks fit on the entries.
func (c *Cluster) Slots(entries []hosts.Entry) (slots int) {
	for _, e := range entries {
		slots += c.Policy.room(e)
	}
	return slots
}

// HostsOf returns the hosts on which a program may run.
func (c *Cluster) HostsOf(p Program) []hosts.Entry {
	if len(p.Hosts) == 0 {
		return c.Default
	}
	return p.Hosts
}

// Map places the processes of a new job, counting those that the hosts already have.
func (c *Cluster) Map(programs []Program) (*Job, error) {
	counts, size := make([]int, len(programs)), 0
	for i, program := range programs {
		if counts[i] = program.Count; counts[i] == 0 {
			counts[i] = c.Slots(c.HostsOf(program))
		}
		if counts[i] < 0 || counts[i] > MaxRanks-size {
			return nil, ErrTooManyRanks
		}
		size += counts[i]
	}
	job := &Job{Number: c.jobs, Programs: programs, Processes: make([]*Process, 0, size)}
	names := make([]string, 0, size)
	mappers, loads := map[*hosts.Entry]*mapper{}, map[string]*int{}
	for i, program := range programs {
		entries := c.HostsOf(program)
		list := &entries[0]
		if mappers[list] == nil {
			mappers[list] = c.newMapper(entries, loads)
		}
		order, err := mappers[list].assign(counts[i])
		if err != nil {
			return nil, err
		}
		for _, e := range order {
			job.Processes = append(job.Processes, &Process{Job: job, Rank: len(names), Program: i})
			names = append(names, entries[e].Name)
		}
	}
	placed := map[*Host]int{}
	for rank, p := range job.Processes {
		p.Host = c.host(names[rank])
		p.LocalRank = placed[p.Host]
		placed[p.Host]++
		p.Host.Load++
	}
	c.jobs++
	return job, nil
}

// newMapper shares loads, by each host's key, with the other mappers of a job.
func (c *Cluster) newMapper(entries []hosts.Entry, loads map[string]*int) *mapper {
	d := &mapper{policy: c.Policy, entries: entries, loads: make([]*int, len(entries))}
	for i, e := range entries {
		key := hosts.Key(e.Name)
		host := cmp.Or(c.byKey[key], &Host{})
		if loads[key] == nil {
			loads[key] = new(host.Load)
		}
		if d.loads[i] = loads[key]; host.State != Ended {
			d.enqueue(i)
		}
	}
	return d
}

func (c *Cluster) host(name string) *Host {
	key := hosts.Key(name)
	if c.byKey == nil {
		c.byKey = map[string]*Host{}
	}
	if c.byKey[key] == nil {
		c.byKey[key] = &Host{Number: len(c.Hosts), Name: name}
		c.Hosts = append(c.Hosts, c.byKey[key])
	}
	return c.byKey[key]
}
