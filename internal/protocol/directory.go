package protocol

import (
	"slices"
	"sync"

	"github.com/covey-mpi/covey/internal/group"
)

// An Identity names a process in terms that mean the same in every process.
type Identity struct {
	Job  uint64
	Rank int32
}

// A directory numbers the processes of other jobs. It has a lock of its own so
// that tasks and transports may use it.
type directory struct {
	mu         sync.Mutex
	identities []Identity
	procs      map[Identity]group.Proc
}

// Identify returns the identity of a process. It may be called from a task.
func (e *Engine) Identify(proc group.Proc) Identity {
	if int(proc) < e.Size() {
		return Identity{e.config.Job, int32(proc)}
	}
	d := &e.directory
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.identities[int(proc)-e.Size()]
}

// Resolve returns the process with an identity, adding it to the table of peers
// if it is new. It may be called from a task.
func (e *Engine) Resolve(id Identity) group.Proc {
	if id.Job == e.config.Job {
		return group.Proc(id.Rank)
	}
	d := &e.directory
	d.mu.Lock()
	defer d.mu.Unlock()
	proc, known := d.procs[id]
	if !known {
		if d.procs == nil {
			d.procs = map[Identity]group.Proc{}
		}
		proc = group.Proc(e.Size() + len(d.identities))
		d.procs[id], d.identities = proc, append(d.identities, id)
	}
	return proc
}

// Node returns the number of the host of a process in this job. A process of
// another job gets -1.
func (e *Engine) Node(proc group.Proc) int {
	switch {
	case int(proc) >= e.Size():
		return -1
	case e.config.Node == nil:
		return 0
	}
	return e.config.Node(int(proc))
}

// Nodes numbers the hosts of g's ranks, alike in all its members. No job knows
// another's hosts, so if g spans jobs, each rank counts as a host of its own.
func (e *Engine) Nodes(g *group.Group) func(rank int) int {
	if e.SpansJobs(g) {
		return func(rank int) int { return rank }
	}
	return func(rank int) int { return e.Node(g.Proc(rank)) }
}

// SpansJobs reports whether g has a process of another job.
func (e *Engine) SpansJobs(g *group.Group) bool {
	if len(e.OtherJobs()) == 0 {
		return false
	}
	for _, proc := range g.All() {
		if int(proc) >= e.Size() {
			return true
		}
	}
	return false
}

// placeOnHost returns this rank's number among those that are bound to the same part of its
// host, and how many ranks the whole host has.
func (e *Engine) placeOnHost() (rank, size int) {
	host, self := e.Host(), e.Self()
	for proc := range group.Proc(e.Size()) {
		if e.Node(proc) != e.Node(self) {
			continue
		}
		if size++; proc < self && (!host.Shares(proc) || host.Location(proc) == host.Location(self)) {
			rank++
		}
	}
	return rank, size
}

// OtherJobs returns the jobs of the processes that have been resolved.
func (e *Engine) OtherJobs() (jobs []uint64) {
	e.directory.mu.Lock()
	defer e.directory.mu.Unlock()
	for _, id := range e.directory.identities {
		if !slices.Contains(jobs, id.Job) {
			jobs = append(jobs, id.Job)
		}
	}
	return jobs
}
