package engine

import "github.com/covey-mpi/covey/internal/group"

// Nodes numbers the hosts of g's ranks, alike in all its members. No job knows
// another's hosts, so if g spans jobs, each rank counts as a host of its own.
func (e *Engine) Nodes(g *group.Group) func(rank int) int {
	for _, proc := range g.All() {
		if e.Node(proc) < 0 {
			return func(rank int) int { return rank }
		}
	}
	return func(rank int) int { return e.Node(g.Proc(rank)) }
}
