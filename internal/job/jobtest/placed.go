package jobtest

import (
	"testing"

	"github.com/covey-mpi/covey/internal/cpu"
	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/job"
	"github.com/covey-mpi/covey/internal/memory"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
	"github.com/covey-mpi/covey/internal/topology"
	"github.com/covey-mpi/covey/internal/transport"
	"github.com/covey-mpi/covey/internal/transport/inproc"
)

// Placed is [InProcess] with ranks that believe themselves to be on the given hosts, and at the
// given locations in them. It needs no sockets, and so serves for hundreds of ranks.
func Placed(name string, node func(rank int) int, location func(rank int) topology.Location) Fabric {
	return Fabric{name, func(_ testing.TB, size int, s settings.Settings) []*job.Job {
		world := inproc.NewWorld(0, size, size > cpu.Usable())
		return job.InProcessOver(size, s, func(config *protocol.Config) {
			config.Transports, config.Node = []transport.Transport{world.Transport(group.Proc(config.Rank))}, node
			config.Host = placedHost{world.Host(), node(config.Rank), node, location}
		})
	}}
}

type placedHost struct {
	memory.Host
	own      int
	node     func(rank int) int
	location func(rank int) topology.Location
}

func (h placedHost) Shares(peer group.Proc) bool { return h.node(int(peer)) == h.own }

func (h placedHost) Location(peer group.Proc) topology.Location { return h.location(int(peer)) }
