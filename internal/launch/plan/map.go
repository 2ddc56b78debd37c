package plan

import (
	"fmt"
	"slices"

	"github.com/covey-mpi/covey/internal/launch/hosts"
)

// A Policy says how ranks are dealt to hosts. The zero Policy fills each host's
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
	job := &Job{Number: c.jobs, Programs: programs}
	added := map[string]int{}
	var names []string
	for i, program := range programs {
		entries := c.HostsOf(program)
		count := program.Count
		if count == 0 {
			count = c.Slots(entries)
		}
		if count < 0 || count > MaxRanks-len(names) {
			return nil, fmt.Errorf("a job has from 1 to %d ranks", MaxRanks)
		}
		order, err := c.deal(entries, count, added)
		if err != nil {
			return nil, err
		}
		for _, e := range order {
			key := hosts.Key(entries[e].Name)
			job.Processes = append(job.Processes, &Process{Job: job, Rank: len(names), Program: i, LocalRank: added[key]})
			names = append(names, entries[e].Name)
			added[key]++
		}
	}
	for rank, p := range job.Processes {
		p.Host = c.host(names[rank])
		p.Host.Load++
	}
	c.jobs++
	return job, nil
}

// deal returns the index in entries of each of count ranks.
func (c *Cluster) deal(entries []hosts.Entry, count int, added map[string]int) ([]int, error) {
	load := make([]int, len(entries))
	var open []int // the entries that can take more
	for i, e := range entries {
		key := hosts.Key(e.Name)
		load[i] = added[key]
		if h := c.byKey[key]; h != nil {
			if h.State == Ended {
				continue
			}
			load[i] += h.Load
		}
		open = append(open, i)
	}
	order := make([]int, 0, count)
	for round := 1; len(order) < count; round++ {
		atMax := func(i int) bool { return entries[i].Max != 0 && load[i] >= entries[i].Max }
		full := func(i int) bool { return atMax(i) || load[i] >= round*c.Policy.room(entries[i]) || len(order) == count }
		if open = slices.DeleteFunc(open, atMax); len(open) == 0 || round > 1 && c.Policy.Strict {
			return nil, fmt.Errorf("the hosts have room for %d of %d ranks", len(order), count)
		}
		for turn := slices.Clone(open); len(turn) > 0; turn = slices.DeleteFunc(turn, full) {
			for _, i := range turn {
				for !full(i) {
					order = append(order, i)
					load[i]++
					if c.Policy.Cyclic {
						break
					}
				}
			}
		}
	}
	if !c.Policy.Cyclic {
		slices.Sort(order)
	}
	return order, nil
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
